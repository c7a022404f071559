// A place in a tile, from which `vector_folder` lifts a vector of states. The tile holds values of type T.
#pragma once

#include <concepts>
#include <cstdint>

#include "cpu/simd/masks.hpp"
#include "cpu/simd/states/pack.hpp"
#include "cpu/simd/vector_operators.hpp"

WARPFOLD_TARGET_BEGIN
namespace warpfold::detail::cpu::WARPFOLD_TARGET {

// The `partner` plane is read beside the values, where there is one.
template <class Op, class T>
struct vector_source {
  using op = Op;
  using A = state_of<Op>;
  using states = vector<A>;
  using total = states;  // As a kernel leaves them.
  static constexpr bool paired = std::same_as<Op, ops::dot<A>>;

  const T* values;
  const T* partner;

  WARPFOLD_INLINE static vector_source corner_of(const kernel_options& /*options*/, const tile& input) {
    return {static_cast<const T*>(input.values.data), static_cast<const T*>(input.partner.data)};
  }
  WARPFOLD_INLINE static const plane& partner_plane(const tile& input) { return input.partner; }

  [[nodiscard]] WARPFOLD_INLINE states lift() const {
    if constexpr (paired) return read_as<A>(values) * read_as<A>(partner);
    return read_as<A>(values);
  }
};

// The same for a tile with `row_offsets`. `values` moves along the rows, and `row` down them.
template <class Op, class T>
struct listed_row_source : vector_source<Op, T> {
  const std::int64_t* row;

  WARPFOLD_INLINE static listed_row_source corner_of(const kernel_options& options, const tile& input) {
    return {vector_source<Op, T>::corner_of(options, input), input.row_offsets};
  }

  [[nodiscard]] WARPFOLD_INLINE auto lift() const { return read_as<state_of<Op>>(this->values + *row); }

  // Prefetches vector `index` of N rows, of which the first lies `ahead` below this place.
  template <int N>
  WARPFOLD_INLINE void prefetch_down(std::int64_t ahead, std::int64_t index) const {
    constexpr int bytes = vector_bytes / sizeof(state_of<Op>) * sizeof(T);
    WARPFOLD_UNROLL
    for (int k = 0; k < N; ++k) {
      const std::uintptr_t later = address_of(this->values + row[ahead + k]);
      if (index == 0) prefetch(later, 0);
      prefetch(later, bytes - 1);
    }
  }
};

// The states of a masked operator. A tile is short enough for its counts to be as narrow as its values.
template <class A>
struct counted_vector {
  vector<A> values;
  vector<lane_number<A>> counts;
};

// Here the partner is the mask, and is read only if the call has one.
template <class Op, class T>
struct vector_source<masked<Op>, T> {
  using op = Op;
  using A = state_of<Op>;
  using states = counted_vector<A>;
  using total = pack<state_of<masked<Op>>, vector_bytes / sizeof(A)>;
  static constexpr bool paired = true;

  const T* values;
  const std::uint8_t* partner;
  bool has_mask;
  vector<lane_number<A>> keeps_nan;

  WARPFOLD_INLINE static vector_source corner_of(const kernel_options& options, const tile& input) {
    return {static_cast<const T*>(input.values.data), static_cast<const std::uint8_t*>(input.mask.data),
            options.has_mask, repeat<lane_number<A>>(options.skip_nan ? 0 : -1)};
  }
  WARPFOLD_INLINE static const plane& partner_plane(const tile& input) { return input.mask; }

  [[nodiscard]] WARPFOLD_INLINE states lift() const {
    const vector<A> read = read_as<A>(values);
    auto kept = (read == read) | keeps_nan;  // NOLINT(misc-redundant-expression): false for NaN.
    if (has_mask) kept &= read_mask<A>(partner) != 0;
    return {kept < 0 ? read : repeat(Op{}.neutral()), -kept};
  }
};

}  // namespace warpfold::detail::cpu::WARPFOLD_TARGET
WARPFOLD_TARGET_END
