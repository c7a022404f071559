// Outputs whose logical order runs against memory order, as in the sum of a whole transposed matrix.
//
// Lanes take neighbouring logical rows, which are neighbours in memory, and walk along them in step. Unless
// the row length is a power of two, each lane is then at a different place in the tree, and corrects for that
// itself. It moves on by up to three values so that its groups of four are subtrees, and pairs their totals
// by its own place. The kernel pads with the operator's neutral state, so it serves only the built-in
// operators.
#pragma once

#include <cstdint>

#include "warpfold/device/load/source.cuh"
#include "warpfold/device/plan/indexer.hpp"
#include "warpfold/device/plan/reduce/transposed.hpp"
#include "warpfold/device/runtime/launch.cuh"

namespace warpfold::detail {

// Takes N states, of which the first lies `phase` places into a subtree of N, and returns that subtree's
// total. At a level where the states start at an odd place, the first is paired with the one that the
// previous call left over, and the last is left over for the next call.
template <int N, class Op>
WARPFOLD_DEVICE state_of<Op> fold_out_of_phase(const Op& op, const state_of<Op>* states, int phase,
                                               state_of<Op>* left_over) {
  if constexpr (N == 1) {
    return states[0];
  } else {
    const bool odd = (phase & 1) != 0;
    items<state_of<Op>, N / 2> pairs;
    WARPFOLD_UNROLL
    for (int i = 0; i < N; i += 2) {
      const state_of<Op> before = i == 0 ? *left_over : states[greater(i - 1, 0)];
      pairs.item[i / 2] = op.combine(pick(odd, before, states[i]), pick(odd, states[i], states[i + 1]));
    }
    *left_over = states[N - 1];
    return fold_out_of_phase<N / 2>(op, pairs.item, phase >> 1, left_over + 1);
  }
}

// A batch of values that passes the end of the innermost axis once.
struct wrapping_run {
  static constexpr bool packed = false;
  strided_run<std::int64_t> head;
  strided_run<std::int64_t> tail;
  int head_count;

  [[nodiscard]] WARPFOLD_DEVICE const unsigned char* at(int j, int /*k*/) const {
    return j < head_count ? head.at(j) : tail.at(j - head_count);
  }
};

template <class Source, class Op>
__global__ void __launch_bounds__(transposed_threads, 4)
    reduce_transposed_kernel(const __grid_constant__ Source from, const __grid_constant__ Op op,
                             const __grid_constant__ indexer index,
                             const __grid_constant__ transposed_work work, state_of<Op>* partials) {
  using state = state_of<Op>;
  constexpr int batch = transposed_batch(sizeof(typename Source::value));
  constexpr int group = transposed_group;
  constexpr int groups = batch / group;
  const auto [rest, row] = work.rows.divide(grid_rank());
  const auto [output, range] = work.ranges_per_row.divide(rest);
  ptx::follow_previous_kernel();
  if (output >= index.outputs()) return;

  // The thread's range is [start, stop), and the subtrees that start in it are [begin, end).
  const offset_set origin = index.output(output);
  const std::int64_t subtree = std::int64_t{1} << work.subtree_shift;
  const std::int64_t start = row * work.row_length + range * work.range_length;
  const std::int64_t stop = lesser(start + work.range_length, (row + 1) * work.row_length);
  const std::int64_t begin = (start + subtree - 1) & -subtree;
  const std::int64_t end = (stop + subtree - 1) & -subtree;
  if (begin == end) return;

  items<state, log2_of(groups)> left_over;
  WARPFOLD_UNROLL
  for (state& each : left_over.item) each = op.neutral();
  tree_stack<Op, transposed_stack_depth> stack;
  // The partials are stored together at the end. Stored one by one, each would be evicted from L2 on its own,
  // and cost a read and a write of its sector.
  items<state, max_subtrees_per_thread> totals;
  int total_count = 0;
  offset_set head{};
  int run_left = 0;  // The values from `head` on that are known to be evenly spaced.
  WARPFOLD_ROLLED
  for (std::int64_t first = (start + group - 1) & -group; (first & -batch) < end; first += batch) {
    // A lane idles until its first subtree is near, so that it stays on the same cache lines as the others.
    if (first + batch <= begin) continue;
    const std::int64_t inside = lesser(first, index.length() - 1);
    if (run_left < batch) {
      head = origin + index.position(inside);
      run_left = static_cast<int>(lesser<std::int64_t>(
          index.run_length().value() - index.run_length().divide(inside).remainder, 1 << 30));
    }
    items<typename Source::value, batch> values;
    items<state, groups> states;
    if (run_left >= batch) {
      from.template read<batch>(values.item, from.runs_from(head, index.step()));
      WARPFOLD_UNROLL
      for (int k = 0; k < groups; ++k)
        states.item[k] = fold_values<group>(op, values.item + k * group, first + k * group);
    } else {
      // Past the last value, read an earlier one and fold the neutral state.
      const bool ends = inside + run_left == index.length();
      const offset_set tail = ends ? head : origin + index.position(inside + run_left);
      const offset_set tail_step = ends ? offset_set{} : index.step();
      from.template read<batch>(values.item, [&](operand which) {
        return wrapping_run{from.runs_from(head, index.step())(which), from.runs_from(tail, tail_step)(which),
                            run_left};
      });
      const auto count = static_cast<int>(clamp<std::int64_t>(index.length() - first, 0, batch));
      WARPFOLD_UNROLL
      for (int k = 0; k < groups; ++k) {
        states.item[k] = fold_states<group>(op, k * group, [&](int j) {
          return pick(j < count, lift(op, values.item[j], first + j), op.neutral());
        });
      }
    }
    head = head + index.step() * batch;
    run_left -= batch;

    const state total =
        fold_out_of_phase<groups>(op, states.item, static_cast<int>(first / group), left_over.item);
    const std::int64_t total_start = first & -batch;
    if (total_start < begin) continue;
    stack.push(op, total);
    if (((total_start + batch) & (subtree - 1)) == 0) {
      totals.item[total_count++] = stack.total(op);
      stack.clear();
    }
  }
  state* const own = partials + (begin >> work.subtree_shift) * index.outputs() + output;
#pragma unroll 4
  for (int i = 0; i < total_count; ++i) own[i * index.outputs()] = totals.item[i];
}

}  // namespace warpfold::detail
