// device:: reductions with a caller's own types. The operator hashes the tree, so any wrong order, index or
// count shows.
#include "support.cuh"

namespace kernel_test {
namespace {

namespace wf = warpfold;

constexpr indexed_fingerprint op;

template <class T>
struct DeviceReduce : OnGpu {
  static constexpr std::int64_t most = 1'100'000;

  static word expected(const T* first, std::int64_t count, std::int64_t stride = 1) {
    std::vector<word> leaves;
    leaves.reserve(count);
    for (std::int64_t i = 0; i < count; ++i) leaves.push_back(op.lift(hash_bytes{}(first[i * stride]), i));
    return op.finish(tree(op, leaves), count);
  }
};

// One that is packed several to a load, one that no load fits, and one that is wider than a load.
using Elements = testing::Types<blob<2, 1>, blob<12, 4>, blob<48, 16>>;
TYPED_TEST_SUITE(DeviceReduce, Elements);

TYPED_TEST(DeviceReduce, FlatAtEveryTileEdgeAndByteOffset) {
  const auto bytes = random_bytes<unsigned char>(this->most * sizeof(TypeParam));
  const device_array<unsigned char> in(bytes);
  const device_array<word> out(1);
  std::size_t skew = 0;
  for (std::int64_t edge = 1; edge <= 1 << 20; edge *= 2) {
    for (const std::int64_t count : {edge - 1, edge, edge + 1}) {
      skew = (skew + alignof(TypeParam)) % 32;
      wf::device::reduce(reinterpret_cast<const TypeParam*>(in.data() + skew), count, out.data(), op, nullptr,
                         hash_bytes{});
      ASSERT_EQ(out.to_host()[0],
                this->expected(reinterpret_cast<const TypeParam*>(bytes.data() + skew), count))
          << count << " values at byte " << skew;
    }
  }
}

TYPED_TEST(DeviceReduce, RowsAndColumns) {
  const auto values = random_bytes<TypeParam>(this->most);
  const device_array<TypeParam> in(values);
  for (const std::int64_t rows : {0, 1, 2, 9, 63, 64, 300, 5001, 70'001}) {
    for (const std::int64_t columns : {0, 1, 3, 8, 33, 64, 129, 1000, 2049, 70'001}) {
      if (rows * columns > 700'000) continue;
      const device_array<word> out(rows + columns);
      wf::device::reduce_rows(in.data() + 1, rows, columns, out.data(), op, nullptr, hash_bytes{});
      wf::device::reduce_columns(in.data() + 1, rows, columns, out.data() + rows, op, nullptr, hash_bytes{});
      std::vector<word> expected;
      expected.reserve(rows + columns);
      for (std::int64_t i = 0; i < rows; ++i)
        expected.push_back(this->expected(&values[1 + i * columns], columns));
      for (std::int64_t i = 0; i < columns; ++i)
        expected.push_back(this->expected(&values[1 + i], rows, columns));
      ASSERT_TRUE(out.to_host() == expected) << rows << " x " << columns;
    }
  }
}

TYPED_TEST(DeviceReduce, Segments) {
  const auto values = random_bytes<TypeParam>(this->most);
  const device_array<TypeParam> in(values);
  for (const int longest_shift : {2, 6, 11, 19}) {
    const std::vector<std::int32_t> offsets = random_offsets(this->most / 2, longest_shift);
    std::vector<word> expected;
    for (std::size_t i = 1; i < offsets.size(); ++i)
      expected.push_back(this->expected(&values[offsets[i - 1]], offsets[i] - offsets[i - 1]));
    const device_array<std::int32_t> cuts(offsets);
    const device_array<word> out(expected.size());
    wf::device::reduce_segments(in.data(), offsets.back(), cuts.data(), std::ssize(expected), out.data(), op,
                                nullptr, hash_bytes{});
    ASSERT_TRUE(out.to_host() == expected) << "lengths under 2^" << longest_shift;
  }
}

// A state of 128 bytes, which counts the bytes of each of 32 kinds.
struct byte_census {
  struct state {
    std::uint32_t counts[32];
  };

  __device__ state identity() const { return {}; }
  __device__ state combine(state left, const state& right) const {
    for (int kind = 0; kind < 32; ++kind) left.counts[kind] += right.counts[kind];
    return left;
  }
};

struct to_census {
  __device__ byte_census::state operator()(std::uint8_t byte) const {
    byte_census::state one;
    for (int kind = 0; kind < 32; ++kind) one.counts[kind] = byte % 32 == kind ? 1 : 0;
    return one;
  }
};

using LargeState = OnGpu;

// With so few bytes of input for each byte of state, the segment's subtrees are as large as they get.
TEST_F(LargeState, OneLongSegmentOfBytes) {
  constexpr std::int32_t count = 1 << 30;
  const device_array<std::uint8_t> in(count);
  example::check(cudaMemset(in.data(), 5, count));
  example::check(cudaMemset(in.data(), 7, 12'345));
  const device_array<std::int32_t> offsets(std::vector{0, count});
  const device_array<byte_census::state> out(1);
  wf::device::reduce_segments(in.data(), count, offsets.data(), 1, out.data(), byte_census{}, nullptr,
                              to_census{});
  const byte_census::state total = out.to_host()[0];
  EXPECT_EQ(total.counts[5], count - 12'345);
  EXPECT_EQ(total.counts[7], 12'345);
}

TEST(DeviceReduceArguments, AreRefusedByName) {
  using element = blob<2, 1>;
  const auto message = [](const element* input, std::int64_t count, word* output) -> std::string {
    try {
      wf::device::reduce(input, count, output, op, nullptr, hash_bytes{});
    } catch (const wf::error& failure) {
      return failure.code() == wf::status::invalid_argument ? failure.what() : "another status";
    }
    return "no error";
  };
  word memory[4] = {};
  const auto* const input = reinterpret_cast<const element*>(memory);
  EXPECT_TRUE(message(nullptr, 1, memory).starts_with("input is a null pointer"));
  EXPECT_TRUE(message(input, 1, nullptr).starts_with("output is a null pointer"));
  EXPECT_TRUE(message(input, -1, memory + 3).starts_with("input has the negative extent"));
  EXPECT_TRUE(message(input, INT64_MAX, memory + 3).starts_with("input has a shape whose size overflows"));
  EXPECT_TRUE(message(input, 13, memory + 3).starts_with("output overlaps input"));
}

}  // namespace
}  // namespace kernel_test
