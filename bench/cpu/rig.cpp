#include "cpu/rig.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <new>
#include <numeric>
#include <optional>
#include <random>
#include <thread>

namespace bench::cpu {
namespace {

namespace wf = warpfold;

// In huge pages where the system allows, as NumPy's large arrays are.
std::byte* map_memory(std::int64_t bytes) {
  const auto size = static_cast<std::size_t>(bytes);
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
  madvise(memory, size, MADV_HUGEPAGE);
#endif
  return static_cast<std::byte*>(memory);
}

template <class T>
void fill(T* values) {
  constexpr std::int64_t count = input_bytes / sizeof(T);
  constexpr std::int64_t period = 1000003;  // A prime, so that rows and columns differ.
  std::mt19937 random(1);
  for (std::int64_t i = 0; i < period; ++i) {
    if constexpr (std::integral<T>) {
      values[i] = static_cast<T>(std::uniform_int_distribution(std::is_signed_v<T> ? -100 : 0, 100)(random));
    } else {
      values[i] = static_cast<T>(std::uniform_real_distribution(-1.0, 3.0)(random));
    }
  }
  for (std::int64_t i = period; i < count; i += period)
    std::copy_n(values, std::min(period, count - i), values + i);
}

constexpr std::int64_t block_bytes = 1 << 20;

#if defined(__x86_64__) && defined(__linux__)
[[gnu::target_clones("avx512f", "avx2", "default")]]
#endif
std::uint64_t read_block(const std::byte* block) {
  const auto* words = reinterpret_cast<const std::uint64_t*>(block);
  std::uint64_t sums[32] = {};
  for (std::int64_t i = 0; i < block_bytes / 8; i += 32) {
    for (int lane = 0; lane < 32; ++lane) sums[lane] += words[i + lane];
  }
  return std::accumulate(sums, sums + 32, std::uint64_t{0});
}

// The time that threads take to call `work` on each block. Starting the threads is not timed.
template <class Work>
double seconds_in_parallel(std::int64_t blocks, int threads, const Work& work) {
  std::atomic<int> ready = 1;
  std::atomic<bool> go = false;
  std::atomic<std::int64_t> next = 0;
  std::atomic<std::int64_t> done = 0;
  const auto take_blocks = [&] {
    for (std::int64_t block = next++; block < blocks; block = next++, ++done) work(block);
  };
  std::vector<std::jthread> others;
  others.reserve(threads);
  for (int i = 1; i < threads; ++i) {
    others.emplace_back([&] {
      for (++ready; !go;) std::this_thread::yield();
      take_blocks();
    });
  }
  while (ready < threads) std::this_thread::yield();
  return seconds_of([&] {
    go = true;
    for (take_blocks(); done < blocks;) std::this_thread::yield();
  });
}

}  // namespace

const std::byte* random_values(wf::dtype type) {
  static std::byte* const memory = map_memory(input_bytes);
  static std::optional<wf::dtype> filled_with;
  if (filled_with != type)
    visit_dtype(type, []<class T>(std::type_identity<T>) { fill(reinterpret_cast<T*>(memory)); });
  filled_with = type;
  return memory;
}

std::byte* output_memory() {
  static std::byte* const memory = map_memory(4 * input_bytes);
  return memory;
}

double seconds_to_read(const std::byte* data, std::int64_t bytes, int threads) {
  const std::int64_t blocks = bytes / block_bytes;
  std::atomic<std::uint64_t> sink = 0;
  const double seconds = seconds_in_parallel(
      blocks, threads, [&](std::int64_t block) { sink += read_block(data + block * block_bytes); });
  return seconds * static_cast<double>(bytes) / static_cast<double>(blocks * block_bytes);
}

double seconds_to_copy(std::byte* to, const std::byte* from, std::int64_t bytes, int threads) {
  return seconds_in_parallel(threads, threads, [&](std::int64_t thread) {
    const std::int64_t first = bytes * thread / threads;
    std::memcpy(to + first, from + first, static_cast<std::size_t>(bytes * (thread + 1) / threads - first));
  });
}

std::vector<int> thread_counts() {
  wf::set_thread_count(0);
  const auto all = static_cast<int>(wf::describe(wf::device_id::cpu()).compute_units);
  return all > 1 ? std::vector{1, all} : std::vector{1};
}

}  // namespace bench::cpu
