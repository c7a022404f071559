// Reductions whose threads read straight from global memory, with no staging. The kernel is given a way to
// fold a thread's items. value_fold follows the tree at any strides, and has the least latency. vector_fold
// serves operators that allow any order, and works on narrow types several to a register. column_extremes.cuh
// has a third.
#pragma once

#include <concepts>
#include <cstdint>

#include "warpfold/block/fold_columns.cuh"
#include "warpfold/device/load/source.cuh"
#include "warpfold/device/load/vectors.cuh"
#include "warpfold/device/plan/reduce/direct.hpp"
#include "warpfold/device/runtime/launch.cuh"

namespace warpfold::detail {

// The range of one output's items that this block folds, and this thread's rank among the threads that share
// it.
struct direct_split {
  int output;
  std::int64_t origin;  // The offset of the output's first value, in bytes.
  int begin;
  int end;
  int rank;
};

// A thread takes one subtree, and locates each of its values.
struct value_fold {
  WARPFOLD_DEVICE static int busy_threads(const direct_work& work, int items) {
    return (items + work.items_per_thread - 1) >> (31 - __clz(work.items_per_thread));
  }

  template <class Source, class Op>
  WARPFOLD_DEVICE static state_of<Op> fold(const Source& from, const Op& op, const direct_work& work,
                                           const direct_split& split) {
    constexpr int batch = direct_value_batch;
    if (work.length <= tiny_length)
      return fold_batch<tiny_length>(from, op, work, split.origin, 0, work.length);
    const int begin = split.begin + split.rank * work.items_per_thread;
    const int end = lesser(begin + work.items_per_thread, split.end);
    state_of<Op> total = op.identity();
    tree_stack<Op, direct_stack_depth> stack;
    WARPFOLD_ROLLED
    for (int first = begin; first < end; first += batch) {
      const state_of<Op> subtree = fold_batch<batch>(from, op, work, split.origin, first, end);
      if constexpr (order_free<Op>) {
        total = op.combine(total, subtree);
      } else {
        if (end - begin <= batch) return subtree;
        stack.push(op, subtree);
      }
    }
    if constexpr (!order_free<Op>) total = stack.total(op);
    return total;
  }

 private:
  static constexpr int tiny_length = 4;

  // Up to N values from `first` on. A short batch reads its last value several times, so that all its loads
  // are in flight together.
  template <int N, class Source, class Op>
  WARPFOLD_DEVICE static state_of<Op> fold_batch(const Source& from, const Op& op, const direct_work& work,
                                                 std::int64_t origin, int first, int end) {
    int positions[N];
    WARPFOLD_UNROLL
    for (int j = 0; j < N; ++j) positions[j] = lesser(first + j, end - 1);
    std::int64_t offsets[N];
    work.positions.locate(positions, origin, offsets);
    items<typename Source::value, N> values;
    from.template read<N>(values.item,
                          [&](operand which) { return located_run{from.arrays[which].data, offsets}; });
    if (N > tiny_length && end - first >= N) return fold_values<N>(op, values.item, first);
    return fold_first<N>(op, end - first, [&](int j) { return lift(op, values.item[j], first + j); });
  }
};

// The threads take the aligned vectors that cover the output's runs in turn. What lies outside a run is
// replaced by a value that changes no result.
struct vector_fold {
  WARPFOLD_DEVICE static int busy_threads(const direct_work& work, int items) {
    return lesser(items, 1 << work.thread_shift);
  }

  template <class Source, class Op>
  WARPFOLD_DEVICE static state_of<Op> fold(const Source& from, const Op& op, const direct_work& work,
                                           const direct_split& split) {
    static_assert(order_free<Op>);
    constexpr int batch = direct_vector_batch;
    const operand_array& input = from.arrays[operand::input];
    const int gap = 1 << work.thread_shift;
    state_of<Op> total = op.identity();
    WARPFOLD_ROLLED
    for (int first = split.begin + split.rank; first < split.end; first += batch * gap) {
      // Locate the vectors. A short batch reads its last one several times.
      int runs[batch];
      int into[batch];  // From the start of the run to that of the vector, in bytes.
      WARPFOLD_UNROLL
      for (int j = 0; j < batch; ++j) {
        const division<int> item = work.vectors_per_run.divide(lesser(first + j * gap, split.end - 1));
        runs[j] = item.quotient;
        into[j] = 16 * item.remainder;
      }
      std::int64_t starts[batch];
      work.positions.locate(runs, split.origin, starts);
      WARPFOLD_UNROLL
      for (int j = 0; j < batch; ++j) into[j] -= misalignment(input.data + starts[j]);

      // Load them all, and only then use any.
      word_vector x[batch];
      word_vector y[batch];
      const bool has_partner = Source::is_paired && from.arrays[operand::partner].exists();
      load(x, input, starts, into, work.has_partial_vectors);
      if (has_partner) load(y, from.arrays[operand::partner], starts, into, work.has_partial_vectors);
      const int run_bytes = work.run_length * input.element_bytes;
      WARPFOLD_UNROLL
      for (int j = 0; j < batch; ++j) {
        if (into[j] < 0 || into[j] > run_bytes - 16)
          keep_bytes(x[j], -into[j], run_bytes - into[j], filler<Source, Op>(from, input.data + starts[j]));
        if (Source::is_paired && !has_partner) y[j] = x[j];
      }

      std::int64_t first_indices[batch] = {};
      if constexpr (!ignores_positions<Op>) work.run_indices.locate(runs, 0, first_indices);

      from.elements.visit([&]<class T>(std::type_identity<T>) {
        WARPFOLD_UNROLL
        for (int j = 0; j < batch; ++j) {
          if (j > 0 && first + j * gap >= split.end) break;
          state_of<Op> own = fold_vector<Source, T>(from, op, x[j], y[j], into[j] >> log2_of(sizeof(T)));
          place_in_run<Op>(own, first_indices[j], work);
          total = op.combine(total, own);
        }
      });
    }
    return total;
  }

