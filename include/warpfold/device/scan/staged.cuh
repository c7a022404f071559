// Scans in shared memory. A block stages a tile of the input, each thread walks along a chunk of one
// sequence, and the results leave through a second tile. Each tile has its own array's order, so transposing
// costs nothing more. There are no shuffles, and a value takes few enough instructions to suit narrow types.
//
// The kernel pads with the operator's identity and may commute its operands, so it serves only built-in
// operators.
#pragma once

#include <cstdint>

#include "warpfold/device/load/tile_copy.cuh"
#include "warpfold/device/plan/scan_staged.hpp"
#include "warpfold/device/scan/serial.cuh"

namespace warpfold::detail {

// Stores the first `count` of N results to shared memory.
template <int N, class Sink, class Result>
WARPFOLD_DEVICE void store_staged(const Sink& sink, const Result* results, int count, unsigned char* first,
                                  int step, bool packed) {
  sink.visit([&]<class Out>(std::type_identity<Out>) {
    if constexpr (N * sizeof(Out) % 16 == 0 && N == staged_scan_batch) {
      if (packed) {
        raw_vector<Out, N> raw{};
        WARPFOLD_UNROLL
        for (int j = 0; j < N; ++j) raw.set(j, convert<Out>(results[j]));
        WARPFOLD_UNROLL
        for (int i = 0; i < raw.word_count; i += 4)
          *reinterpret_cast<uint4*>(first + 4 * i) = {raw.words[i], raw.words[i + 1], raw.words[i + 2],
                                                      raw.words[i + 3]};
        return;
      }
    }
    WARPFOLD_UNROLL
    for (int j = 0; j < N; ++j) {
      if (j < count) *reinterpret_cast<Out*>(first + j * step) = convert<Out>(results[j]);
    }
  });
}

// One thread's part of a tile. Its number is rank * sequences + sequence.
class staged_chunk {
  using work_type = staged_scan_work;

 public:
  WARPFOLD_DEVICE staged_chunk(const staged_scan_work& work, const tile_size& size, int number)
      : work_(work) {
    const division<int> by_sequence = work.sequences.divide(number);
    sequence = by_sequence.remainder;
    rank = by_sequence.quotient;
    place_ = work.tile_columns.divide(sequence);
    exists = place_.quotient < size.each[work_type::rows] && place_.remainder < size.each[work_type::columns];
    begin_ = rank * work.chunk_length;
    count_ = lesser(size.each[work_type::positions] - begin_, work.chunk_length);
  }

  // Where the chunk starts in the tile whose first element is at `tile` in global memory.
  [[nodiscard]] WARPFOLD_DEVICE unsigned char* start_in(const tile_copy& copy, const void* tile) const {
    return dynamic_shared() +
           (copy.offset + misalignment(tile) + begin_ * copy.shared_steps[work_type::positions] +
            place_.remainder * copy.shared_steps[work_type::columns] +
            place_.quotient * copy.shared_steps[work_type::rows]);
  }

  // Calls `use(states, first, count)` for whole batches, and then for the rest four at a time.
  template <class Source, class Op, class Use>
  WARPFOLD_DEVICE void for_each_batch(const Source& from, const Op& op, const void* tile,
                                      const Use& use) const {
    const unsigned char* const values = start_in(work_.input, tile);
    const int step = work_.input.shared_steps[work_type::positions];
    const auto take = [&]<int N>(std::integral_constant<int, N>, int first, int count, const auto& run) {
      typename Source::value loaded[N];
      from.elements.template read<N, 1>(loaded, run);
      state_of<Op> states[N];
      WARPFOLD_UNROLL
      for (int j = 0; j < N; ++j) states[j] = j == 0 || j < count ? lift(op, loaded[j], 0) : op.identity();
      use(states, first, count);
    };
    int first = 0;
    WARPFOLD_ROLLED
    for (; first + staged_scan_batch <= count_; first += staged_scan_batch) {
      take(std::integral_constant<int, staged_scan_batch>{}, first, staged_scan_batch,
           strided_run<int>{values + first * step, step, work_.input_is_packed});
    }
    WARPFOLD_ROLLED
    for (; first < count_; first += 4) {
      take(std::integral_constant<int, 4>{}, first, count_ - first,
           clamped_run<strided_run<int>>{{values + first * step, step, false}, count_ - first - 1});
    }
  }

