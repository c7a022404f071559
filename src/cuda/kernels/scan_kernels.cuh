// The kernels that are compiled for each family of built-in scans. Long rows get a kernel for each common
// pair of types. The other kernels widen their input as they read, and narrow their results as they write.
#pragma once

#include "builtin/scans.hpp"
#include "cuda/kernel_tables.hpp"
#include "cuda/kernels/family_types.hpp"
#include "warpfold/device/load/any_elements.cuh"
#include "warpfold/device/scan/launch.cuh"

namespace warpfold::detail::gpu {

// The maximum of values with some bits flipped, which are flipped back in the result. Flipping a float's sign
// or all of an integer's bits reverses their order, and flipping the top bit orders unsigned integers as
// signed ones. So one kernel serves minima and maxima, signed or not.
template <class V>
struct flipped_max : ops::max<V> {
  bits_of<V> bits;

  explicit flipped_max(const scan_plan& call) {
    constexpr auto top = static_cast<bits_of<V>>(top_bit >> (64 - 8 * sizeof(V)));
    const bool is_min = call.results.op == reduction::min;
    if constexpr (std::floating_point<V>) {
      bits = is_min ? top : 0;
    } else {
      const bool needs_top_bit = is_unsigned(call.input_type) && size_of(call.input_type) == sizeof(V);
      bits = (is_min ? ~bits_of<V>{0} : 0) ^ (needs_top_bit ? top : 0);
    }
  }

  [[nodiscard]] WARPFOLD_INLINE V flip(V value) const {
    return bit_cast<V>(bit_cast<bits_of<V>>(value) ^ bits);
  }

  template <class T>
  [[nodiscard]] WARPFOLD_INLINE V lift(T value, std::int64_t /*index*/) const {
    return flip(convert<V>(value));
  }
  [[nodiscard]] WARPFOLD_INLINE V finish(V state, std::int64_t /*count*/) const {
    return canonical(flip(state));
  }
};

// The same for integers of up to 32 bits, which leave time for only a few instructions each. Their bits are
// compared as they are stored, without a sign, and a bool's result is clamped to 1.
struct narrow_flipped_max : ops::max<std::uint32_t> {
  std::uint32_t bits;
  std::uint32_t highest_result;

  explicit narrow_flipped_max(const scan_plan& call) {
    const std::uint32_t all = ~0U >> (32 - 8 * size_of(call.input_type));
    const bool is_signed = traits_of(call.input_type).kind == number_kind::signed_integer;
    bits = (call.results.op == reduction::min ? all : 0) ^ (is_signed ? all - all / 2 : 0);
    highest_result = call.input_type == dtype::boolean ? 1 : all;
  }

  [[nodiscard]] WARPFOLD_INLINE std::uint32_t lift(std::uint32_t value, std::int64_t /*index*/) const {
    return value ^ bits;
  }
  [[nodiscard]] WARPFOLD_INLINE std::uint32_t finish(std::uint32_t state, std::int64_t /*count*/) const {
    return lesser(state ^ bits, highest_result);
  }
};

// The operator that the kernels use in place of the family's Op, and the state that an exclusive scan starts
// from.
template <class Op>
struct scan_operator {
  Op op = {};
  given_state<state_of<Op>> initial;

  explicit scan_operator(const scan_plan& call) : initial{initial_state(op, call.results)} {}
};

template <class V>
struct scan_operator<ops::max<V>> {
  flipped_max<V> op;
  given_state<V> initial;