 private:
  // The bytes before a run hold copies of its first value. If one of them wins, it takes that value's index.
  // The copies after the run lose to it.
  template <class Op>
  WARPFOLD_DEVICE static void place_in_run([[maybe_unused]] state_of<Op>& state,
                                           [[maybe_unused]] std::int64_t first_index,
                                           [[maybe_unused]] const direct_work& work) {
    if constexpr (!ignores_positions<Op>) {
      state.index = static_cast<int>(first_index) +
                    std::int64_t{greater(static_cast<int>(state.index), 0)} * work.index_step;
    }
  }

  template <int N>
  WARPFOLD_DEVICE static void load(word_vector (&vectors)[N], const operand_array& array,
                                   const std::int64_t (&starts)[N], const int (&into)[N], bool may_overhang) {
    const unsigned char* addresses[N];
    bool overhangs = false;
    WARPFOLD_UNROLL
    for (int j = 0; j < N; ++j) addresses[j] = array.data + starts[j] + into[j];
    if (may_overhang) {
      WARPFOLD_UNROLL
      for (const unsigned char* address : addresses)
        overhangs |= (address < array.begin) | (address + 16 > array.end);
    }
    WARPFOLD_UNROLL
    for (int j = 0; j < N; ++j) {
      if (!overhangs) ptx::load_16_bytes(vectors[j].words, addresses[j]);
    }
    if (!overhangs) return;
    WARPFOLD_UNROLL
    for (int j = 0; j < N; ++j) vectors[j] = load_within(addresses[j], array.begin, array.end);
  }

  // Copies of the element that stands in for those outside a run.
  template <class Source, class Op>
  WARPFOLD_DEVICE static word_vector filler(const Source& from, const unsigned char* run) {
    const int bytes = from.arrays[operand::input].element_bytes;
    padding kind = padding::any_of_the_values;
    if constexpr (ignores_positions<Op>) kind = shortcut<Op>::pads_with;
    std::uint64_t element = kind == padding::any_of_the_values ? load_element_bits(run, bytes)
                            : kind == padding::negative_zero   ? std::uint64_t{1} << (8 * bytes - 1)
                                                               : std::uint64_t{kind == padding::one};
    if (bytes < 2) element |= element << 8;
    if (bytes < 4) element |= element << 16;
    const auto low = static_cast<std::uint32_t>(element);
    const auto high = bytes < 8 ? low : static_cast<std::uint32_t>(element >> 32);
    return {low, high, low, high};
  }

  template <class Source, class T, class Op>
  WARPFOLD_DEVICE static state_of<Op> fold_vector(const Source& from, const Op& op, const word_vector& x,
                                                  const word_vector& y, int first) {
    constexpr int count = 16 / sizeof(T);
    const auto xs = as_numbers(bit_cast<raw_vector<T, count>>(x));
    using number = decltype(xs[0]);
    items<std::conditional_t<Source::is_paired, value_pair<number>, number>, count> values;
    if constexpr (Source::is_paired) {
      const auto ys = as_numbers(bit_cast<raw_vector<T, count>>(y));
      WARPFOLD_UNROLL
      for (int i = 0; i < count; ++i) values.item[i] = {xs[i], ys[i]};
    } else {
      WARPFOLD_UNROLL
      for (int i = 0; i < count; ++i) values.item[i] = from.elements.flipped(xs[i]);
    }
    return fold_values<count>(op, values.item, first);
  }
};

template <class Fold, class Source, class Op, class Writer>
__global__ void __launch_bounds__(direct_threads, sizeof(state_of<Op>) <= 16 && !Source::is_paired ? 4 : 3)
    reduce_direct_kernel(const __grid_constant__ direct_work work, const __grid_constant__ Source from,
                         const __grid_constant__ Op op, const __grid_constant__ Writer write,
                         state_of<Op>* partials) {
  // Find the thread's output and its split. A thread past the last output folds that one again.
  const auto thread = static_cast<int>(threadIdx.x);
  const division<int> block = work.output_blocks.divide(static_cast<int>(blockIdx.x));
  const division<int> across = work.width.divide(thread);
  const int column = work.lanes_share_output ? thread >> work.thread_shift : across.remainder;
  const int rank = work.lanes_share_output ? thread - (column << work.thread_shift) : across.quotient;
  const int first_output = block.remainder * work.width.value();
  const int room = work.outputs - first_output;
  const int begin = block.quotient * work.split_items();
  const int count = lesser(work.items - begin, work.split_items());
  const int own_output = first_output + lesser(column, room - 1);
  const direct_split split = {own_output, work.first_value(own_output), begin, begin + count, rank};
  ptx::follow_previous_kernel();

  // Fold each thread's items, and then the threads' totals. Thread i ends with the total of the block's
  // output i.
  state_of<Op> total = Fold::fold(from, op, work, split);
  if (work.thread_shift > 0) {
    auto* const totals = dynamic_shared<state_of<Op>>(0);
    totals[rank * work.width.value() + column] = total;
    fold_columns(op, totals, Fold::busy_threads(work, count), work.width,
                 [&](int /*column*/, const state_of<Op>& all) { total = all; });
  }
  if (thread >= lesser(room, work.width.value())) return;
  const int output = first_output + thread;
  if (partials != nullptr) {
    partials[std::int64_t{block.quotient} * work.outputs + output] = total;
  } else {
    write(op, total, work.length,
          {.output = work.output(output), .second_output = work.second_output(output)});
  }
}

}  // namespace warpfold::detail
