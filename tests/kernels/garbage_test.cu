// A caller's transform and operator only ever meet real values, and states that were made from them.
//
// The values are subscripts and the states hold one, which the transform and the operator dereference. Shared
// memory, the workspace and the memory around the input are all full of poison, which is far out of range.
#include <algorithm>
#include <cstring>
#include <numeric>
#include <set>
#include <string>

#include "support.cuh"

namespace kernel_test {
namespace {

namespace wf = warpfold;

constexpr int key_count = 1000;
constexpr int poison = 0x7f7f7f7f;

// Finds the first of the values with the greatest key. A state that is wider than 8 bytes takes other paths.
template <int Words>
struct greatest_key {
  struct state {
    int subscript;
    int checks[Words - 1];  // Each is ~subscript, so that zeros are not a state either.
  };

  const int* keys;
  std::int64_t length;
  int* complaints;

  __device__ void expect(bool holds) const {
    if (!holds) atomicAdd(complaints, 1);
  }
  __device__ int key_of(const state& own) const {
    for (const int check : own.checks) expect(check == ~own.subscript);
    return keys[own.subscript];
  }

  __device__ state identity() const { return {poison, {}}; }
  __device__ state lift(int subscript, std::int64_t index) const {
    expect(index >= 0 && index < length);
    state made = {subscript, {}};
    for (int& check : made.checks) check = ~subscript;
    return made;
  }
  __device__ state combine(const state& left, const state& right) const {
    return key_of(right) > key_of(left) ? right : left;
  }
  __device__ int finish(const state& total, std::int64_t count) const {
    expect(count >= 0 && count <= length);
    return count == 0 ? -1 : key_of(total);
  }
};

// It allows any order, which takes other paths again.
struct unordered_greatest_key : greatest_key<2> {
  static constexpr bool exactly_associative = true;
  static constexpr bool commutative = true;
};
static_assert(unordered_greatest_key::exactly_associative && unordered_greatest_key::commutative);

struct look_up {
  const int* table;

  __device__ int operator()(int subscript) const { return table[subscript]; }
};

struct has_even_key {
  const int* keys;

  __device__ bool operator()(int subscript) const { return keys[subscript] % 2 == 0; }
};

__global__ void poison_shared_memory(int words) {
  extern __shared__ volatile int shared[];
  for (int i = static_cast<int>(threadIdx.x); i < words; i += static_cast<int>(blockDim.x))
    shared[i] = poison;
}

std::set<std::string>& kinds_run() {
  static std::set<std::string> kinds;
  return kinds;
}

// Checks that the calls since the last check ran these kinds of kernel, and perhaps others.
void expect_kinds_run(std::initializer_list<const char*> kinds) {
  const std::set<std::string> run = std::exchange(kinds_run(), {});
  for (const char* kind : kinds) EXPECT_TRUE(run.contains(kind)) << kind;
}

struct sequence {
  std::int64_t first;
  std::int64_t count;
  std::int64_t stride;
};

// Subscripts between guards of poison, and the expected results over them.
class poisoned_call {
 public:
  poisoned_call(std::int64_t count, int skew)
      : keys_(random_below(key_count, key_count)),
        table_(random_below(key_count + 1, key_count)),
        values_(random_below(count, key_count)),
        first_(guard + skew),
        device_keys_(keys_),
        device_table_(table_),
        input_(guarded()),
        complaints_(std::vector{0}) {}

  [[nodiscard]] const int* input() const { return input_.data() + first_; }
  [[nodiscard]] const int* keys() const { return device_keys_.data(); }
  [[nodiscard]] look_up transform() const { return {device_table_.data()}; }
  template <class Op>
  [[nodiscard]] Op op(std::int64_t length) const {
    Op made{};
    made.keys = keys();
    made.length = length;
    made.complaints = complaints_.data();
    return made;
  }

