// Copying a tile into shared memory, as plan/staging.hpp laid it out. No operator or element type appears
// here.
#pragma once

#include <cstdint>

#include "warpfold/device/load/gather.cuh"
#include "warpfold/device/load/source.cuh"

namespace warpfold::detail {

// Copies as much of an aligned vector as belongs to the array.
WARPFOLD_DEVICE void copy_within(const operand_array& array, unsigned char* to, const unsigned char* vector) {
  if (vector >= array.begin && vector + 16 <= array.end) return ptx::start_copy<16>(to, vector);
  WARPFOLD_ROLLED
  for (int byte = 0; byte < 16; ++byte) {
    if (vector + byte >= array.begin && vector + byte < array.end) to[byte] = vector[byte];
  }
}

// Starts copying the aligned vectors that cover one run. The threads of the block take them in turn.
WARPFOLD_DEVICE void copy_one_run(const operand_array& array, const unsigned char* first, int destination,
                                  int bytes, int threads) {
  const int skew = misalignment(first);
  const int own = 16 * static_cast<int>(threadIdx.x);
  const int step = 16 * threads;
  const unsigned char* from = first + (own - skew);
  unsigned char* to = dynamic_shared() + (destination + own);
  int left = bytes + skew - own;

  // Only the tiles at the array's two ends need guards.
  if (first - skew < array.begin || first + (bytes + 15) > array.end) {
    WARPFOLD_ROLLED
    for (; left > 0; left -= step, from += step, to += step) copy_within(array, to, from);
    return;
  }
  constexpr int unrolled = 5;
  WARPFOLD_ROLLED
  for (; left > 0; left -= unrolled * step) {
    WARPFOLD_UNROLL
    for (int i = 0; i < unrolled; ++i, from += step, to += step)
      ptx::start_copy<16>(to, from, left > i * step);
  }
}

// Starts copying runs from `first` on to `destination`, of `run_bytes` each and `total_bytes` in all. A
// thread copies the same vector of each run that it visits, so a copy costs only a few additions. Guarded
// copies stay within the array.
template <bool Guarded>
WARPFOLD_DEVICE void copy_vectors(const staging& plan, const operand_array& array, const unsigned char* first,
                                  int destination, int run_bytes, int total_bytes) {
  const auto [run, rank] = plan.threads_per_run.divide(static_cast<int>(threadIdx.x));
  if (run >= plan.runs_at_once) return;
  const int pass_bytes = plan.runs_at_once * run_bytes;
  const std::int64_t from_step = plan.runs_at_once * plan.runs.global_pitch;
  const int to_step = plan.runs_at_once * plan.runs.shared_pitch;
  WARPFOLD_ROLLED
  for (int into = 16 * rank; into < run_bytes + plan.slack; into += 16 * plan.threads_per_run.value()) {
    auto from = reinterpret_cast<std::uintptr_t>(first + run * plan.runs.global_pitch + into);
    int to = destination + run * plan.runs.shared_pitch + into;
    int left = total_bytes + (into == 0 ? 0 : plan.slack) - into - run * run_bytes;
    const auto copy_next = [&] {
      const auto* const vector =
          reinterpret_cast<const unsigned char*>(from / 16 * 16);  // NOLINT(performance-no-int-to-ptr)
      if constexpr (Guarded) {
        copy_within(array, dynamic_shared() + (to & -16), vector);
      } else {
        ptx::start_copy<16>(dynamic_shared() + (to & -16), vector);
      }
      from += from_step;
      to += to_step;
    };
    constexpr int unrolled = Guarded ? 1 : 8;
    WARPFOLD_ROLLED
    for (; left > (unrolled - 1) * pass_bytes; left -= unrolled * pass_bytes) {
      WARPFOLD_UNROLL
      for (int i = 0; i < unrolled; ++i) copy_next();
    }
    WARPFOLD_ROLLED
    for (; unrolled > 1 && left > 0; left -= pass_bytes) copy_next();
  }
}

WARPFOLD_DEVICE void copy_runs(const staging& plan, const operand_array& array, const unsigned char* first,
                               const tile_extents& tile) {
  int run_bytes = plan.run_bytes(tile);
  int total_bytes = run_bytes;
  std::int64_t reach = total_bytes;  // From the first run's start to the last one's, or beyond.
  if (plan.method == copy_method::runs) {
    total_bytes *= plan.runs.count(tile);
    reach = (plan.runs.count(tile) - 1) * plan.runs.global_pitch;
  } else {
    run_bytes = static_cast<int>(plan.runs.global_pitch);
  }
  int destination = plan.offset + misalignment(first);
  WARPFOLD_ROLLED
  for (int groups = plan.groups.count(tile); groups > 0; --groups) {
    // Only the tiles at the array's two ends need guards.
    if (first + lesser<std::int64_t>(reach, 0) - plan.slack >= array.begin &&
        first + greater<std::int64_t>(reach, 0) + (run_bytes + run_padding) <= array.end) {
      copy_vectors<false>(plan, array, first, destination, run_bytes, total_bytes);
    } else {
      copy_vectors<true>(plan, array, first, destination, run_bytes, total_bytes);
    }
    first += plan.groups.global_pitch;
    destination += plan.groups.shared_pitch;
  }
}

// The ways of copying that a kernel is compiled with. A kernel whose plans have neither several runs nor a
// map of the positions is spared the code for those.
enum class compiled_copies { all, one_run_or_indexer };

// Starts bringing a tile into shared memory, and returns where each operand's first element will be. Every
// thread of the block must call. The data is there after ptx::finish_copies and a barrier.
template <compiled_copies Copies, class Source>
WARPFOLD_DEVICE per_operand<int> start_staging(const Source& from, const per_operand<staging>& plans,
                                               const indexer& index, const placed_tile& tile, int threads) {
  const auto first_output = [&](operand which) {
    return from.arrays[which].address(component(tile.origin, which));
  };
  const auto first_byte = [&](operand which) {
    return first_output(which) + plans[which].position_stride * tile.first_position;
  };
  from.for_each_operand([&](operand which) {
    if (tile.extents.positions == 0) return;
    const operand_array& array = from.arrays[which];
    const staging& plan = plans[which];
    if (plan.method == copy_method::one_run) {
      copy_one_run(array, first_byte(which), plan.offset, plan.run_bytes(tile.extents), threads);
    } else if (Copies == compiled_copies::all && !plan.is_gathered()) {
      copy_runs(plan, array, first_byte(which), tile.extents);
    } else if (Copies == compiled_copies::all && plan.has_position_map) {
      gather_by_map(plan, array, tile.extents, first_output(which), static_cast<int>(tile.first_position));
    } else {
      gather_by_indexer(plan, array.element_bytes, which, index, tile.extents, first_output(which),
                        tile.first_position);
    }
  });
  per_operand<int> starts;
  WARPFOLD_UNROLL
  for (int i = 0; i < read_operands; ++i) {
    const auto which = static_cast<operand>(i);
    starts[which] = plans[which].offset + (plans[which].is_gathered() ? 0 : misalignment(first_byte(which)));
    if (Source::may_read(which)) starts[which] = ptx::keep(starts[which]);
  }
  return starts;
}

}  // namespace warpfold::detail
