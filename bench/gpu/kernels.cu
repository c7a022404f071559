#include "gpu/kernels.hpp"

namespace bench {
namespace {

constexpr int threads = 256;

// SplitMix64's output function.
__device__ std::uint64_t scramble(std::uint64_t x) {
  x = (x + 1) * 0x9e3779b97f4a7c15;
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

__device__ double draw(std::uint64_t bits, const distribution& floats) {
  const double uniform = static_cast<double>(bits >> 11) * 0x1p-52 - 1;
  if (static_cast<double>(bits & 0x7ff) < floats.nan_share * 0x800) return nan("");
  if (floats.normal) return normcdfinv((uniform + 1) / 2 + 0x1p-54);
  if (floats.exponents == 0) return uniform;
  const int exponent = static_cast<int>(scramble(bits) % (2 * floats.exponents + 1)) - floats.exponents;
  return ldexp(uniform + copysign(1.0, uniform), exponent);
}

template <class T>
__global__ void fill_kernel(T* data, std::int64_t count, distribution floats) {
  const std::int64_t index = std::int64_t{blockIdx.x} * threads + threadIdx.x;
  if (index >= count) return;
  const std::uint64_t bits = scramble(index);
  if constexpr (std::is_same_v<T, bool>) {
    data[index] = (bits & 1) != 0;
  } else if constexpr (std::is_integral_v<T>) {
    data[index] = static_cast<T>(bits);
  } else {
    data[index] = static_cast<T>(draw(bits, floats));
  }
}

__global__ void mask_kernel(bool* mask, std::int64_t count, int percent) {
  const std::int64_t index = std::int64_t{blockIdx.x} * threads + threadIdx.x;
  if (index < count) mask[index] = static_cast<int>(scramble(~index) % 100) < percent;
}

template <int Loads, int Rounds>
__global__ void __launch_bounds__(threads) read_kernel(const uint4* __restrict__ data, unsigned* sink) {
  data += std::int64_t{blockIdx.x} * threads * Loads * Rounds + threadIdx.x;
  unsigned seen = 0;
#pragma unroll 1
  for (int round = 0; round < Rounds; ++round, data += threads * Loads) {
    uint4 loaded[Loads];
#pragma unroll
    for (int i = 0; i < Loads; ++i) loaded[i] = __ldg(data + i * threads);
#pragma unroll
    for (const uint4& each : loaded) seen ^= each.x ^ each.y ^ each.z ^ each.w;
  }
  if (seen == 0x12345678) *sink = seen;  // Rare, but the compiler cannot know.
}

template <int Loads, int Rounds>
void read(const void* data, std::int64_t bytes, void* sink, cudaStream_t stream) {
  const auto blocks = static_cast<unsigned>(bytes / (sizeof(uint4) * threads * Loads * Rounds));
  read_kernel<Loads, Rounds>
      <<<blocks, threads, 0, stream>>>(static_cast<const uint4*>(data), static_cast<unsigned*>(sink));
}

}  // namespace

void fill_random(void* data, warpfold::dtype type, std::int64_t count, const distribution& floats,
                 cudaStream_t stream) {
  warpfold::visit_dtype(type, [&]<class T>(std::type_identity<T>) {
    fill_kernel<<<static_cast<unsigned>((count + threads - 1) / threads), threads, 0, stream>>>(
        static_cast<T*>(data), count, floats);
  });
}

void fill_mask(bool* mask, std::int64_t count, int percent, cudaStream_t stream) {
  mask_kernel<<<static_cast<unsigned>((count + threads - 1) / threads), threads, 0, stream>>>(mask, count,
                                                                                              percent);
}

void plain_read(int variant, const void* data, std::int64_t bytes, void* sink, cudaStream_t stream) {
  constexpr decltype(&read<4, 1>) variants[read_variants] = {read<4, 1>, read<8, 1>, read<8, 8>};
  variants[variant](data, bytes, sink, stream);
}

}  // namespace bench
