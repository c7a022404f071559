// warpfold.hpp, as a user writes it.
#include <cmath>
#include <concepts>
#include <span>

#include "support/fixture.hpp"
#include "support/refusal.hpp"

namespace warpfold::test {
namespace {

WARPFOLD_SUITE(CppInterface);
WARPFOLD_SUITE_ON(HostRanges, device_id::cpu());

template <class T>
buffer holding(device_id device, const std::vector<T>& values) {
  buffer memory(device, values.size() * sizeof(T));
  memory.copy_from_host(values.data());
  return memory;
}

template <class T>
std::vector<T> contents(const buffer& memory) {
  std::vector<T> values(memory.size_bytes() / sizeof(T));
  memory.copy_to_host(values.data());
  return values;
}

template <class T>
using vector_view = const view<const T>&;
static_assert(std::same_as<std::invoke_result_t<decltype(sum), vector_view<std::int8_t>>, int64_t>);
static_assert(std::same_as<std::invoke_result_t<decltype(sum), vector_view<std::uint8_t>>, uint64_t>);
static_assert(std::same_as<std::invoke_result_t<decltype(sum), vector_view<float16>>, float16>);
static_assert(std::same_as<std::invoke_result_t<decltype(mean), vector_view<int>>, double>);
static_assert(std::same_as<std::invoke_result_t<decltype(argmax), vector_view<float>>, int64_t>);
static_assert(std::same_as<std::invoke_result_t<decltype(any), vector_view<float>>, bool>);
static_assert(!std::convertible_to<view<const float>, output_view>);

TEST_P(CppInterface, EachNameReturnsItsValue) {
  const buffer memory = holding<double>(device(), {2, -4, 0, 4, 8});
  const view x(memory.data<const double>(), {5}, device());
  EXPECT_EQ(sum(x), 10);
  EXPECT_EQ(prod(x.slice(0, 0, 2)), -8);
  EXPECT_EQ(min(x), -4);
  EXPECT_EQ(max(x), 8);
  EXPECT_EQ(minmax(x), std::pair(-4.0, 8.0));
  EXPECT_EQ(argmin(x), 1);
  EXPECT_EQ(argmax(x), 4);
  EXPECT_EQ(mean(x), 2);
  EXPECT_DOUBLE_EQ(var(x, {.correction = 1}), 20);
  EXPECT_DOUBLE_EQ(std(x), 4);
  EXPECT_EQ(sum_of_squares(x), 100);
  EXPECT_EQ(dot(x, x.flip(0)), 0);
  EXPECT_EQ(norm(x), 10);
  EXPECT_NEAR(logsumexp(x), std::log(std::exp(2) + std::exp(-4) + 1 + std::exp(4) + std::exp(8)), 1e-13);
  EXPECT_FALSE(all(x));
  EXPECT_TRUE(any(x));
  EXPECT_EQ(count_nonzero(x), 4);
}

TEST_P(CppInterface, AChosenResultType) {
  const buffer memory = holding<float>(device(), {1, 0x1p-30F});
  const view x(memory.data<float>(), {2}, device());
  EXPECT_EQ(sum(x), 1);
  EXPECT_EQ(sum.as<double>(x), 1 + 0x1p-30);
  EXPECT_EQ(dot.as<double>(x, x.flip(0)), 0x1p-29);
}

TEST_P(CppInterface, OutputsAndOptions) {
  const buffer values = holding<int>(device(), {1, 2, 3, 4, 5, 6});
  const buffer cuts = holding<int>(device(), {0, 1, 6});
  const buffer flags = holding<std::uint8_t>(device(), {1, 0, 1});
  const buffer results = holding<int>(device(), {0, 0, 0, 0});
  const view matrix(values.data<int>(), {2, 3}, device());
  const view head(results.data<int>(), {2}, device());
  const view tail(results.data<int>() + 2, {2}, device());

  sum(matrix, head, {.axes = {1}, .where = view(flags.data<bool>(), {3}, device())});
  sum(view(values.data<int>(), {6}, device()), tail, {.offsets = view(cuts.data<int>(), {3}, device())});
  EXPECT_EQ(contents<int>(results), (std::vector{4, 10, 1, 20}));
  minmax(matrix.permute({1, 0}), head, tail, {.axes = {0}});
  EXPECT_EQ(contents<int>(results), (std::vector{1, 4, 3, 6}));
  dot(matrix, matrix, head, {.axes = {-1}});
  EXPECT_EQ(contents<int>(results), (std::vector{14, 77, 3, 6}));
}

TEST_P(CppInterface, AnOutputMayLieBetweenTheInputsElements) {
  const buffer memory = holding<int>(device(), {1, 2, 0, 4, 5, 0});
  const view table(memory.data<int>(), {2, 3}, device());
  sum(table.slice(1, 0, 2), table.slice(1, 2, 3), {.axes = {1}});
  EXPECT_EQ(contents<int>(memory), (std::vector{1, 2, 3, 4, 5, 9}));
}

TEST_P(CppInterface, AnErrorIsThrownWithItsStatus) {
  const buffer memory = holding<int>(device(), {1, 2});
  const view x(memory.data<int>(), {2}, device());
  EXPECT_TRUE(throws([&] { return sum(x, {.axes = {1}}); }, WF_INVALID_AXIS, {"axis 1"}));
  EXPECT_TRUE(throws([&] { return sum.as<float>(x); }, WF_UNSUPPORTED_TYPE, {"float32", "float64"}));
}

TEST_P(HostRanges, NeedNoView) {
  const std::vector<float> values = {1, 2, 3, 4, 5};
  EXPECT_EQ(sum(values), 15);
  EXPECT_EQ(sum(std::span(values).first(2)), 3);
  EXPECT_EQ(dot(values, values), 55);
  EXPECT_EQ(sum(values, {.where = std::array{true, false, false, false, true}}), 6);
  EXPECT_EQ(sum(std::vector<int>{}), 0);
}

}  // namespace
}  // namespace warpfold::test
