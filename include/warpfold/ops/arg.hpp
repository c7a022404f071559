// The index of the least or greatest value, compared as `V`. The first NaN wins, else the first of equals.
#pragma once

#include "warpfold/ops/operator.hpp"

namespace warpfold {

// The result of ops::argmin_with_value and ops::argmax_with_value.
template <class V>
struct indexed_value {
  V value;
  std::int64_t index;
};

}  // namespace warpfold

namespace warpfold::detail {

// argmin is argmax of a key that reverses the order, so that one kernel serves both.
template <class V>
struct arg_extreme {
  static constexpr bool exactly_associative = true;
  static constexpr bool commutative = true;

  struct state {
    V key;
    std::int64_t index;  // -1 for no value, which loses every tie as it is compared unsigned.
  };

  bool least;

  template <class Key>
  [[nodiscard]] WARPFOLD_INLINE Key key(Key value) const {
    if constexpr (std::floating_point<Key>) {
      return multiply(value, least ? Key{-1} : Key{1});
    } else {
      return static_cast<Key>(value ^ (least ? ~Key{0} : Key{0}));
    }
  }

  template <class Key>
  WARPFOLD_INLINE static bool beats(Key challenger, Key holder) {
    return !less_equal(challenger, holder) && !is_nan(holder);
  }

  [[nodiscard]] WARPFOLD_INLINE state identity() const { return {lowest<V>, -1}; }
  [[nodiscard]] WARPFOLD_INLINE state neutral() const { return identity(); }
  template <class T>
  [[nodiscard]] WARPFOLD_INLINE state lift(T value, std::int64_t index) const {
    return {key(convert<V>(value)), index};
  }
  [[nodiscard]] WARPFOLD_INLINE state combine(state left, state right) const {
    const bool right_is_earlier =
        static_cast<std::uint64_t>(right.index) < static_cast<std::uint64_t>(left.index);
    // One choice in two spellings: nvcc would branch on the second, and g++ does not vectorise the first.
#ifdef __CUDA_ARCH__
    const bool right_wins =
        (beats(right.key, left.key) | (right_is_earlier & !beats(left.key, right.key))) != 0;
#else
    const bool right_wins = right_is_earlier ? !beats(left.key, right.key) : beats(right.key, left.key);
#endif
    return {right_wins ? right.key : left.key, right_wins ? right.index : left.index};
  }
  [[nodiscard]] WARPFOLD_INLINE std::int64_t finish(state best, std::int64_t /*count*/) const {
    return best.index;
  }
};

template <class V>
struct arg_extreme_with_value : arg_extreme<V> {
  // The key of a key is the value again.
  [[nodiscard]] WARPFOLD_INLINE indexed_value<V> finish(typename arg_extreme<V>::state best,
                                                        std::int64_t /*count*/) const {
    return {canonical(this->key(best.key)), best.index};
  }
};

// Among neighbours the order settles ties, and a small offset stands for the index.
template <class V>
struct shortcut<arg_extreme<V>> {
  using state = typename arg_extreme<V>::state;

  template <int N, class T>
  WARPFOLD_INLINE static state fold(const arg_extreme<V>& op, const T* values, std::int64_t first) {
    if constexpr (integer_of_16_bits_or_fewer<T> && std::same_as<V, std::int64_t> && N <= 256) {
      // The key above the offset, counted from the end, makes one word whose maximum holds both. ~v is -v
      // - 1.
      const std::int32_t scale = op.least ? -256 : 256;
      std::int32_t best = lowest<std::int32_t>;
      WARPFOLD_UNROLL
      for (int i = 0; i < N; ++i) best = greater(best, convert<std::int32_t>(values[i]) * scale + (255 - i));
      return {(best >> 8) + op.key(0), first + 255 - (best & 255)};
    } else {
      using narrow = std::conditional_t<std::same_as<T, std::int32_t> && std::same_as<V, std::int64_t>, T, V>;
      narrow best = op.key(convert<narrow>(values[0]));
      int offset = 0;
      WARPFOLD_UNROLL
      for (int i = 1; i < N; ++i) {
        const narrow key = op.key(convert<narrow>(values[i]));
        const bool wins = op.beats(key, best);
        best = wins ? key : best;
        offset = wins ? i : offset;
      }
      return {best, first + offset};
    }
  }
};

}  // namespace warpfold::detail

namespace warpfold::ops {

template <class V>
struct argmin : detail::arg_extreme<V> {
  WARPFOLD_INLINE argmin() : detail::arg_extreme<V>{true} {}
};

template <class V>
struct argmax : detail::arg_extreme<V> {
  WARPFOLD_INLINE argmax() : detail::arg_extreme<V>{false} {}
};

// These give the value at that index too. For no values it is that of ops::min or ops::max.
template <class V>
struct argmin_with_value : detail::arg_extreme_with_value<V> {
  WARPFOLD_INLINE argmin_with_value() : detail::arg_extreme_with_value<V>{{true}} {}
};

template <class V>
struct argmax_with_value : detail::arg_extreme_with_value<V> {
  WARPFOLD_INLINE argmax_with_value() : detail::arg_extreme_with_value<V>{{false}} {}
};

}  // namespace warpfold::ops
