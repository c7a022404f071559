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

}  // namespace kernel_test
