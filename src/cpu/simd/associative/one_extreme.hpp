// Finds only the least or only the greatest value in a block of a row, in about half the instructions of its
// range. A maximum is the minimum of values whose order has been reversed.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

#include "cpu/simd/associative/associative_fold.hpp"
#include "cpu/simd/associative/keys.hpp"
#include "cpu/simd/vector_operators.hpp"

WARPFOLD_TARGET_BEGIN
namespace warpfold::detail::cpu::WARPFOLD_TARGET {

// float32 and float64 are compared as they are, which 16-bit floats cannot be.
template <class Keys, class Word = typename Keys::word>
inline constexpr bool has_one_extreme =
    std::same_as<Keys, integer_keys<Word>> || (std::same_as<Keys, float_keys<Word>> && sizeof(Word) >= 4);

template <class Keys>
class one_extreme {
 public:
  using element = typename Keys::word;
  using partial = typename Keys::words;

  WARPFOLD_INLINE one_extreme(const Keys& keys, bool greatest) : flip_(repeat<element>(greatest ? -1 : 0)) {
    flip_ = is_float ? flip_ & lowest<element> : keys.of(flip_);
  }

  // Every lane of the result holds the bits of the extreme. They are those of some NaN if there is one.
  [[nodiscard]] WARPFOLD_INLINE partial of_block(const row_view<element>& row, std::int64_t first,
                                                 std::int64_t end) const {
    return combine_lanes<lower>(add_block(*this, row, first, end, row.values[first])) ^ flip_;
  }

  // The first place from `first` on whose value ties with `extreme`. There must be one, and none before.
  WARPFOLD_INLINE static std::int64_t find(const row_view<element>& row, std::int64_t first,
                                           element extreme) {
    constexpr int lanes = lanes_of<element>;
    for (; first + 2 * lanes <= row.length; first += 2 * lanes) {
      if (any_true(ties(row.values + first, extreme) | ties(row.values + first + lanes, extreme))) break;
    }
    for (const std::int64_t last = greater<std::int64_t>(row.length - lanes, 0);; first += lanes) {
      const partial found = ties(row.values + lesser(first, last), extreme);
      if (any_true(found)) return lesser(first, last) + first_true<element>(found);
    }
  }

  WARPFOLD_INLINE static partial empty() {
    if constexpr (is_float) return reinterpret_cast<partial>(repeat(infinity<real>));
    return repeat(highest<element>);
  }

  template <int N>
  WARPFOLD_INLINE void add(partial& least, const element* first, std::int64_t step, int /*place*/) const {
    least = lower(least, tree<N>(first, step));
  }

 private:
  static constexpr bool is_float = std::same_as<Keys, float_keys<element>>;
  using real = std::conditional_t<sizeof(element) == 8, double, float>;

  // The two zeros tie. A NaN can only be met where the extreme is one.
  WARPFOLD_INLINE static partial ties(const element* values, element extreme) {
    if constexpr (is_float) {
      const vector<real> read = read_vector<real>(values);
      return (read == bit_cast<real>(extreme)) | (read != read);  // NOLINT(misc-redundant-expression)
    } else {
      return read_vector<element>(values) == extreme;
    }
  }

  WARPFOLD_INLINE static partial lower(partial a, partial b) {
    if constexpr (is_float) {
      return reinterpret_cast<partial>(combine_vectors<ops::min<real>>(reinterpret_cast<vector<real>>(a),
                                                                       reinterpret_cast<vector<real>>(b)));
    }
    return Keys::lower(a, b);
  }

  template <int N>
  WARPFOLD_INLINE partial tree(const element* first, std::int64_t step) const {
    if constexpr (N == 1) {
      return read_vector<element>(first) ^ flip_;
    } else {
      const partial left = tree<N / 2>(first, step);  // Apart, so that the loads go forwards.
      return lower(left, tree<N / 2>(first + N / 2 * step, step));
    }
  }

  partial flip_;
};

}  // namespace warpfold::detail::cpu::WARPFOLD_TARGET
WARPFOLD_TARGET_END
