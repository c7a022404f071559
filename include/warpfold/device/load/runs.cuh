// Reading runs of elements into registers, from global or shared memory.
//
// A Run says where elements lie: `at(j, k)` is the address of element j of run k. If it is `packed`, the
// elements of each run are adjacent, and the run is aligned to its total size or to 16 bytes, whichever is
// less.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "warpfold/core/bits.hpp"
#include "warpfold/device/runtime/ptx.cuh"

namespace warpfold::detail {

WARPFOLD_DEVICE int misalignment(const void* address) {
  return static_cast<int>(reinterpret_cast<std::uintptr_t>(address) % 16);
}

// Uninitialised elements, which stay in registers while every index is a constant.
template <class T, int N>
union items {
  T item[N];
  WARPFOLD_DEVICE items() {}  // NOLINT(modernize-use-equals-default): that would delete it.
};

// N neighbouring elements as they were loaded. Small ones stay several to a register until they are used.
template <class T, int N>
struct raw_vector {
  static constexpr int word_count = ceil_div(N * sizeof(T), sizeof(std::uint32_t));
  std::uint32_t words[word_count];

  [[nodiscard]] WARPFOLD_DEVICE T operator[](int j) const {
    items<T, 1> element;
    if constexpr (sizeof(T) <= 2) {
      using bits = std::conditional_t<sizeof(T) == 1, std::uint8_t, std::uint16_t>;
      const auto own = static_cast<bits>(words[j * sizeof(T) / 4] >> (j * sizeof(T) % 4 * 8));
      memcpy(static_cast<void*>(element.item), &own, sizeof(T));
    } else {
      memcpy(static_cast<void*>(element.item), reinterpret_cast<const unsigned char*>(words) + j * sizeof(T),
             sizeof(T));
    }
    return element.item[0];
  }

  // The element's bits must have been 0.
  WARPFOLD_DEVICE void set(int j, const T& element) {
    if constexpr (sizeof(T) <= 2) {
      using bits = std::conditional_t<sizeof(T) == 1, std::uint8_t, std::uint16_t>;
      words[j * sizeof(T) / 4] |= std::uint32_t{bit_cast<bits>(element)} << (j * sizeof(T) % 4 * 8);
    } else {
      memcpy(&words[j * sizeof(T) / 4], &element, sizeof(T));
    }
  }
};

template <class Index>
struct strided_run {
  const unsigned char* first;
  Index step;  // In bytes, as is the gap from run to run.
  bool packed;
  Index gap = 0;

  [[nodiscard]] WARPFOLD_DEVICE const unsigned char* at(int j, int k = 0) const {
    return first + (j * step + k * gap);
  }
};

// A run in global memory whose step fits in 32 bits, although its length in bytes may not.
struct global_run {
  const unsigned char* first;
  int step;

  [[nodiscard]] WARPFOLD_DEVICE const unsigned char* at(int j) const { return ptx::advance(first, j, step); }
};

// Elements that each have an offset of their own, in bytes.
struct located_run {
  static constexpr bool packed = false;
  const unsigned char* data;
  const std::int64_t* offsets;

  [[nodiscard]] WARPFOLD_DEVICE const unsigned char* at(int j, int /*k*/) const { return data + offsets[j]; }
};

// A run that ends with element `last`. Reading past the end gives that element again.
template <class Run>
struct clamped_run {
  static constexpr bool packed = false;
  Run run;
  int last;

  [[nodiscard]] WARPFOLD_DEVICE const unsigned char* at(int j, int /*k*/) const {
    return run.at(j == 0 ? 0 : lesser(j, last));
  }
};

// Calls `use(k * N + j, element)` for the first N elements of each of Runs runs of T. Packed runs get
// vectorised loads, unless Vectorised is false, which saves code.
template <class T, int N, int Runs, bool Vectorised = true, class Run, class Use>
WARPFOLD_DEVICE void read_runs(const Run& run, const Use& use) {
  if constexpr (Vectorised && (N * sizeof(T) == 8 || N * sizeof(T) % 16 == 0) && N > 1 &&
                16 % sizeof(T) == 0) {
    if (run.packed) {
      using vector = std::conditional_t<N * sizeof(T) == 8, uint2, uint4>;
      WARPFOLD_UNROLL
      for (int k = 0; k < Runs; ++k) {
        raw_vector<T, N> raw;
        WARPFOLD_UNROLL
        for (unsigned i = 0; i < sizeof(raw) / sizeof(vector); ++i) {
          const vector loaded = reinterpret_cast<const vector*>(run.at(0, k))[i];
          memcpy(&raw.words[4 * i], &loaded, sizeof(vector));
        }
        WARPFOLD_UNROLL
        for (int j = 0; j < N; ++j) use(k * N + j, raw[j]);
      }
      return;
    }
  }
  WARPFOLD_UNROLL
  for (int i = 0; i < Runs * N; ++i) use(i, *reinterpret_cast<const T*>(run.at(i % N, i / N)));
}

// Each byte of a word that is not 0 becomes 1.
WARPFOLD_DEVICE std::uint32_t bytes_as_flags(std::uint32_t bytes) {
  return ((((bytes & 0x7f7f7f7f) + 0x7f7f7f7f) | bytes) >> 7) & 0x01010101;
}

// Reads runs of bools, and returns a bit for each.
template <int N, int Runs, class Run>
WARPFOLD_DEVICE std::uint32_t read_flags(const Run& run) {
  std::uint32_t flags = 0;
  if constexpr (N % 4 == 0 && Runs == 1) {
    if (run.packed) {
      // The multiplication gathers the low bits of the four bytes at the top of the word.
      read_runs<std::uint32_t, N / 4, 1>(strided_run<int>{run.at(0, 0), 4, true},
                                         [&](int j, std::uint32_t bytes) {
                                           flags |= (bytes_as_flags(bytes) * 0x10204080) >> 28 << (4 * j);
                                         });
      return flags;
    }
  }
  read_runs<std::uint8_t, N, Runs, false>(run,
                                          [&](int j, std::uint32_t byte) { flags += lesser(byte, 1U) << j; });
  return flags;
}

// Starts bringing the aligned 16-byte vectors between two addresses into L2. A range that is larger than any
// tile comes from bad offsets, and is ignored.
WARPFOLD_DEVICE void prefetch_within(const void* begin, const void* end) {
  const std::uintptr_t first = (reinterpret_cast<std::uintptr_t>(begin) + 15) & -std::uintptr_t{16};
  const auto bytes = static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(end) - first) & -16;
  if (bytes > 0 && bytes <= 64 << 10) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): nothing is read through it.
    ptx::prefetch(reinterpret_cast<const void*>(first), static_cast<int>(bytes));
  }
}

}  // namespace warpfold::detail
