// An exact accumulator as a value, for one thread of the host or of a kernel. Needs no library.
#pragma once

#include <concepts>
#include <cstdint>

#include "warpfold/exact/round.hpp"

namespace warpfold {

// Its words are those of an ExactSum of the same kind and type, and `{}` makes an empty one. It normalises
// itself often enough that 2^20 of them can be merged by adding their words.
template <class T, exact_kind Kind = exact_kind::sums>
struct exact_accumulator {
  static_assert(Kind != exact_kind::weighted, "only an ExactSum can hold a weighted mean");
  static constexpr int word_count = detail::exact::format_of(Kind, dtype_of<T>).words();

  std::int64_t words[word_count];

  // Adds a value, or for products its square.
  WARPFOLD_INLINE void add(T value) {
    detail::exact::add_value(words, format(), as_ours(value));
    count_term();
  }

  WARPFOLD_INLINE void add(T x, T y) {
    static_assert(Kind == exact_kind::products, "only an accumulator of products takes two values");
    detail::exact::add_product(words, format(), as_ours(x), as_ours(y));
    count_term();
  }

  WARPFOLD_INLINE void merge(const exact_accumulator& other) {
    detail::exact::merge(words, other.words, format());
    if (words[detail::exact::word::states] > most_states) normalize();
  }

  WARPFOLD_INLINE void normalize() { detail::exact::normalize(words, format()); }

  [[nodiscard]] WARPFOLD_INLINE std::int64_t count() const { return words[detail::exact::word::count]; }

  // `Op` of all the values so far, correctly rounded. NaN, or the integer 0, past the headroom.
  template <class Result, reduction Op = Kind == exact_kind::products ? reduction::dot : reduction::sum>
  [[nodiscard]] WARPFOLD_INLINE Result result(double correction = 0) const {
    static_assert(detail::exact::gives(Kind, Op), "an accumulator of this kind cannot give this operation");
    static_assert(!std::integral<Result> ||
                      (std::integral<T> && !std::same_as<Result, bool> &&
                       (Op == reduction::sum || Op == reduction::dot || Op == reduction::sum_of_squares)),
                  "only a sum, dot or sum_of_squares of integers can be an integer");
    const std::uint64_t bits =
        detail::exact::round_words(words, format(), {Op, dtype_of<Result>, correction});
    if constexpr (std::integral<Result>) {
      return static_cast<Result>(bits);
    } else if constexpr (sizeof(Result) == 2) {
      return detail::bit_cast<Result>(static_cast<std::uint16_t>(bits));
    } else {
      return detail::bit_cast<Result>(static_cast<detail::wrapping<Result>>(bits));
    }
  }

 private:
  static constexpr std::int64_t most_states = detail::exact::headroom >> 20;

  WARPFOLD_INLINE static constexpr detail::exact::format format() {
    return detail::exact::format_of(Kind, dtype_of<T>);
  }

  // CUDA's 16-bit floats have the layout of ours.
  WARPFOLD_INLINE static auto as_ours(T value) {
    if constexpr (dtype_of<T> == dtype::float16) {
      return detail::bit_cast<float16>(value);
    } else if constexpr (dtype_of<T> == dtype::bfloat16) {
      return detail::bit_cast<bfloat16>(value);
    } else {
      return value;
    }
  }

  WARPFOLD_INLINE void count_term() {
    ++words[detail::exact::word::count];
    // A term takes the headroom of one state.
    if (words[detail::exact::word::states] >= most_states) normalize();
    ++words[detail::exact::word::states];
  }
};

namespace ops {

// Merges the threads' accumulators in the warp and block collectives.
template <class T, exact_kind Kind = exact_kind::sums>
struct exact_merge {
  using state = exact_accumulator<T, Kind>;
  static constexpr bool exactly_associative = true;
  static constexpr bool commutative = true;

  [[nodiscard]] WARPFOLD_INLINE state identity() const { return {}; }
  [[nodiscard]] WARPFOLD_INLINE state combine(state left, const state& right) const {
    left.merge(right);
    return left;
  }
};

}  // namespace ops
}  // namespace warpfold
