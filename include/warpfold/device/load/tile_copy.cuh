// Moving a tile between an array and shared memory, as plan/tile_copy.hpp laid it out.
#pragma once

#include <cstdint>

#include "warpfold/device/load/staging.cuh"
#include "warpfold/device/plan/tile_copy.hpp"

namespace warpfold::detail {

// The part of a tile that lies in the array.
struct tile_size {
  int each[tile_dimensions];

  // A chain of selections, which keeps the extents in registers.
  [[nodiscard]] WARPFOLD_DEVICE int operator[](int i) const {
    return i == 0 ? each[0] : i == 1 ? each[1] : each[2];
  }
};

// The runs of one tile.
class tile_runs {
 public:
  struct run {
    bool exists;
    std::int64_t global;  // From the tile's first element, in bytes.
    int shared;
  };

  WARPFOLD_DEVICE tile_runs(const tile_copy& copy, const void* first, const tile_size& size)
      : bytes(copy.element_bytes),
        inner_runs_(copy.inner_runs),
        inner_size_(size[copy.inner]),
        outer_size_(size[copy.outer]),
        start_(copy.offset + misalignment(first)),
        inner_step_{copy.global_steps[copy.inner], copy.shared_steps[copy.inner]},
        outer_step_{copy.global_steps[copy.outer], copy.shared_steps[copy.outer]} {
    WARPFOLD_UNROLL
    for (int i = 0; i < tile_dimensions; ++i)
      bytes += copy.within_run[i] ? (size.each[i] - 1) * copy.shared_steps[i] : 0;
  }

  [[nodiscard]] WARPFOLD_DEVICE run operator[](int number) const {
    const auto [outer, inner] = inner_runs_.divide(number);
    return {inner < inner_size_ && outer < outer_size_,
            static_cast<std::uint32_t>(inner) * inner_step_.global +
                static_cast<std::uint32_t>(outer) * outer_step_.global,
            start_ + inner * inner_step_.shared + outer * outer_step_.shared};
  }

  int bytes;  // Of each run.

 private:
  struct step {
    std::int64_t global;
    int shared;
  };

  divider<int> inner_runs_;
  int inner_size_;
  int outer_size_;
  int start_;
  step inner_step_;
  step outer_step_;
};

// Calls `visit(run, into, step)` for each of a thread's runs. The thread's first vector starts `into` bytes
// after the run does, which may be negative, and its others follow `step` apart.
template <class Visit>
WARPFOLD_DEVICE void for_each_own_run(const tile_copy& copy, const tile_runs& runs, const Visit& visit) {
  const division<int> thread = copy.threads_per_run.divide(static_cast<int>(threadIdx.x));
  if (thread.quotient >= copy.runs_at_once) return;
  WARPFOLD_ROLLED
  for (int number = thread.quotient; number < copy.runs; number += copy.runs_at_once) {
    const tile_runs::run run = runs[number];
    if (run.exists) visit(run, 16 * thread.remainder - (run.shared & 15), 16 * copy.threads_per_run.value());
  }
}

// Starts bringing a tile in. Every thread must call. The data is there after ptx::finish_copies and a
// barrier.
WARPFOLD_DEVICE void start_tile_load(const tile_copy& copy, const operand_array& array,
                                     const unsigned char* first, const tile_size& size) {
  const tile_runs runs(copy, first, size);
  unsigned char* const shared = dynamic_shared();
  const auto load = [&](const auto& copy_vector) {
    for_each_own_run(copy, runs, [&](const tile_runs::run& run, int into, int step) {
      const unsigned char* from = first + run.global + into;
      WARPFOLD_ROLLED
      for (; into < runs.bytes; into += step, from += step) copy_vector(shared + (run.shared + into), from);
    });
  };
  // Only the tiles near the array's two ends need guards.
  if (first - array.begin >= copy.reach_before && array.end - first >= copy.reach_after) {
    load([](unsigned char* to, const unsigned char* from) { ptx::start_copy<16>(to, from); });
  } else {
    load([&](unsigned char* to, const unsigned char* from) { copy_within(array, to, from); });
  }
}

// Writes a tile out. Every thread must call, after a barrier.
WARPFOLD_DEVICE void store_tile(const tile_copy& copy, unsigned char* first, const tile_size& size) {
  const tile_runs runs(copy, first, size);
  const auto threads = static_cast<int>(blockDim.x);
  const unsigned char* const shared = dynamic_shared();

  // Store the vectors that lie wholly in a run.
  for_each_own_run(copy, runs, [&](const tile_runs::run& run, int into, int step) {
    if (into < 0) into += step;
    unsigned char* to = first + run.global + into;
    WARPFOLD_ROLLED
    for (; into + 16 <= runs.bytes; into += step, to += step)
      *reinterpret_cast<uint4*>(to) = *reinterpret_cast<const uint4*>(shared + (run.shared + into));
  });
  if (copy.is_aligned && runs.bytes % 16 == 0) return;

  // Store each run's head in pieces of rising size, as far as a vector's edge, and then its tail in pieces of
  // falling size.
  WARPFOLD_ROLLED
  for (int number = static_cast<int>(threadIdx.x); number < copy.runs; number += threads) {
    const tile_runs::run run = runs[number];
    if (!run.exists) continue;
    int done = 0;
    const auto store = [&]<class Word>(Word /*piece*/, bool is_wanted) {
      if (!is_wanted || done + int{sizeof(Word)} > runs.bytes) return;
      *reinterpret_cast<Word*>(first + run.global + done) = *dynamic_shared<Word>(run.shared + done);
      done += sizeof(Word);
    };
    store(std::uint8_t{}, (run.shared & 1) != 0);
    store(std::uint16_t{}, ((run.shared + done) & 2) != 0);
    store(std::uint32_t{}, ((run.shared + done) & 4) != 0);
    store(std::uint64_t{}, ((run.shared + done) & 8) != 0);
    done += (runs.bytes - done) & -16;
    store(std::uint64_t{}, true);
    store(std::uint32_t{}, true);
    store(std::uint16_t{}, true);
    store(std::uint8_t{}, true);
  }
}

}  // namespace warpfold::detail
