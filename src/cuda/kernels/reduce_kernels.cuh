// The kernels that are compiled for each family of built-in reductions.
//
// Kernels take most of the build's time, so types and operators share them where that costs little speed:
//  - Only long rows, long columns and sums of segments of float rows get a kernel for each input type.
//    The others widen what they read.
//  - An operator has separate kernels for masks only if no value can stand in for those that are left out.
//  - The widening kernels take a sum of squares as the dot product of an array with itself.
//  - A weighted mean has only the kernels for masks.
//  - uint64 uses the kernels of int64. Where the order of values matters, the top bit of each is flipped.
#pragma once

#include "cuda/kernel_tables.hpp"
#include "cuda/kernels/result_writer.cuh"
#include "warpfold/device/load/any_elements.cuh"
#include "warpfold/device/reduce/launch.cuh"
#include "warpfold/device/segments/sum_vectors.cuh"

namespace warpfold::detail::gpu {

template <class Family>
inline constexpr bool compares_values = one_of<Family, minmax_family, arg_family, var_family>;

template <class Family>
std::uint64_t flipped_bits(const reduction_plan& call) {
  return compares_values<Family> && call.input_type == dtype::uint64 ? top_bit : 0;
}

// Whether an integer is zero does not depend on its sign, so a count needs one integer type of each size.
template <class T>
using counted_as =
    typename std::conditional_t<std::integral<T>, std::make_signed<T>,
                                std::conditional<std::same_as<T, stored_bool>, std::int8_t, T>>::type;
inline constexpr dtype_set counted_as_signed = integer_types & ~types_of_kind<number_kind::signed_integer>;

template <class Family>
dtype type_to_read(dtype type) {
  if (!std::same_as<Family, count_family>) return type;
  return visit_stored(type, []<class T>(std::type_identity<T>) { return dtype_of<counted_as<T>>; });
}

// The value that changes no result, if the operator has one. A sum of floats has none: only -0 is neutral,
// but the sum of no values is +0.
template <class Op>
struct substitution {};

template <class Op>
  requires one_of<Op, ops::sum<std::uint64_t>, ops::dot<std::uint64_t>, ops::norm<float>, ops::norm<double>>
struct substitution<Op> {
  static int value(reduction /*op*/) { return 0; }
};

template <class A>
struct substitution<ops::prod<A>> {
  static A value(reduction /*op*/) { return 1; }
};

template <class A>
struct substitution<ops::logsumexp<A>> {
  static A value(reduction /*op*/) { return -infinity<A>; }
};

template <>
struct substitution<ops::count_nonzero> {
  static int value(reduction op) { return op == reduction::all ? 1 : 0; }
};

// The kernels that widen their input, for calls that do or do not leave values out. Between them they take
// every layout.
template <class Family, class Op, bool Masked>
struct widening_kernels {
  using value = typename widened<Op>::type;
  static constexpr dtype_set types =
      (types_served<Family, Op> & ~(std::same_as<Family, count_family> ? counted_as_signed : 0)) |
      (compares_values<Family> && std::same_as<value, std::int64_t> ? set_of(dtype::uint64) : 0);
  static constexpr masking method = requires { substitution<Op>::value; } ? masking::by_value
                                    : Masked                              ? masking::by_state
                                                                          : masking::none;
  static constexpr pairing pairs = std::same_as<Family, dot_family>             ? pairing::partner_or_itself
                                   : std::same_as<Family, weighted_mean_family> ? pairing::partner
                                                                                : pairing::none;
  using elements = any_elements<value, types, vectorised_types<value>>;
  using input = source<elements, pairs, method>;
  using applied = std::conditional_t<method == masking::by_state, masked<Op>, Op>;
  static_assert(sizeof(state_of<applied>) <= max_window_state_bytes);

  // The values of an operator that allows any order are in memory order already, unless it needs their
  // indices.
  static constexpr bool may_be_transposed = !order_free<Op> || std::same_as<Family, arg_family>;
  static constexpr kernel_set unmasked_kinds =
      kernels_of<kernel_kind::reduce_values> |
      (order_free<Op> ? kernels_of<kernel_kind::reduce_vectors> : 0) |
      (may_be_transposed ? kernels_of<kernel_kind::reduce_transposed> : 0);
  static constexpr kernel_set kinds = general_kernels | segment_kernels | (Masked ? 0 : unmasked_kinds);

