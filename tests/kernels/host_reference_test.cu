// host::reduce and host::scan, and the operators that are new with them, against the tree as the contract
// words it. None of this needs a GPU.
#include <cmath>
#include <limits>

#include "support.cuh"

namespace kernel_test {
namespace {

namespace wf = warpfold;

constexpr indexed_fingerprint op;

word expected(const std::vector<word>& values) {
  std::vector<word> leaves;
  leaves.reserve(values.size());
  for (const word value : values) leaves.push_back(op.lift(value, std::ssize(leaves)));
  return op.finish(tree(op, leaves), std::ssize(leaves));
}

TEST(HostReference, ReducesByTheTree) {
  for (const int count : {0, 1, 2, 3, 5, 13, 31, 32, 33, 1023, 1024, 1025}) {
    const auto elements = random_bytes<blob<12, 4>>(count);
    std::vector<word> values;
    values.reserve(count);
    for (const auto& element : elements) values.push_back(hash_bytes{}(element));
    EXPECT_EQ(wf::host::reduce(elements.data(), count, op, hash_bytes{}), expected(values)) << count;
  }
}

TEST(HostReference, ScansInPlaceInEveryMode) {
  constexpr int count = 70;
  const auto values = random_bytes<word>(count);
  const wf::scan_mode modes[] = {{false, false}, {true, false}, {false, true}, {true, true}};
  for (const wf::scan_mode mode : modes) {
    std::vector<word> results = values;
    wf::host::scan(results.data(), count, results.data(), op, mode);
    for (int i = 0; i < count; ++i) {
      const int taken = (mode.reverse ? count - i : i + 1) - (mode.exclusive ? 1 : 0);
      const auto prefix = mode.reverse ? std::vector(values.rbegin(), values.rbegin() + taken)
                                       : std::vector(values.begin(), values.begin() + taken);
      ASSERT_EQ(results[i], expected(prefix)) << i << ", " << mode.exclusive << mode.reverse;
    }
  }
}

TEST(HostReference, RefusesBadArguments) {
  word value = 0;
  word* const none = nullptr;
  EXPECT_THROW(static_cast<void>(wf::host::reduce(&value, -1, op)), wf::error);
  EXPECT_THROW(static_cast<void>(wf::host::reduce(none, 1, op)), wf::error);
  EXPECT_THROW(wf::host::scan(&value, 1, none, op), wf::error);
}

struct device_only {
  __device__ word identity() const { return 0; }
  __device__ word combine(word left, word right) const { return left + right; }
};

TEST(HostReferenceDeathTest, ExplainsAnOperatorThatOnlyTheDeviceHas) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const word values[] = {1, 2};
  EXPECT_DEATH(static_cast<void>(wf::host::reduce(values, 2, device_only{})), "__host__ __device__");
}

struct subtract {
  __host__ __device__ int operator()(int left, int right) const { return left - right; }
};

TEST(HostReference, CombinesAnInitialValueOnceAndAnIdentityNever) {
  const int values[] = {1, 2, 4};
  EXPECT_EQ(wf::host::reduce(values, 3, wf::ops::with_initial(100, subtract{})), 100 - ((1 - 2) - 4));
  EXPECT_EQ(wf::host::reduce(values, 0, wf::ops::with_initial(100, subtract{})), 100);
  EXPECT_EQ(wf::host::reduce(values, 3, wf::ops::with_identity(100, subtract{})), (1 - 2) - 4);
  EXPECT_EQ(wf::host::reduce(values, 0, wf::ops::with_identity(100, subtract{})), 100);
}

template <class Op, class T>
std::pair<T, std::int64_t> found(const std::vector<T>& values) {
  const wf::indexed_value<T> best = wf::host::reduce(values.data(), std::ssize(values), Op{});
  return {best.value, best.index};
}

TEST(HostReference, ArgFormsGiveTheValueAtTheirIndex) {
  using least = wf::ops::argmin_with_value<float>;
  using greatest = wf::ops::argmax_with_value<float>;
  using result = std::pair<float, std::int64_t>;
  EXPECT_EQ((found<least, float>({3, -2, 7, -2, 7})), result(-2, 1));
  EXPECT_EQ((found<greatest, float>({3, -2, 7, -2, 7})), result(7, 2));
  EXPECT_EQ((found<least, float>({})), result(std::numeric_limits<float>::infinity(), -1));
  EXPECT_TRUE(std::signbit(found<least, float>({-0.0F, 0.0F}).first));
  const result nan = found<least, float>({1, -std::numeric_limits<float>::quiet_NaN(), 0});
  EXPECT_TRUE(std::isnan(nan.first) && !std::signbit(nan.first) && nan.second == 1);
  EXPECT_EQ((found<wf::ops::argmin_with_value<int>, int>({4, INT32_MIN, 9})),
            (std::pair<int, std::int64_t>(INT32_MIN, 1)));
}

}  // namespace
}  // namespace kernel_test
