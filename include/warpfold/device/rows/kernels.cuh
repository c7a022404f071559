// The kernels of the operations in ops/rows, and their launch. plan/rows.hpp says how the work is divided.
#pragma once

#include <cstdint>
#include <type_traits>

#include "warpfold/device/grid/partials.cuh"
#include "warpfold/device/rows/row.cuh"

namespace warpfold::detail {

template <class Op, class T, kernel_kind Kind>
inline constexpr row_kernel_shape row_kernel_shape_of =
    row_kernel_shape_for(row_operation_of<Op>(), sizeof(T), Kind);

template <class Op, class T, kernel_kind Kind, int Vectors = row_kernel_shape_of<Op, T, Kind>.vectors>
__global__ void __launch_bounds__(row_kernel_shape_of<Op, T, Kind>.warps* warp_size, 1)
    held_rows_kernel(const __grid_constant__ team_work work) {
  row_team team(work.teams);
  ptx::follow_previous_kernel();
  held_row<T, Vectors, Kind == kernel_kind::plain_rows, std::nullptr_t> row(work, team, team.number, nullptr);
  Op::run(row);
}

// The same for a norm's backward step. A team takes a subtree of the rows, one after another, and each thread
// keeps the trees over those rows for its own columns. The partials are null if they are not wanted.
template <class T, kernel_kind Kind, class A = typename row_vectors<T>::real,
          int Vectors = row_kernel_shape_of<norm_backward_op, T, Kind>.vectors>
__global__ void __launch_bounds__(row_kernel_shape_of<norm_backward_op, T, Kind>.warps* warp_size, 1)
    held_norm_backward_kernel(const __grid_constant__ team_work work, A* weight_partials, A* bias_partials) {
  constexpr int width = row_vectors<T>::width;
  using adder = side_by_side<ops::sum<A>, Vectors * width>;
  const ops::sum<A> op;
  const adder add{op};
  A* const partials[2] = {weight_partials, bias_partials};
  row_team team(work.teams);
  ptx::follow_previous_kernel();

  // The stacks are in local memory. A row's terms wait in registers for the next row's, which halves that
  // traffic.
  typename adder::state waiting[2];
  tree_stack<adder, log2_of(max_rows_per_team)> stacks[2];
  int added = 0;
  const auto add_to = [&](int i, const auto& terms) {
    if (partials[i] == nullptr) return;
    typename adder::state own;
    WARPFOLD_UNROLL
    for (int k = 0; k < Vectors; ++k) {
      const auto vector = terms(k);
      WARPFOLD_UNROLL
      for (int j = 0; j < width; ++j) own.item[k * width + j] = vector.item[j];
    }
    if (added % 2 == 1) stacks[i].push(add, add.combine(waiting[i], own));
    waiting[i] = own;
  };
  const auto add_terms = [&](const auto& weight_terms, const auto& bias_terms) {
    add_to(0, weight_terms);
    add_to(1, bias_terms);
    ++added;
  };
  const std::int64_t first = team.number * work.rows_per_team;
  WARPFOLD_ROLLED
  for (int i = 0; i < work.rows_per_team; ++i) {
    team.start_row();
    held_row<T, Vectors, Kind == kernel_kind::plain_rows, decltype(add_terms)> row(work, team, first + i,
                                                                                   add_terms);
    row.prefetch_next(first + i);
    norm_backward_op::run(row);
  }

  const row_place place(work, first);
  const row_tile<T, Vectors> tile(work, team, place, 0);
  WARPFOLD_UNROLL
  for (int i = 0; i < 2; ++i) {
    if (partials[i] == nullptr) continue;
    right_edge<adder> edge(add);
    if (added % 2 == 1) edge.prepend(waiting[i]);
    stacks[i].prepend_to(edge);
    tile.store_partials(edge.total(), partials[i] + team.number * work.index.length());
  }
}

template <class Op, class A, int Vectors = row_kernel_shape_of<Op, A, kernel_kind::streamed_rows>.vectors>
__global__ void __launch_bounds__(row_kernel_shape_of<Op, A, kernel_kind::streamed_rows>.warps* warp_size, 1)
    streamed_rows_kernel(const __grid_constant__ team_work work, standardiser<A>* statistics) {
  row_team team(work.teams);
  ptx::follow_previous_kernel();
  streamed_row<A, Vectors> row(work, team, statistics);
  Op::run(row);
}

// A thread takes a whole column. That fills the GPU only for very long rows, which streamed ones are wherever
// there are clusters.
template <class A>
__global__ void sum_streamed_columns_kernel(const __grid_constant__ team_work work,
                                            const standardiser<A>* statistics, const column_output weight,
                                            const column_output bias) {
  using adder = side_by_side<ops::sum<A>, 2>;
  const ops::sum<A> op;
  const adder add{op};
  const std::int64_t column = grid_rank();
  ptx::follow_previous_kernel();
  if (column >= work.index.length()) return;
  const auto terms_of = [&](std::int64_t row) {
    const row_offsets origin = work.index.output(row);
    const A x = read_element<A>(work, row_operand::input, origin, column);
    const A g = read_element<A>(work, row_operand::gradient, origin, column);
    return add.each([&](int i) { return i == 0 ? statistics[row].weight_term(x, g) : g; });
  };
  right_edge<adder> edge(add);
  prepend_blocks<4, 48>(add, edge, work.index.outputs(), [&](auto n, std::int64_t first) {
    return fold_states<decltype(n)::value>(add, first, terms_of);
  });
  if (weight.exists()) store_as(weight.type, weight.data, column * weight.stride, edge.total().item[0]);
  if (bias.exists()) store_as(bias.type, bias.data, column * bias.stride, edge.total().item[1]);
}

struct column_writer {
  row_array to;

