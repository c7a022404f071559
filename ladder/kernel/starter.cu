// Your own sum. Check and time it with: warpfold ladder --kernel mine.cu
//
// This one is right, and as slow as a sum can be. Make it faster one idea at a time: add up a block's values
// in shared memory first, then give each thread many values, then use the warp's shuffles.

constexpr int block_size = 256;

__global__ void sum(const float* values, long long count, float* total) {
  const long long i = static_cast<long long>(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i < count) atomicAdd(total, values[i]);
}

// The ladder calls this function. Launch any kernels that you like on the default stream, and do not wait.
//   values   `count` floats, at least one, aligned to 16 bytes. Do not change them.
//   total    One float, which is 0 before each call. Leave the sum there.
//   scratch  Room for `count` + 65,536 floats, such as the blocks' totals. It is not cleared.
// All three are in the GPU's memory.
void launch(const float* values, long long count, float* total, [[maybe_unused]] float* scratch) {
  const auto blocks = static_cast<unsigned>((count + block_size - 1) / block_size);
  sum<<<blocks, block_size>>>(values, count, total);
}
