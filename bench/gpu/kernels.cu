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

__device__ int draw_bin(double uniform, const random_bins& bins) {
  if (bins.spread == bin_spread::all_equal) return bins.count / 2;
  const double place =
      bins.spread == bin_spread::zipf ? pow(bins.count + 1.0, uniform) - 1 : uniform * bins.count;
  return min(static_cast<int>(place), bins.count - 1);
}

template <class T>
__global__ void bin_kernel(T* data, random_bins bins) {
  const unsigned index = blockIdx.x * threads + threadIdx.x;
  const std::uint64_t bits = scramble(index);
  const int bin = draw_bin(static_cast<double>(bits >> 11) * 0x1p-53, bins);
  if constexpr (std::is_integral_v<T>) {
    data[index] = static_cast<T>(bin);
  } else {
    const float fraction = 0.25F + static_cast<float>(bits & 0x7ff) * 0x1p-12F;
    data[index] = bins.edges[bin] + fraction * (bins.edges[bin + 1] - bins.edges[bin]);
  }
  // One lane counts for all those of its warp that drew the same bin.
  const unsigned alike = __match_any_sync(~0U, bin);
  if (alike >> (threadIdx.x % warpSize) == 1) atomicAdd(bins.drawn + bin, __popc(alike));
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

void fill_bins(void* data, warpfold::dtype type, int count, const random_bins& bins, cudaStream_t stream) {
  warpfold::visit_dtype(type, [&]<class T>(std::type_identity<T>) {
    if constexpr (std::is_integral_v<T> || std::is_same_v<T, float>)
      bin_kernel<<<count / threads, threads, 0, stream>>>(static_cast<T*>(data), bins);
  });
}

void plain_read(int variant, const void* data, std::int64_t bytes, void* sink, cudaStream_t stream) {
  constexpr decltype(&read<4, 1>) variants[read_variants] = {read<4, 1>, read<8, 1>, read<8, 8>};
  variants[variant](data, bytes, sink, stream);
}

}  // namespace bench
