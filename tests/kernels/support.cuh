// Operators that show any departure from the tree, and the tree itself.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <random>
#include <vector>
#include <warpfold/warpfold.cuh>

#include "examples/support.cuh"

namespace kernel_test {

using example::device_array;
using word = std::uint64_t;

struct OnGpu : testing::Test {
  void SetUp() override {
    if (!example::has_gpu()) GTEST_SKIP() << "there is no GPU";
  }
};

// Neither commutative nor associative: its result is a hash of the shape of the tree and of every leaf.
struct fingerprint {
  __host__ __device__ std::uint64_t identity() const { return 0xe3b0c44298fc1c14; }
  __host__ __device__ std::uint64_t combine(std::uint64_t left, std::uint64_t right) const {
    const std::uint64_t mixed = (left ^ (left >> 29)) * 0x9e3779b97f4a7c15 + right * 0xbf58476d1ce4e5b9;
    return mixed ^ (mixed >> 32);
  }
};

template <int Size, int Alignment>
struct alignas(Alignment) blob {
  unsigned char bytes[Size];
  bool operator==(const blob&) const = default;
};

struct hash_bytes {
  template <class T>
  __host__ __device__ word operator()(const T& value) const {
    word hash = 0;
    for (const unsigned char byte : value.bytes) hash = hash * 257 + byte;
    return hash;
  }
};

struct indexed_fingerprint : fingerprint {
  __host__ __device__ word lift(word value, std::int64_t index) const { return combine(value, index); }
  __host__ __device__ word finish(word state, std::int64_t count) const { return combine(state, count); }
};

template <class Op, class State>
State tree(const Op& op, std::vector<State> level) {
  if (level.empty()) return op.identity();
  while (level.size() > 1) {
    std::vector<State> next;
    for (std::size_t i = 0; i < level.size(); i += 2) {
      next.push_back(i + 1 < level.size() ? op.combine(level[i], level[i + 1]) : level[i]);
    }
    level = next;
  }
  return level[0];
}

template <class T>
std::vector<T> random_bytes(std::size_t count) {
  std::mt19937_64 random(count);
  std::vector<T> values(count);
  auto* const bytes = reinterpret_cast<unsigned char*>(values.data());
  for (std::size_t i = 0; i < count * sizeof(T); ++i) bytes[i] = static_cast<unsigned char>(random());
  return values;
}

// Segments of every order of length under 2^longest_shift, until they pass `count` values.
inline std::vector<std::int32_t> random_offsets(std::int64_t count, int longest_shift) {
  std::mt19937 random(longest_shift);
  std::vector<std::int32_t> offsets = {0};
  while (offsets.back() < count) {
    const unsigned limit = 2U << (random() % longest_shift);
    offsets.push_back(offsets.back() + static_cast<std::int32_t>(random() % limit));
  }
  return offsets;
}

}  // namespace kernel_test
