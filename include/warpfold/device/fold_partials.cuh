// The second step of a reduction whose outputs were each split among several blocks.
#pragma once

#include <cstdint>

#include "warpfold/block/fold_columns.cuh"
#include "warpfold/block/threads.cuh"
#include "warpfold/device/launch.cuh"
#include "warpfold/device/operands.hpp"
#include "warpfold/device/scratch.hpp"

namespace warpfold::detail {

inline constexpr int partial_share = 16;  // States that a thread folds.

template <class State>
inline constexpr int partial_threads = clamp<int>(floor_power((32 << 10) / sizeof(State)), 32, 512);

// A block folds `width` neighbouring outputs, over as many parts as its threads cover. With `folded` its
// totals are the parts of another round; without, they are final.
template <class Op, class Writer>
__global__ void __launch_bounds__(partial_threads<state_of<Op>>)
    fold_partials_kernel(const __grid_constant__ Op op, const __grid_constant__ Writer write,
                         const __grid_constant__ indexer index, const state_of<Op>* partials,
                         std::int64_t parts, divider<int> width, divider<int> output_blocks,
                         state_of<Op>* folded) {
  using state = state_of<Op>;
  state* const totals = shared_array<state, partial_threads<state>, Op>();
  const int height = partial_threads<state> / width.value();
  const division<int> block = output_blocks.divide(static_cast<int>(blockIdx.x));
  const division<int> thread = width.divide(static_cast<int>(threadIdx.x));
  const std::int64_t first_output = std::int64_t{block.remainder} * width.value();
  const std::int64_t first_part = std::int64_t{block.quotient} * height * partial_share;
  const auto count = static_cast<int>(lesser<std::int64_t>(parts - first_part, height * partial_share));
  ptx::follow_previous_kernel();

  const int begin = thread.quotient * partial_share;
  const std::int64_t output = lesser(first_output + thread.remainder, index.outputs() - 1);
  totals[threadIdx.x] = fold_few<4, 2 * partial_share>(
      op, clamp(count - begin, 0, +partial_share),
      [&](int part) { return partials[(first_part + begin + part) * index.outputs() + output]; });
  fold_columns(op, totals, ceil_div(count, +partial_share), width, [&](int column, const state& total) {
    if (first_output + column >= index.outputs()) return;
    if (folded != nullptr) {
      folded[block.quotient * index.outputs() + output] = total;
    } else {
      write(op, total, index.length(), index.output(output));
    }
  });
}

// Scratch for `parts` states of every output, at [part * outputs + output], and the launches that fold them.
template <class Op>
class partial_results {
  using state = state_of<Op>;
  static constexpr std::int64_t threads = partial_threads<state>;

 public:
  // With no parts it holds nothing and does nothing.
  partial_results(std::int64_t outputs, std::int64_t parts, cudaStream_t stream)
      : outputs_(outputs),
        parts_(parts),
        stream_(stream),
        memory_(stream, 0, bytes_needed()),
        partials_(memory_.take<state>(outputs * parts)) {}

  [[nodiscard]] state* data() const { return partials_; }

  template <class Writer>
  void fold(const Op& op, const Writer& write, const indexer& index) {
    const state* partials = partials_;
    for (std::int64_t parts = parts_; parts > 0; parts = parts_after(parts)) {
      const std::int64_t width = width_for(parts);
      const std::int64_t output_blocks = ceil_div(outputs_, width);
      state* const folded = memory_.take<state>(outputs_ * parts_after(parts));
      launch<fold_partials_kernel<Op, Writer>>(
          {output_blocks * greater<std::int64_t>(parts_after(parts), 1), threads}, stream_, op, write, index,
          partials, parts, divider<int>(static_cast<int>(width)),
          divider<int>(static_cast<int>(output_blocks)), folded);
      partials = folded;
    }
  }

 private:
  // As many outputs side by side as leave threads enough to finish in one round, but whole sectors of them.
  [[nodiscard]] std::int64_t width_for(std::int64_t parts) const {
    const std::int64_t height = ceil_power(ceil_div<std::int64_t>(parts, partial_share));
    return greater(threads / height, lesser<std::int64_t>(floor_power(outputs_), 4));
  }

  // 0 once a round is the last.
  [[nodiscard]] std::int64_t parts_after(std::int64_t parts) const {
    const std::int64_t after = ceil_div(parts, threads / width_for(parts) * partial_share);
    return after > 1 ? after : 0;
  }

  [[nodiscard]] std::int64_t bytes_needed() const {
    std::int64_t bytes = 0;
    for (std::int64_t parts = parts_; parts > 0; parts = parts_after(parts))
      bytes += scratch::bytes_for<state>(outputs_ * parts);
    return bytes;
  }

  std::int64_t outputs_;
  std::int64_t parts_;
  cudaStream_t stream_;
  scratch memory_;
  state* partials_;
};

}  // namespace warpfold::detail