  // Returns the `count` results of `call(output, options)`, once it has run among poison.
  template <class Call>
  std::vector<int> run(std::int64_t count, const Call& call) const {
    const device_array<int> output(count);
    wf::call_plan plan{};
    call(output.data(), wf::launch_options{.dry_run = &plan});
    const device_array<char> workspace(std::vector<char>(plan.workspace_bytes + 1, 0x7f));
    fill_shared_memory();
    call(output.data(), wf::launch_options{.workspace = {workspace.data(), plan.workspace_bytes}});
    EXPECT_EQ(complaints_.to_host()[0], 0) << plan.text;
    kinds_run().emplace(plan.text, std::strcspn(plan.text, ","));
    return output.to_host();
  }

  [[nodiscard]] std::vector<int> totals(const std::vector<sequence>& sequences) const {
    std::vector<int> results;
    for (const sequence& each : sequences) {
      int& best = results.emplace_back(-1);
      for (std::int64_t i = 0; i < each.count; ++i)
        best = std::max(best, key_at(each.first + i * each.stride));
    }
    return results;
  }

  [[nodiscard]] std::vector<int> prefixes(const std::vector<sequence>& sequences, bool exclusive) const {
    std::vector<int> results(values_.size());
    for (const sequence& each : sequences) {
      int best = -1;
      for (std::int64_t i = 0, at = each.first; i < each.count; ++i, at += each.stride) {
        const int before = std::exchange(best, std::max(best, key_at(at)));
        results[at] = exclusive ? before : best;
      }
    }
    return results;
  }

  [[nodiscard]] std::vector<int> with_even_keys() const {
    std::vector<int> kept;
    std::ranges::copy_if(values_, std::back_inserter(kept), [&](int value) { return keys_[value] % 2 == 0; });
    return kept;
  }

 private:
  static constexpr int guard = 1 << 14;

  static std::vector<int> random_below(std::int64_t count, int limit) {
    std::mt19937 random(count);
    std::vector<int> values(count);
    for (int& value : values) value = static_cast<int>(random() % limit);
    return values;
  }

  [[nodiscard]] std::vector<int> guarded() const {
    std::vector<int> all(first_ + values_.size() + guard, poison);
    std::ranges::copy(values_, all.begin() + first_);
    return all;
  }

  [[nodiscard]] int key_at(std::int64_t index) const { return keys_[table_[values_[index]]]; }

