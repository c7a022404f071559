// One thread's part of a tile of scan/staged.cuh.
#pragma once

#include <cstdint>

#include "warpfold/device/load/sink.cuh"
#include "warpfold/device/load/tile_copy.cuh"
#include "warpfold/device/plan/scan/staged.hpp"
#include "warpfold/device/scan/serial.cuh"

namespace warpfold::detail {

// Stores the first `count` of N results to shared memory.
template <int N, class Sink, class Op>
WARPFOLD_DEVICE void store_staged(const Sink& sink, const Op& op, const state_of<Op>* prefixes, int count,
                                  unsigned char* first, int step, bool packed) {
  sink.visit([&]<class Out>(std::type_identity<Out>) {
    if constexpr (N * sizeof(Out) % 16 == 0 && N == staged_scan_batch) {
      if (packed) {
        raw_vector<Out, N> raw{};
        WARPFOLD_UNROLL
        for (int j = 0; j < N; ++j) raw.set(j, finish_as<Out>(op, prefixes[j], 0));
        WARPFOLD_UNROLL
        for (int i = 0; i < raw.word_count; i += 4)
          *reinterpret_cast<uint4*>(first + 4 * i) = {raw.words[i], raw.words[i + 1], raw.words[i + 2],
                                                      raw.words[i + 3]};
        return;
      }
    }
    WARPFOLD_UNROLL
    for (int j = 0; j < N; ++j) {
      if (j < count) *reinterpret_cast<Out*>(first + j * step) = finish_as<Out>(op, prefixes[j], 0);
    }
  });
}

// A chunk's number is rank * sequences + sequence.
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
      scan_next<N>(op, states, position + begin_ + first, exclusive, last, subtrees);
      store_staged<N>(sink, op, states, count, results + first * step, step, work_.output_is_packed);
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

}  // namespace warpfold::detail
