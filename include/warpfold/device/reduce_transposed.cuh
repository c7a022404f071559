// Outputs whose logical order runs against memory, as in the sum of a whole transposed matrix.
//
// Lanes take neighbouring logical rows, which are neighbours in memory, and walk along them in step. Unless
// the row length is a power of two, each lane is then at a different place in the tree, and corrects for that
// itself.
#pragma once

#include <cstdint>
#include <cstdlib>

#include "warpfold/device/fold_partials.cuh"
#include "warpfold/device/source.cuh"
#include "warpfold/device/tuning.hpp"
#include "warpfold/warp/shuffle.cuh"

namespace warpfold::detail {

inline constexpr int transposed_batch = 16;
inline constexpr int transposed_threads = 128;
inline constexpr int most_strip_pieces = 16;

struct transposed_work {
  divider<std::int64_t> rows;    // Logical rows of an output.
  divider<std::int64_t> strips;  // Of a row. A thread folds the pieces that start in its strip.
  std::int64_t row_length;
  std::int64_t strip_length;
  int piece_shift;  // A piece is an aligned 2^this values.
};

// N states that start `phase` past an aligned block of N complete that block. At each level an odd start
// pairs the first state with the one left over from the last call, and leaves the last over for the next.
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

// A batch of values that may pass the end of the innermost axis once.
struct wrapping_run {
  static constexpr bool packed = false;
  strided_run<std::int64_t> head;
  strided_run<std::int64_t> tail;
  int head_count;

  [[nodiscard]] WARPFOLD_DEVICE const unsigned char* at(int j, int /*run*/) const {
    return j < head_count ? head.at(j) : tail.at(j - head_count);
  }
};

template <class Source, class Op>
__global__ void __launch_bounds__(transposed_threads)
    reduce_transposed_kernel(const __grid_constant__ Source from, const __grid_constant__ Op op,
                             const __grid_constant__ indexer index,
                             const __grid_constant__ transposed_work work, state_of<Op>* partials) {
  using state = state_of<Op>;
  constexpr int batch = lesser(+transposed_batch, +Source::batch);
  const auto [rest, row] = work.rows.divide(grid_rank());
  const auto [output, strip] = work.strips.divide(rest);
  ptx::follow_previous_kernel();
  if (output >= index.outputs()) return;

  const offset_set origin = index.output(output);
  const std::int64_t piece = std::int64_t{1} << work.piece_shift;
  const std::int64_t start = row * work.row_length + strip * work.strip_length;
  const std::int64_t stop = lesser(start + work.strip_length, (row + 1) * work.row_length);
  const std::int64_t begin = (start + piece - 1) & -piece;
  const std::int64_t end = (stop + piece - 1) & -piece;
  if (begin == end) return;

  items<state, log2_of(batch)> left_over;
  WARPFOLD_UNROLL
  for (state& each : left_over.item) each = op.neutral();
  tree_stack<Op, 12> stack;
  // Totals that were stored one by one would each leave L2 alone, and cost a read and a write of their
  // sector.
  items<state, most_strip_pieces> totals;
  int pieces = 0;
  offset_set head{};
  int run_left = 0;  // Values from `head` on that are known to be evenly spaced.
  WARPFOLD_ROLLED
  for (std::int64_t first = start; (first & -batch) < end; first += batch) {
    // A lane idles until its first piece is near, to stay on the same cache lines as the others.
    if (first + batch <= begin) continue;
    const std::int64_t inside = lesser(first, index.length() - 1);
    if (run_left < batch) {
      head = origin + index.position(inside);
      run_left = static_cast<int>(lesser<std::int64_t>(
          index.run_length().value() - index.run_length().divide(inside).remainder, 1 << 30));
    }
    items<typename Source::value, batch> values;
    items<state, batch> states;
    if (run_left >= batch) {
      from.template read<batch>(values.item, from.runs_from(head, index.step()));
      WARPFOLD_UNROLL
      for (int j = 0; j < batch; ++j) states.item[j] = lift(op, values.item[j], first + j);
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
      for (int j = 0; j < batch; ++j)
        states.item[j] = pick(j < count, lift(op, values.item[j], first + j), op.neutral());
    }
    head = head + index.step() * batch;
    run_left -= batch;

    const state block = fold_out_of_phase<batch>(op, states.item, static_cast<int>(start), left_over.item);
    const std::int64_t block_start = first & -batch;
    if (block_start < begin) continue;
    stack.push(op, block);
    if (((block_start + batch) & (piece - 1)) == 0) {
      totals.item[pieces++] = stack.total(op);
      stack.clear();
    }
  }
  state* const own = partials + (begin >> work.piece_shift) * index.outputs() + output;
#pragma unroll 4
  for (int i = 0; i < pieces; ++i) own[i * index.outputs()] = totals.item[i];
}

// The length of a logical row if reduce_transposed suits the layout, else 0. Rows are told apart by the
// reduced axis that is closest-knit in memory, and by those before it.
inline std::int64_t transposed_row_length(const layout& shape) {
  const auto gap = [](const axis& each) {
    return static_cast<std::uint64_t>(std::abs(each.stride.input)) - 1;
  };
  int closest = shape.reduced.size() - 1;
  for (int i = closest - 1; i >= 0; --i) {
    if (gap(shape.reduced[i]) < gap(shape.reduced[closest])) closest = i;
  }
  std::int64_t length = 1;
  for (int i = closest + 1; i < shape.reduced.size(); ++i) length *= shape.reduced[i].extent;
  const bool columns_are_closer = !shape.kept.empty() && gap(shape.kept.back()) < gap(shape.reduced[closest]);
  const bool suits = length >= 64 && shape.reduced.back().extent >= transposed_batch && !columns_are_closer &&
                     shape.reduced.back().stride.input != 0 && index_count(shape.reduced) >= 4096;
  return suits ? length : 0;
}

template <class Source, class Op, class Writer>
void reduce_transposed(const Source& from, const Op& op, const Writer& write, const layout& shape,
                       cudaStream_t stream) {
  const indexer index(shape);
  const std::int64_t row_length = transposed_row_length(shape);
  // Pieces long enough that their totals are a small share of the traffic, and fit in scratch.
  const std::int64_t values = index.outputs() * index.length();
  const int element_bytes = from.arrays[operand::input].element_bytes;
  constexpr std::int64_t state_bytes = sizeof(state_of<Op>);
  std::int64_t piece = ceil_power(greater<std::int64_t>(64 * state_bytes / element_bytes, 64));
  if (values / piece * state_bytes > scratch_budget(values * element_bytes)) piece *= 2;
  // A strip's last piece runs on into the next strip, so long strips waste the least.
  const std::int64_t threads = std::int64_t{multiprocessor_count()} * tuning.transposed_threads_per_sm;
  const std::int64_t strip_length = clamp(floor_power(values / threads), piece, most_strip_pieces * piece);
  const transposed_work work = {.rows = divider<std::int64_t>(index.length() / row_length),
                                .strips = divider<std::int64_t>(ceil_div(row_length, strip_length)),
                                .row_length = row_length,
                                .strip_length = strip_length,
                                .piece_shift = log2_of(piece)};
  partial_results<Op> partials(index.outputs(), ceil_div(index.length(), piece), stream);
  launch<reduce_transposed_kernel<Source, Op>>(
      thread_for_each(index.outputs() * work.strips.value() * work.rows.value(), transposed_threads), stream,
      from, op, index, work, partials.data());
  partials.fold(op, write, index);
}

}  // namespace warpfold::detail