  template <class Op, class A>
  WARPFOLD_DEVICE void operator()(const Op& /*op*/, A total, std::int64_t /*count*/,
                                  const offset_set& at) const {
    store_as(to.type, to.data, at.output, total);
  }
};

template <class Op, class T, kernel_kind Kind>
void launch_held_rows(const gpu_row_plan& plan, const row_call& call, const bound_workspace& memory) {
  if constexpr (std::is_same_v<Op, norm_backward_op>) {
    using adder = ops::sum<typename row_vectors<T>::real>;
    launch<held_norm_backward_kernel<T, Kind>>(plan.grid, memory.stream, plan.work,
                                               partials_of<adder>(plan.column_partials[0], memory),
                                               partials_of<adder>(plan.column_partials[1], memory));
    for (int i = 0; i < 2; ++i) {
      if (!call.columns[i].exists()) continue;
      const layout columns = {{{call.shape.along().extent, strides_of(0, call.columns[i].stride)}}, {{1}}};
      const row_array& output = call.columns[i];
      launch_fold_partials(plan.column_partials[i], adder{}, column_writer{output}, indexer(columns), memory);
    }
  } else {
    launch<held_rows_kernel<Op, T, Kind>>(plan.grid, memory.stream, plan.work);
  }
}

template <class Op, class T>
void launch_rows_of(const gpu_row_plan& plan, const row_call& call, const bound_workspace& memory) {
  if constexpr (has_plain_row_kernel(row_operation_of<Op>(), sizeof(T))) {
    if (plan.kind == kernel_kind::plain_rows)
      return launch_held_rows<Op, T, kernel_kind::plain_rows>(plan, call, memory);
  }
  launch_held_rows<Op, T, kernel_kind::held_rows>(plan, call, memory);
}

template <class Op, class A>
void launch_streamed_rows(const gpu_row_plan& plan, const row_call& call, const bound_workspace& memory) {
  const auto run = [&](const team_work& work) {
    if (plan.grid.blocks > 0)
      launch<streamed_rows_kernel<Op, A>>(plan.grid, memory.stream, work,
                                          memory.get<standardiser<A>>(plan.statistics));
  };
  if (!call.sums_columns()) return run(plan.work);

  // The column sums read the input and its gradient, so an output that lies on either is written after them.
  const void* const output = call.arrays[row_operand::output].data;
  const bool is_in_place =
      output == call.arrays[row_operand::input].data || output == call.arrays[row_operand::gradient].data;
  team_work first = plan.work;
  if (is_in_place) first.arrays[row_operand::output] = {};
  run(first);
  launch<sum_streamed_columns_kernel<A>>(thread_for_each(call.shape.along().extent, 64), memory.stream,
                                         plan.work, memory.get<standardiser<A>>(plan.statistics),
                                         call.columns[0], call.columns[1]);
  if (is_in_place) run(plan.work);
}

template <class Op>
void launch_rows(const gpu_row_plan& plan, const row_call& call, const bound_workspace& memory) {
  if (plan.kind == kernel_kind::streamed_rows)
    return (call.is_double ? launch_streamed_rows<Op, double> : launch_streamed_rows<Op, float>)(plan, call,
                                                                                                 memory);
  visit_dtype(plan.vector_type, [&]<class T>(std::type_identity<T>) {
    if constexpr (!std::is_integral_v<T>) launch_rows_of<Op, T>(plan, call, memory);
  });
}

}  // namespace warpfold::detail
