// The second step of a reduction whose outputs were each split among several blocks.
#pragma once

#include <cstdint>

#include "warpfold/block/fold_columns.cuh"
#include "warpfold/block/threads.cuh"
#include "warpfold/device/plan/indexer.hpp"
#include "warpfold/device/plan/partials.hpp"
#include "warpfold/device/runtime/launch.cuh"

namespace warpfold::detail {

// A subtree's total, or nothing.
template <class State>
struct optional_state {
  State state;
  bool exists;
};

// Folds up to 32 partials that lie `stride` apart, and then `suffix`, which covers fewer values than a
// partial. With neither, it gives the identity. Several small kernels share this, so it is not inlined.
template <class Op>
__device__ __noinline__ state_of<Op> fold_strided(const Op& op, const state_of<Op>* partials,
                                                  std::int64_t stride, int count,
                                                  optional_state<state_of<Op>> suffix) {
  constexpr int loads_in_flight = sizeof(state_of<Op>) <= 8 ? 8 : sizeof(state_of<Op>) <= 32 ? 4 : 2;
  right_edge<Op> edge(op);
  if (suffix.exists) edge.prepend(suffix.state);
  edge.template prepend_few_states<loads_in_flight, 64>(count, [&](int i) { return partials[i * stride]; });
  return edge.total();
}

template <class Op>
WARPFOLD_DEVICE state_of<Op> fold_strided(const Op& op, const state_of<Op>* partials, std::int64_t stride,
                                          int count) {
  return fold_strided(op, partials, stride, count, {op.identity(), false});
}

template <class State>
inline constexpr int partials_threads = partials_block_threads(sizeof(State));

// A block folds as many partials of some neighbouring outputs as its threads cover. Its totals go to
// `next_round`, or are final if that is null.
template <class Op, class Writer>
__global__ void __launch_bounds__(partials_threads<state_of<Op>>)
    fold_partials_kernel(const __grid_constant__ Op op, const __grid_constant__ Writer write,
                         const __grid_constant__ indexer index, const partials_round round,
                         const state_of<Op>* partials, state_of<Op>* next_round) {
  using state = state_of<Op>;
  state* const totals = shared_array<state, partials_threads<state>, Op>();
  const int block_splits = partials_threads<state> / round.width.value() * round.per_thread;
  const division<int> block = round.output_blocks.divide(static_cast<int>(blockIdx.x));
  const division<int> thread = round.width.divide(static_cast<int>(threadIdx.x));
  const std::int64_t first_output = std::int64_t{block.remainder} * round.width.value();
  const std::int64_t first_split = std::int64_t{block.quotient} * block_splits;
  const auto count = static_cast<int>(lesser<std::int64_t>(round.splits - first_split, block_splits));
  ptx::follow_previous_kernel();

  // A thread past the last output folds that one again.
  const int begin = thread.quotient * round.per_thread;
  const std::int64_t output = lesser(first_output + thread.remainder, index.outputs() - 1);
  totals[threadIdx.x] = fold_strided(op, partials + (first_split + begin) * index.outputs() + output,
                                     index.outputs(), clamp(count - begin, 0, round.per_thread));
  fold_columns(op, totals, ceil_div(count, round.per_thread), round.width,
               [&](int column, const state& total) {
                 if (first_output + column >= index.outputs()) return;
                 if (next_round != nullptr) {
                   next_round[block.quotient * index.outputs() + output] = total;
                 } else {
                   write(op, total, index.length(), index.output(output));
                 }
               });
}

// Where the first kernel writes its partials. Null if no output is split.
template <class Op>
state_of<Op>* partials_of(const partials_plan& plan, const bound_workspace& memory) {
  return memory.get<state_of<Op>>(plan.inputs[0]);
}

template <class Op, class Writer>
void launch_fold_partials(const partials_plan& plan, const Op& op, const Writer& write, const indexer& index,
                          const bound_workspace& memory) {
  using state = state_of<Op>;
  for (int round = 0; round < plan.round_count; ++round) {
    launch<fold_partials_kernel<Op, Writer>>(
        {plan.blocks[round], partials_threads<state>}, memory.stream, op, write, index, plan.rounds[round],
        memory.get<state>(plan.inputs[round]), memory.get<state>(plan.inputs[round + 1]));
  }
}

}  // namespace warpfold::detail
