// Merging and rounding an exact accumulator in device memory.
#include "cuda/kernel_tables.hpp"
#include "warpfold/device/runtime/launch.cuh"
#include "warpfold/exact/round.hpp"

namespace warpfold::detail::gpu {
namespace {

// The kernels have a thread for each word.
constexpr grid_shape one_block = {1, round_up(exact::most_words, 32)};

__global__ void exact_merge_kernel(std::int64_t* words, const std::int64_t* other, int count) {
  const auto word = static_cast<int>(threadIdx.x);
  ptx::follow_previous_kernel();
  std::int64_t merged = 0;
  if (word == exact::word::states) {
    merged = exact::merged_states(words, other);
  } else if (word < count) {
    merged = add(words[word], other[word]);
  }
  __syncthreads();
  if (word < count) words[word] = merged;
}

__global__ void exact_round_kernel(const std::int64_t* words, exact::format format, exact::request wanted,
                                   void* output) {
  __shared__ std::int64_t staged[exact::most_words];
  const auto word = static_cast<int>(threadIdx.x);
  ptx::follow_previous_kernel();
  if (word < format.words()) staged[word] = words[word];
  __syncthreads();
  if (word == 0) exact::store_bits(wanted.type, output, 0, exact::round_words(staged, format, wanted));
}

}  // namespace

void launch_exact_merge(std::int64_t* words, const std::int64_t* other, int count, cudaStream_t stream) {
  launch<exact_merge_kernel>(one_block, stream, words, other, count);
}

void launch_exact_round(const std::int64_t* words, const exact::format& format, const exact::request& wanted,
                        void* output, cudaStream_t stream) {
  launch<exact_round_kernel>(one_block, stream, words, format, wanted, output);
}

}  // namespace warpfold::detail::gpu