  explicit scan_operator(const scan_plan& call)
      : op(call), initial{std::integral<V> ? op.flip(initial_state(op, call.results)) : op.identity()} {}
};

// The result types of a scan whose state is a State.
template <class State>
inline constexpr dtype_set scan_result_types =
    std::integral<State>          ? integer_types
    : std::same_as<State, double> ? set_of(dtype::float64)
                                  : float_types & ~set_of(dtype::float64);

inline constexpr kernel_set widening_scan_kinds =
    kernels_of<kernel_kind::scan_staged, kernel_kind::scan_strided, kernel_kind::scan_by_offsets,
               kernel_kind::scan_by_keys>;

template <class Op, dtype_set Types, dtype_set ResultTypes>
void launch_staged(const gpu_scan_plan& plan, const scan_plan& call, const operand_array& input,
                   const bound_workspace& memory) {
  using elements = any_elements<state_of<Op>, Types>;
  const auto [op, initial] = scan_operator<Op>(call);
  launch_staged_scan(
      plan.grid, std::get<staged_scan_work>(plan.work), source<elements>{{input}, elements(call.input_type)},
      op, any_sink<ResultTypes>{call.results.output, call.results.type}, initial, call.exclusive, memory);
}

template <class T>
void launch_narrow_max(const gpu_scan_plan& plan, const scan_plan& call, const operand_array& input,
                       const bound_workspace& memory) {
  launch_staged_scan(plan.grid, std::get<staged_scan_work>(plan.work), source<typed_elements<T>>{{input}, {}},
                     narrow_flipped_max(call), typed_sink<T>{static_cast<T*>(call.results.output)},
                     identity_of{}, call.exclusive, memory);
}

template <class Family, class Op>
void launch_widening_scan(const gpu_scan_plan& plan, const scan_plan& call, const operand_array& input,
                          const bound_workspace& memory) {
  using state = state_of<Op>;
  if (plan.kind == kernel_kind::scan_staged) {
    if constexpr (std::same_as<Op, ops::max<std::int64_t>>) {
      constexpr dtype_set wide = integer_types & types_of_size<8>;
      if (contains(wide, call.input_type)) return launch_staged<Op, wide, wide>(plan, call, input, memory);
      const int bytes = size_of(call.input_type);
      return (bytes == 1   ? launch_narrow_max<std::uint8_t>
              : bytes == 2 ? launch_narrow_max<std::uint16_t>
                           : launch_narrow_max<std::uint32_t>)(plan, call, input, memory);
    } else {
      return launch_staged<Op, types_served<Family, Op>, scan_result_types<state>>(plan, call, input, memory);
    }
  }
  using elements = any_elements<state, types_served<Family, Op>, vectorised_types<state>>;
  const auto [op, initial] = scan_operator<Op>(call);
  launch_scan<widening_scan_kinds>(plan, source<elements>{{input}, elements(call.input_type)}, op,
                                   any_sink<scan_result_types<state>>{call.results.output, call.results.type},
                                   initial, call.exclusive, call.shape,
                                   {call.segments.value_or(segment_offsets{}), call.keys}, memory);
}

// Only sums, which are most scans, have a second kernel for rows that fit in a single wave.
template <class Family>
inline constexpr kernel_set typed_scan_kinds =
    std::same_as<Family, sum_family> ? row_scan_kernels : kernels_of<kernel_kind::scan_rows>;

template <class Family, class Op, class In, class Out, class RowOp>
scan_entry entry_with_rows() {
  const auto launch = [](const gpu_scan_plan& plan, const scan_plan& call, const operand_array& input,
                         const bound_workspace& memory) {
    if (!contains(row_scan_kernels, plan.kind))
      return launch_widening_scan<Family, Op>(plan, call, input, memory);
    const auto [op, initial] = scan_operator<RowOp>(call);
    launch_row_scan<typed_scan_kinds<Family>>(plan, static_cast<const In*>(call.input),
                                              static_cast<Out*>(call.results.output), op, unchanged{},
                                              initial, call.exclusive, memory);
  };
  return {scan_kernels_for<state_of<Op>, Op, RowOp>(widening_scan_kinds | typed_scan_kinds<Family>), launch};
}

// The common pairs of types are a float, or an integer of 32 or 64 bits, into its own type, and the sum of
// 32-bit integers or of bools into 64 bits.
template <class Family, class T, template <class> class Op, class A>
scan_entry scan_entry_of(const Op<A>& /*op*/, int result_bytes) {
  constexpr bool is_max = std::same_as<Family, max_family>;
  using wide = Op<std::conditional_t<is_max && std::integral<A>, std::int64_t, A>>;
  if constexpr (!stored_integer<T>) {
    if constexpr (std::same_as<A, narrow_accumulator<T>>) {
      if (result_bytes == sizeof(T)) return entry_with_rows<Family, wide, T, T, wide>();
    }
  } else if constexpr (std::integral<A>) {
    if constexpr (sizeof(T) >= 4) {
      using same = std::conditional_t<is_max, std::make_signed_t<T>, wrapping<T>>;
      if (result_bytes == sizeof(T)) return entry_with_rows<Family, wide, same, same, Op<same>>();
    }
    if constexpr (std::same_as<Family, sum_family> && (sizeof(T) == 4 || std::same_as<T, stored_bool>)) {
      if (result_bytes == sizeof(A)) return entry_with_rows<Family, wide, T, A, wide>();
    }
  }
  return {scan_kernels_for<state_of<wide>, wide>(widening_scan_kinds), launch_widening_scan<Family, wide>};
}

template <class Family>
scan_entry find_scan_kernels(const scan_plan& call) {
  scan_entry entry{};
  visit_operator<Family>(call.results, call.input_type, 0,
                         [&]<class T>(const auto& op, std::type_identity<T>) {
                           entry = scan_entry_of<Family, T>(op, size_of(call.results.type));
                         });
  return entry;
}

}  // namespace warpfold::detail::gpu