  // Each block takes all of a multiprocessor's shared memory.
  static void fill_shared_memory() {
    int bytes = 0;
    int multiprocessors = 0;
    example::check(cudaDeviceGetAttribute(&bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0));
    example::check(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
    example::check(
        cudaFuncSetAttribute(poison_shared_memory, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
    poison_shared_memory<<<multiprocessors, 1024, bytes>>>(bytes / 4);
  }

  std::vector<int> keys_;
  std::vector<int> table_;
  std::vector<int> values_;
  int first_;
  device_array<int> device_keys_;
  device_array<int> device_table_;
  device_array<int> input_;
  device_array<int> complaints_;
};

std::vector<sequence> evenly_spaced(std::int64_t sequences, std::int64_t apart, std::int64_t count,
                                    std::int64_t stride) {
  std::vector<sequence> all(sequences);
  for (std::int64_t i = 0; i < sequences; ++i) all[i] = {i * apart, count, stride};
  return all;
}

std::vector<sequence> segments_of(const std::vector<std::int32_t>& offsets) {
  std::vector<sequence> all;
  for (std::size_t i = 1; i < offsets.size(); ++i)
    all.push_back({offsets[i - 1], offsets[i] - offsets[i - 1], 1});
  return all;
}

// Between them they end part of the way through a thread's outputs, a chunk, a warp and a tile of each
// kernel.
constexpr std::pair<std::int64_t, std::int64_t> matrices[] = {
    {1001, 3}, {3, 1001}, {4099, 7}, {5, 8292}, {8292, 5}, {1021, 37}, {300, 131}, {9001, 70}, {2, 131'075}};

// The longest ends in a short tile at each place in a node of the look-back's tree.
std::vector<std::vector<std::int32_t>> segmentations() {
  std::vector<std::int32_t> long_ones = {0};
  for (int tiles = 6; tiles <= 17; ++tiles) long_ones.push_back(long_ones.back() + 1024 * tiles + 100);
  return {random_offsets(20'000, 2), random_offsets(100'000, 11), long_ones};
}

template <class Op>
struct Garbage : OnGpu {};
using Operators = testing::Types<greatest_key<2>, greatest_key<4>>;
TYPED_TEST_SUITE(Garbage, Operators);

template <class Op>
void check_flat_reductions() {
  for (const std::int64_t count : {0, 1, 7, 129, 1023, 8292, 300'001}) {
    const poisoned_call call(count, static_cast<int>(count % 4));
    const auto reduce = [&](int* output, wf::launch_options options) {
      wf::device::reduce(call.input(), count, output, call.op<Op>(count), options, call.transform());
    };
    EXPECT_EQ(call.run(1, reduce), call.totals({{0, count, 1}})) << count;
  }
  expect_kinds_run({"reduce_rows"});
}

using GarbageElsewhere = OnGpu;

TYPED_TEST(Garbage, NeverReachesAFlatReduction) { check_flat_reductions<TypeParam>(); }
TEST_F(GarbageElsewhere, NeverReachesAReductionInAnyOrder) {
  check_flat_reductions<unordered_greatest_key>();
}

TYPED_TEST(Garbage, NeverReachesAReductionOfRowsOrColumns) {
  for (const auto& matrix : matrices) {
    const std::int64_t rows = matrix.first;
    const std::int64_t columns = matrix.second;
    const poisoned_call call(rows * columns, 0);
    const auto by_rows = [&](int* output, wf::launch_options options) {
      wf::device::reduce_rows(call.input(), rows, columns, output, call.op<TypeParam>(columns), options,
                              call.transform());
    };
    const auto by_columns = [&](int* output, wf::launch_options options) {
      wf::device::reduce_columns(call.input(), rows, columns, output, call.op<TypeParam>(rows), options,
                                 call.transform());
    };
    EXPECT_TRUE(call.run(rows, by_rows) == call.totals(evenly_spaced(rows, columns, columns, 1))) << rows;
    EXPECT_TRUE(call.run(columns, by_columns) == call.totals(evenly_spaced(columns, 1, rows, columns)))
        << rows;
  }
  expect_kinds_run({"reduce_rows", "reduce_columns", "reduce_tiles"});
}

TYPED_TEST(Garbage, NeverReachesAFlatScan) {
  for (const std::int64_t count : {1, 100, 8292, 140'001, 2'300'001}) {
    for (const int skew : {0, 1}) {
      const poisoned_call call(count, skew);
      const bool exclusive = count % 2 == skew;
      for (const bool reverse : {false, true}) {
        const auto scan = [&](int* output, wf::launch_options options) {
          wf::device::scan(call.input(), count, output, call.op<TypeParam>(count),
                           {.exclusive = exclusive, .reverse = reverse}, options, call.transform());
        };
        const sequence all = {reverse ? count - 1 : 0, count, reverse ? -1 : 1};
        EXPECT_TRUE(call.run(count, scan) == call.prefixes({all}, exclusive)) << count << " at " << skew;
      }
    }
  }
}

TYPED_TEST(Garbage, NeverReachesAScanOfRowsOrColumns) {
  for (const auto& matrix : matrices) {
    const std::int64_t rows = matrix.first;
    const std::int64_t columns = matrix.second;
    const poisoned_call call(rows * columns, 0);
    const wf::scan_mode mode = {.exclusive = rows % 2 == 0};
    const auto by_rows = [&](int* output, wf::launch_options options) {
      wf::device::scan_rows(call.input(), rows, columns, output, call.op<TypeParam>(columns), mode, options,
                            call.transform());
    };
    const auto by_columns = [&](int* output, wf::launch_options options) {
      wf::device::scan_columns(call.input(), rows, columns, output, call.op<TypeParam>(rows), mode, options,
                               call.transform());
    };
    EXPECT_TRUE(call.run(rows * columns, by_rows) ==
                call.prefixes(evenly_spaced(rows, columns, columns, 1), mode.exclusive))
        << rows;
    EXPECT_TRUE(call.run(rows * columns, by_columns) ==
                call.prefixes(evenly_spaced(columns, 1, rows, columns), mode.exclusive))
        << rows;
  }
  expect_kinds_run({"scan_strided"});
}

TYPED_TEST(Garbage, NeverReachesSegments) {
  for (const std::vector<std::int32_t>& offsets : segmentations()) {
    const std::int64_t count = offsets.back();
    const std::int64_t segments = std::ssize(offsets) - 1;
    const poisoned_call call(count, 1);
    const device_array<std::int32_t> cuts(offsets);
    const auto op = call.op<TypeParam>(count);
    const auto reduce = [&](int* output, wf::launch_options options) {
      wf::device::reduce_segments(call.input(), count, cuts.data(), segments, output, op, options,
                                  call.transform());
    };
    EXPECT_TRUE(call.run(segments, reduce) == call.totals(segments_of(offsets))) << segments;
    for (const bool exclusive : {false, true}) {
      const auto scan = [&](int* output, wf::launch_options options) {
        wf::device::scan_segments(call.input(), count, cuts.data(), segments, output, op,
                                  {.exclusive = exclusive}, options, call.transform());
      };
      EXPECT_TRUE(call.run(count, scan) == call.prefixes(segments_of(offsets), exclusive)) << segments;
    }
  }
  expect_kinds_run({"reduce_segment_tiles", "scan_by_offsets"});
}

// Its subtrees are too long for shared memory.
TEST_F(GarbageElsewhere, NeverReachesSegmentsWithALargeState) {
  for (const std::vector<std::int32_t>& offsets : segmentations()) {
    const std::int64_t count = offsets.back();
    const std::int64_t segments = std::ssize(offsets) - 1;
    const poisoned_call call(count, 1);
    const device_array<std::int32_t> cuts(offsets);
    const auto reduce = [&](int* output, wf::launch_options options) {
      wf::device::reduce_segments(call.input(), count, cuts.data(), segments, output,
                                  call.op<greatest_key<32>>(count), options, call.transform());
    };
    EXPECT_TRUE(call.run(segments, reduce) == call.totals(segments_of(offsets))) << segments;
  }
  expect_kinds_run({"reduce_segment_columns"});
}

TEST_F(GarbageElsewhere, NeverReachesAPredicate) {
  for (const std::int64_t count : {1, 8292, 100'001}) {
    const poisoned_call call(count, 1);
    const std::vector<int> expected = call.with_even_keys();
    const device_array<std::int64_t> selected(1);
    const auto select = [&](int* output, wf::launch_options options) {
      wf::device::select(call.input(), count, output, std::ssize(expected), selected.data(),
                         has_even_key{call.keys()}, options);
    };
    EXPECT_TRUE(call.run(std::ssize(expected), select) == expected) << count;
  }
}

// Only the first `valid` threads have a real state in the reductions.
__global__ void run_collectives(greatest_key<2> op, const int* input, int valid, int* output) {
  const int thread = static_cast<int>(threadIdx.x);
  const auto real = op.lift(input[thread], 0);
  const auto own = thread < valid ? real : op.identity();
  int key = op.key_of(wf::block::reduce(own, op, valid));
  op.key_of(wf::block::inclusive_scan(real, op));
  if (thread < 32 && blockDim.x >= 32) {
    key = max(key, op.key_of(wf::warp::reduce(own, op, valid)));
    op.key_of(wf::warp::inclusive_scan(real, op));
  }
  output[thread] = key;
}

TEST_F(GarbageElsewhere, NeverReachesAWarpOrABlock) {
  for (const int threads : {1, 33, 225, 1000}) {
    for (const int valid : {1, (threads + 1) / 2, threads}) {
      const poisoned_call call(threads, 0);
      const std::vector<int> keys = call.run(threads, [&](int* output, wf::launch_options options) {
        if (options.dry_run == nullptr)
          run_collectives<<<1, threads>>>(call.op<greatest_key<2>>(1), call.input(), valid, output);
      });
      EXPECT_EQ(keys, std::vector(threads, keys[0]));
    }
  }
}

}  // namespace
}  // namespace kernel_test