  // Scans the chunk from the input's tile into the output's. The tiles start at `position`. See scan_next for
  // the rest.
  template <class Source, class Op, class Sink>
  WARPFOLD_DEVICE void scan(const Source& from, const Op& op, const Sink& sink, const void* input,
                            const void* output, int position, bool exclusive, state_of<Op>& last,
                            subtree_totals<Op>& subtrees) const {
    unsigned char* const results = start_in(work_.output, output);
    const int step = work_.output.shared_steps[work_type::positions];
    for_each_batch(from, op, input, [&]<int N>(state_of<Op>(&states)[N], int first, int count) {
      scan_next<N>(op, states, position + first, exclusive, last, subtrees);
      WARPFOLD_UNROLL
      for (int j = 0; j < N; ++j) states[j] = finish(op, states[j], 0);
      store_staged<N>(sink, states, count, results + first * step, step, work_.output_is_packed);
    });
  }

  int sequence;
  int rank;
  bool exists;

 private:
  const staged_scan_work& work_;
  division<int> place_;  // Its row and column.
  int begin_;
  int count_;
};

// The small arrays in shared memory, through which the chunks and tiles of a sequence pass on their totals.
template <class Op>
struct staged_totals {
  using state = state_of<Op>;
  const Op& op;
  const staged_scan_work& work;

  template <class Visit>
  WARPFOLD_DEVICE void for_each_chunk(const Visit& visit) const {
    WARPFOLD_ROLLED
    for (int number = static_cast<int>(threadIdx.x); number < work.chunks * work.sequences.value();
         number += staged_scan_threads)
      visit(number);
  }

  [[nodiscard]] WARPFOLD_DEVICE state& of_chunk(int number) const {
    return dynamic_shared<state>(work.totals_offset)[number];
  }

  // The carries are double-buffered, by the tile's parity.
  [[nodiscard]] WARPFOLD_DEVICE state& carry(int sequence, int tile) const {
    return dynamic_shared<state>(work.carries_offset)[2 * sequence + tile % 2];
  }

  // `total`, followed by the first `count` chunks of a sequence.
  [[nodiscard]] WARPFOLD_DEVICE state with_chunks(state total, int sequence, int count) const {
#pragma unroll 4
    for (int rank = 0; rank < count; ++rank)
      total = op.combine(total, of_chunk(rank * work.sequences.value() + sequence));
    return total;
  }

  // The prefix before a chunk. `own` is the thread's last prefix, or in a sequence's first tile the initial
  // state.
  [[nodiscard]] WARPFOLD_DEVICE state before(const staged_chunk& chunk, int tile, bool has_carry,
                                             const state& own) const {
    if constexpr (regroupable<Op>) {
      return with_chunks(has_carry ? carry(chunk.sequence, tile) : own, chunk.sequence, chunk.rank);
    } else {
      return own;
    }
  }

  // Finds the total of each chunk of a tile. If `accumulates`, it adds that to the chunk's totals from
  // earlier tiles.
  template <class Source>
  WARPFOLD_DEVICE void fold_chunks(const Source& from, const void* input, const tile_size& size,
                                   bool accumulates) const {
    for_each_chunk([&](int number) {
      const staged_chunk chunk(work, size, number);
      if (!chunk.exists) return;
      state total = accumulates ? of_chunk(number) : op.identity();
      chunk.for_each_batch(from, op, input, [&]<int N>(state(&states)[N], int /*first*/, int /*count*/) {
        total = op.combine(total, fold_items(op, states));
      });
      of_chunk(number) = total;
    });
  }

  // Writes the total of each sequence's chunks.
  WARPFOLD_DEVICE void write(state* totals) const {
    for_each_chunk([&](int number) {
      if (number < work.sequences.value()) totals[number] = with_chunks(op.identity(), number, work.chunks);
    });
  }

