// Scans and select of warpfold.cuh. The operator hashes the tree, so any wrong order, index or count shows.
#include <algorithm>
#include <iterator>

#include "support.cuh"

namespace kernel_test {
namespace {

namespace wf = warpfold;
using Scans = OnGpu;

// The tree over each prefix: the subtrees so far, largest first, are combined from the right.
std::vector<word> prefixes_of(const std::vector<word>& leaves, bool exclusive) {
  const fingerprint op;
  std::vector<word> subtrees;
  std::vector<word> results(exclusive ? 1 : 0, op.identity());
  for (std::size_t i = 0; i < leaves.size(); ++i) {
    word total = leaves[i];
    for (std::size_t bits = i; bits % 2 == 1; bits /= 2, subtrees.pop_back())
      total = op.combine(subtrees.back(), total);
    subtrees.push_back(total);
    for (auto left = subtrees.rbegin() + 1; left != subtrees.rend(); ++left) total = op.combine(*left, total);
    results.push_back(total);
  }
  results.resize(leaves.size());
  return results;
}

TEST(ScanReference, IsTheTreeOverEachPrefix) {
  const auto leaves = random_bytes<word>(300);
  const std::vector<word> results = prefixes_of(leaves, false);
  for (int i = 0; i < 300; ++i)
    ASSERT_EQ(results[i], tree(fingerprint{}, std::vector(leaves.begin(), leaves.begin() + i + 1)));
}

// Width 0 stands for the block.
template <int Width, int Items>
__global__ void scan_items(const word* in, word* inclusive, word* exclusive) {
  const unsigned first = (threadIdx.y * blockDim.x + threadIdx.x) * Items;
  word a[Items];
  word b[Items];
  for (int i = 0; i < Items; ++i) a[i] = b[i] = in[first + i];
  if constexpr (Width == 0 && Items == 1) {
    a[0] = wf::block::inclusive_scan(a[0], fingerprint{});
    b[0] = wf::block::exclusive_scan(b[0], fingerprint{});
  } else if constexpr (Width == 0) {
    wf::block::inclusive_scan(a, fingerprint{});
    wf::block::exclusive_scan(b, fingerprint{});
  } else if constexpr (Items == 1) {
    a[0] = wf::warp::inclusive_scan<Width>(a[0], fingerprint{});
    b[0] = wf::warp::exclusive_scan<Width>(b[0], fingerprint{});
  } else {
    wf::warp::inclusive_scan<Width>(a, fingerprint{});
    wf::warp::exclusive_scan<Width>(b, fingerprint{});
  }
  for (int i = 0; i < Items; ++i) {
    inclusive[first + i] = a[i];
    exclusive[first + i] = b[i];
  }
}

template <int Width, int Items>
void check_collective(dim3 block) {
  const auto count = static_cast<int>(block.x * block.y * Items);
  const int group = Width == 0 ? count : Width * Items;
  const auto values = random_bytes<word>(count);
  const device_array<word> in(values);
  const device_array<word> out(2 * values.size());
  scan_items<Width, Items><<<1, block>>>(in.data(), out.data(), out.data() + count);
  std::vector<word> expected;
  for (const bool exclusive : {false, true}) {
    for (auto first = values.begin(); first != values.end(); first += group) {
      std::ranges::copy(prefixes_of({first, first + group}, exclusive), std::back_inserter(expected));
    }
  }
  EXPECT_TRUE(out.to_host() == expected)
      << "width " << Width << ", " << Items << " items, " << count << " in all";
}

TEST_F(Scans, WarpsAndBlocksFollowTheTree) {
  check_collective<1, 2>(64);
  check_collective<8, 4>(64);
  check_collective<32, 1>(64);
  for (const dim3 block :
       {dim3(1), dim3(31), dim3(33), dim3(64), dim3(225), dim3(1000), dim3(1024), dim3(13, 9)}) {
    check_collective<0, 1>(block);
    check_collective<0, 4>(block);
  }
}

struct line {
  std::int64_t first;
  std::int64_t count;
  std::int64_t stride;
};

// Checks `call(input, output, mode)` in every mode, on `count` values that make up the given lines.
template <class T, class Call>
void check_lines(std::int64_t count, const std::vector<line>& lines, const Call& call) {
  const indexed_fingerprint op;
  const auto values = random_bytes<T>(count);
  const device_array<T> in(values);
  for (const wf::scan_mode mode : {wf::scan_mode{false, false}, {true, false}, {true, true}}) {
    std::vector<word> expected(count);
    for (const line& each : lines) {
      const auto place = [&](std::int64_t i) {
        return each.first + (mode.reverse ? each.count - 1 - i : i) * each.stride;
      };
      std::vector<word> leaves;
      leaves.reserve(each.count);
      for (std::int64_t i = 0; i < each.count; ++i)
        leaves.push_back(op.lift(hash_bytes{}(values[place(i)]), i));
      const std::vector<word> states = prefixes_of(leaves, mode.exclusive);
      for (std::int64_t i = 0; i < each.count; ++i)
        expected[place(i)] = op.finish(states[i], mode.exclusive ? i : i + 1);
    }
    const device_array<word> out(count);
    call(in.data(), out.data(), mode);
    ASSERT_TRUE(out.to_host() == expected) << count << " values in " << lines.size() << " lines, exclusive "
                                           << mode.exclusive << ", reverse " << mode.reverse;
  }
}

template <class T>
struct DeviceScan : OnGpu {};
using Elements = testing::Types<blob<2, 1>, blob<12, 4>>;
TYPED_TEST_SUITE(DeviceScan, Elements);

TYPED_TEST(DeviceScan, Flat) {
  for (const std::int64_t count : {0, 1, 17, 4095, 4096, 4097, 131'072, 140'001, 4'200'001}) {
    check_lines<TypeParam>(count, {{0, count, 1}}, [&](const TypeParam* in, word* out, wf::scan_mode mode) {
      wf::device::scan(in, count, out, indexed_fingerprint{}, mode, nullptr, hash_bytes{});
    });
  }
}

TYPED_TEST(DeviceScan, RowsAndColumns) {
  for (const std::int64_t rows : {1, 5, 300, 20'000}) {
    for (const std::int64_t columns : {1, 3, 31, 100, 8192, 20'001}) {
      if (rows * columns > 700'000) continue;
      std::vector<line> across(rows);
      std::vector<line> down(columns);
      for (std::int64_t i = 0; i < rows; ++i) across[i] = {i * columns, columns, 1};
      for (std::int64_t i = 0; i < columns; ++i) down[i] = {i, rows, columns};
      check_lines<TypeParam>(rows * columns, across, [&](const TypeParam* in, word* out, wf::scan_mode mode) {
        wf::device::scan_rows(in, rows, columns, out, indexed_fingerprint{}, mode, nullptr, hash_bytes{});
      });
      check_lines<TypeParam>(rows * columns, down, [&](const TypeParam* in, word* out, wf::scan_mode mode) {
        wf::device::scan_columns(in, rows, columns, out, indexed_fingerprint{}, mode, nullptr, hash_bytes{});
      });
    }
  }
}

TYPED_TEST(DeviceScan, Segments) {
  for (const int longest_shift : {2, 7, 17}) {
    const std::vector<std::int32_t> offsets = random_offsets(300'000, longest_shift);
    std::vector<line> segments;
    for (std::size_t i = 1; i < offsets.size(); ++i)
      segments.push_back({offsets[i - 1], offsets[i] - offsets[i - 1], 1});
    const device_array<std::int32_t> cuts(offsets);
    check_lines<TypeParam>(offsets.back(), segments, [&](const TypeParam* in, word* out, wf::scan_mode mode) {
      wf::device::scan_segments(in, offsets.back(), cuts.data(), std::ssize(segments), out,
                                indexed_fingerprint{}, mode, nullptr, hash_bytes{});
    });
  }
}

struct starts_low {
  __host__ __device__ bool operator()(const blob<12, 4>& value) const { return value.bytes[0] < 100; }
};

TEST_F(Scans, SelectKeepsTheOrderAndItsCapacity) {
  using element = blob<12, 4>;
  for (const std::int64_t count : {0, 1, 2047, 2048, 2049, 300'001}) {
    const auto values = random_bytes<element>(count);
    std::vector<element> kept;
    std::ranges::copy_if(values, std::back_inserter(kept), starts_low{});
    const device_array<element> in(values);
    const device_array<std::int64_t> selected(1);
    for (const std::int64_t capacity : {count, std::ssize(kept) / 2}) {
      std::vector<element> expected(count);
      const device_array<element> out(expected);
      wf::device::select(in.data(), count, out.data(), capacity, selected.data(), starts_low{});
      std::copy_n(kept.begin(), std::min(capacity, std::ssize(kept)), expected.begin());
      EXPECT_EQ(selected.to_host()[0], std::ssize(kept));
      EXPECT_TRUE(out.to_host() == expected) << count << " values into " << capacity;
    }
  }
}

}  // namespace
}  // namespace kernel_test