  static void launch(const gpu_reduce_plan& plan, const reduction_plan& call, const operands& arrays,
                     const Op& op, const bound_workspace& memory) {
    const elements widening(type_to_read<Family>(call.input_type), flipped_bits<Family>(call));
    const elements partner(call.partner_type);
    if constexpr (!Masked) {
      if (contains(unmasked_kinds, plan.kind)) {
        return launch_reduce<unmasked_kinds>(plan,
                                             source<elements, pairs>{arrays, widening, false, false, partner},
                                             op, result_writer<Family>{call.results}, call.shape, memory);
      }
    }
    input from = {arrays, widening, call.skip_nan, {}, partner};
    if constexpr (method == masking::by_value) from.substitute = substitution<Op>::value(call.results.op);
    if (contains(segment_kernels, plan.kind)) {
      return launch_reduce<segment_kernels>(plan, from, applied{op},
                                            result_writer<Family, true>{call.results}, call.shape, memory);
    }
    launch_reduce<general_kernels>(plan, from, applied{op},
                                   result_writer<Family, method == masking::by_state>{call.results},
                                   call.shape, memory);
  }

  static constexpr reduce_kernels described(kernel_set more_kinds = 0) {
    return reduce_kernels_for<input, applied>(kinds | more_kinds);
  }
};

template <class A, bool Masked>
struct widening_kernels<squares_family, ops::sum_of_squares<A>, Masked>
    : widening_kernels<dot_family, ops::dot<A>, Masked> {
  static void launch(const gpu_reduce_plan& plan, const reduction_plan& call, const operands& arrays,
                     const ops::sum_of_squares<A>& /*op*/, const bound_workspace& memory) {
    widening_kernels<dot_family, ops::dot<A>, Masked>::launch(plan, call, arrays, {}, memory);
  }
};

// The kernels for one input type. It has them for its default result types, and float32 also for sums in
// float64.
template <class Family, class Op, class T>
constexpr kernel_set typed_kinds() {
  using enum kernel_kind;
  constexpr bool is_usual = makes<Family, Op, T, narrow_accumulator<T>> ||
                            (std::same_as<Family, sum_family> && std::same_as<T, float>) ||
                            (stored_integer<T> && one_of<Family, sum_family, var_family, squares_family>);
  // The columns of the other types and families gain too little over reduce_tiles.
  constexpr bool gains_by_columns =
      std::floating_point<T> ||
      (sizeof(T) <= 4 && !order_free<Op> && !one_of<Family, dot_family, prod_family>) ||
      (sizeof(T) <= 4 && one_of<Family, sum_family, squares_family>);
  constexpr bool has_columns = gains_by_columns && fits_column_kernel(sizeof(T), sizeof(state_of<Op>));
  constexpr bool has_packed_columns = std::same_as<Op, ops::sum<float>> && std::same_as<T, float>;
  // These sums fit in a float64 at any likely length, and so are added as integers.
  constexpr bool is_rare = (std::same_as<Op, ops::sum<double>> && integer_of_16_bits_or_fewer<T>) ||
                           (std::same_as<Op, ops::sum_of_squares<double>> && sizeof(T) == 1);
  if (!is_usual || is_rare) return 0;
  return kernels_of<reduce_rows> | (has_columns ? kernels_of<reduce_columns> : 0) |
         (has_packed_columns ? kernels_of<reduce_packed_columns> : 0);
}

// Whether sum_segment_vectors can write a call's results.
template <class Op>
bool writes_vectors(const reduction_plan& call) {
  return std::same_as<Op, ops::sum<float>> && call.results.type == call.input_type &&
         reinterpret_cast<std::uintptr_t>(call.results.output) % 16 == 0;
}

// Whether reduce_column_extremes can find a call's results.
template <class Family, class T>
bool needs_only_extremes(const reduction_plan& call) {
  return sizeof(T) <= 2 && one_of<Family, minmax_family, count_family> &&
         call.results.op != reduction::count_nonzero;
}

template <class Family, class T>
auto typed_input(const reduction_plan& call, const operands& arrays) {
  if constexpr (compares_values<Family> && std::same_as<T, std::int64_t>) {
    return source<typed_elements<T, flip_bits>>{arrays, {{flipped_bits<Family>(call)}}};
  } else {
    return source<typed_elements<T>, std::same_as<Family, dot_family> ? pairing::partner : pairing::none>{
        arrays, {}};
  }
}

template <class Family, class Op, class T>
void launch_family(const gpu_reduce_plan& plan, const reduction_plan& call, const operands& arrays,
                   const bound_workspace& memory) {
  const Op op = make_operator<Family, Op, T>(call.results.op, call.correction);
  if (call.leaves_values_out())
    return widening_kernels<Family, Op, true>::launch(plan, call, arrays, op, memory);
  if (plan.kind == kernel_kind::reduce_column_extremes)
    return launch_column_extremes(plan, call, arrays, memory);
  if constexpr (std::same_as<Op, ops::sum<float>>) {
    if (plan.kind == kernel_kind::sum_segment_vectors) {
      return launch_sum_segment_vectors(
          plan.grid, std::get<segment_work>(plan.work), static_cast<const T*>(call.input),
          result_writer<Family, true>{call.results}, indexer(call.shape), memory);
    }
  }
  if constexpr (constexpr kernel_set typed = typed_kinds<Family, Op, T>(); typed != 0) {
    if (contains(typed, plan.kind)) {
      return launch_reduce<typed>(plan, typed_input<Family, T>(call, arrays), op,
                                  result_writer<Family>{call.results}, call.shape, memory);
    }
  }
  widening_kernels<Family, Op, false>::launch(plan, call, arrays, op, memory);
}

// The kernels for masks alone, which also take calls without one.
template <class Family, class Op>
reduce_entry masked_entry() {
  using kernels = widening_kernels<Family, Op, true>;
  const auto launch = [](const gpu_reduce_plan& plan, const reduction_plan& call, const operands& arrays,
                         const bound_workspace& memory) { kernels::launch(plan, call, arrays, {}, memory); };
  return {kernels::described(), launch, true};
}

template <class Family, class Op, class T>
reduce_entry entry_of(const reduction_plan& call) {
  if constexpr (std::same_as<T, std::uint64_t> && compares_values<Family>) {
    using signed_op = decltype(Family::template make<std::int64_t, double>(call.results.op, 0));
    return entry_of<Family, signed_op, std::int64_t>(call);
  } else if constexpr (std::same_as<T, std::uint64_t> && std::integral<state_of<Op>>) {
    return entry_of<Family, Op, std::int64_t>(call);
  } else if constexpr (std::same_as<Family, count_family> && !std::same_as<T, counted_as<T>>) {
    return entry_of<Family, Op, counted_as<T>>(call);
  } else if constexpr (std::same_as<Family, weighted_mean_family>) {
    return masked_entry<Family, Op>();
  } else {
    using with_mask = widening_kernels<Family, Op, true>;
    const kernel_set typed =
        (call.partner_type == call.input_type ? typed_kinds<Family, Op, T>() : 0) |
        (writes_vectors<Op>(call) ? kernels_of<kernel_kind::sum_segment_vectors> : 0) |
        (needs_only_extremes<Family, T>(call) ? kernels_of<kernel_kind::reduce_column_extremes> : 0);
    return {call.leaves_values_out() ? with_mask::described()
                                     : widening_kernels<Family, Op, false>::described(typed),
            launch_family<Family, Op, T>, with_mask::method == masking::by_state};
  }
}

template <class Family>
reduce_entry find_reduce_kernels(const reduction_plan& call) {
  reduce_entry entry{};
  visit_operator<Family>(call.results, call.input_type, call.correction,
                         [&]<class Op, class T>(const Op& /*op*/, std::type_identity<T>) {
                           entry = entry_of<Family, Op, T>(call);
                         });
  return entry;
}

}  // namespace warpfold::detail::gpu