  // Makes the first carries from the totals of `count` earlier splits, which lie `stride` apart. A barrier
  // must follow.
  WARPFOLD_DEVICE void carry_in(const state* totals, std::int64_t stride, int count) const {
    for_each_chunk([&](int number) {
      const division<int> own = work.sequences.divide(number);
      state total = op.identity();
#pragma unroll 8
      for (int split = own.quotient; split < count; split += work.chunks)
        total = op.combine(total, totals[split * stride + own.remainder]);
      of_chunk(number) = total;
    });
    __syncthreads();
    for_each_chunk([&](int number) {
      if (number < work.sequences.value()) carry(number, 0) = with_chunks(op.identity(), number, work.chunks);
    });
  }
};

// If `totals_only`, a block writes the totals of its split and no prefixes.
template <class Source, class Op, class Sink, class Initial>
__global__ void __launch_bounds__(staged_scan_threads, 5)
    scan_staged_kernel(const __grid_constant__ staged_scan_work work, const __grid_constant__ Source from,
                       const __grid_constant__ Op op, const __grid_constant__ Sink sink,
                       const Initial initial, bool exclusive, state_of<Op>* split_totals, bool totals_only) {
  using state = state_of<Op>;
  constexpr int positions = staged_scan_work::positions;
  constexpr int columns = staged_scan_work::columns;
  constexpr int rows = staged_scan_work::rows;
  const staged_totals<Op> totals = {op, work};

  // Find the block's sequences, and its split of them.
  const division<int> by_split = work.blocks_per_split.divide(static_cast<int>(blockIdx.x));
  const division<int> by_column = work.column_tiles.divide(by_split.remainder);
  const division<int> by_row = work.row_tiles.divide(by_column.quotient);
  const int first_column = by_column.remainder * work.tile_extents[columns];
  const int first_row = by_row.remainder * work.tile_extents[rows];
  const int begin = by_split.quotient * work.split_length;
  const int end = lesser(begin + work.split_length, work.extents[positions]);
  const auto size_from = [&](int position) {
    return tile_size{{lesser(end - position, work.tile_extents[positions]),
                      lesser(work.extents[columns] - first_column, work.tile_extents[columns]),
                      lesser(work.extents[rows] - first_row, work.tile_extents[rows])}};
  };
  const auto origin_in = [&](const tile_copy& copy) {
    return begin * copy.global_steps[positions] + first_column * copy.global_steps[columns] +
           first_row * copy.global_steps[rows];
  };
  const operand_array& array = from.arrays[operand::input];
  const unsigned char* input = array.data + work.other_inputs(by_row.quotient) + origin_in(work.input);
  unsigned char* output =
      static_cast<unsigned char*>(sink.output) + work.other_outputs(by_row.quotient) + origin_in(work.output);
  ptx::follow_previous_kernel();

  start_tile_load(work.input, array, input, size_from(begin));
  const int sequences = work.sequences.value();
  if constexpr (regroupable<Op>) {
    if (totals_only) {
      totals.for_each_chunk([&](int number) { totals.of_chunk(number) = op.identity(); });
    } else if (begin > 0) {
      totals.carry_in(split_totals + by_split.remainder * sequences,
                      std::int64_t{work.blocks_per_split.value()} * sequences, by_split.quotient);
    }
  }

  state last = op.identity();
  subtree_totals<Op> subtrees;
  WARPFOLD_ROLLED
  for (int position = begin, tile = 0; position < end; position += work.tile_extents[positions], ++tile) {
    const tile_size size = size_from(position);
    const int next = position + work.tile_extents[positions];
    ptx::finish_copies();
    __syncthreads();

    // Fold each chunk, if a later one needs its total.
    if (regroupable<Op> && (work.chunks > 1 || totals_only)) {
      totals.fold_chunks(from, input, size, totals_only);
      __syncthreads();
    }

    // Scan each chunk into the output's tile.
    if (!totals_only) {
      totals.for_each_chunk([&](int number) {
        const staged_chunk chunk(work, size, number);
        if (!chunk.exists) return;
        if (position == 0) last = initial(op);
        last = totals.before(chunk, tile, position > 0, last);
        chunk.scan(from, op, sink, input, output, position, exclusive, last, subtrees);
        if (regroupable<Op> && next < end && chunk.rank + 1 == work.chunks)
          totals.carry(chunk.sequence, tile + 1) = last;
      });
      __syncthreads();
    }

    // The next tile arrives while this one leaves.
    input += work.tile_extents[positions] * work.input.global_steps[positions];
    if (next < end) start_tile_load(work.input, array, input, size_from(next));
    if (!totals_only) store_tile(work.output, output, size);
    output += work.tile_extents[positions] * work.output.global_steps[positions];
  }

  if (regroupable<Op> && totals_only) totals.write(split_totals + std::int64_t{blockIdx.x} * sequences);
}

template <class Source, class Op, class Sink, class Initial>
void launch_staged_scan(const grid_shape& grid, const staged_scan_work& work, const Source& from,
                        const Op& op, const Sink& sink, const Initial& initial, bool exclusive,
                        const bound_workspace& memory) {
  const auto run = [&](std::int64_t blocks, bool totals_only) {
    launch<scan_staged_kernel<Source, Op, Sink, Initial>>(
        {blocks, grid.threads, grid.shared_bytes}, memory.stream, work, from, op, sink, initial, exclusive,
        memory.get<state_of<Op>>(work.split_totals), totals_only);
  };
  // Nothing needs the totals of the last split.
  if (work.splits > 1) run(grid.blocks - work.blocks_per_split.value(), true);
  run(grid.blocks, false);
}

}  // namespace warpfold::detail
