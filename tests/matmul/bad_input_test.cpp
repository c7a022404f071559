// What matmul refuses. The output is then untouched.
#include "groups/fixture.hpp"
#include "support/refusal.hpp"

namespace warpfold::test {
namespace {

class BadMatmul : public direct_test {
 protected:
  output_view floats(const extents& shape) { return poisoned(dtype::float32, shape); }

  static void expect_refusal(const input_view& a, const input_view& b, const output_view& output,
                             wf_status code, std::initializer_list<std::string_view> words) {
    const array before = fetch(output);
    EXPECT_TRUE(throws([&] { matmul(a, b, output); }, code, words));
    EXPECT_TRUE(fetch(output).bytes() == before.bytes());
  }
};
INSTANTIATE_TEST_SUITE_P(, BadMatmul, testing::Values(device_id::cpu(), device_id::cuda()), device_suffix);

TEST_P(BadMatmul, ShapesThatDoNotMatch) {
  const output_view output = floats({2, 5});
  expect_refusal(floats({2, 3}), floats({4, 5}), output, WF_INVALID_ARGUMENT,
                 {"(2, 3)", "(4, 5)", "inner sizes 3 and 4"});
  expect_refusal(floats({2, 1}), floats({4, 5}), output, WF_INVALID_ARGUMENT, {"inner sizes 1 and 4"});
  expect_refusal(floats({6, 2, 3}), floats({7, 3, 5}), output, WF_INVALID_ARGUMENT, {"batch sizes 6 and 7"});
  expect_refusal(floats({}), floats({3}), output, WF_INVALID_ARGUMENT, {"a has no axes"});
  expect_refusal(floats({3}), floats({}), output, WF_INVALID_ARGUMENT, {"b has no axes"});
  expect_refusal(floats({3}), floats({3, 5}), output, WF_INVALID_ARGUMENT,
                 {"output has shape (2, 5)", "(5)"});
}

TEST_P(BadMatmul, IntegersAndMixedTypes) {
  const output_view integers = poisoned(dtype::int32, {2, 2});
  const output_view doubles = poisoned(dtype::float64, {2, 2});
  expect_refusal(integers, integers, floats({2, 2}), WF_UNSUPPORTED_TYPE, {"a is int32", "takes floats"});
  expect_refusal(floats({2, 2}), doubles, floats({2, 2}), WF_UNSUPPORTED_TYPE,
                 {"b is float64 but a is float32"});
  expect_refusal(floats({2, 2}), floats({2, 2}), doubles, WF_UNSUPPORTED_TYPE, {"output is float64"});
}

TEST_P(BadMatmul, MixedDevices) {
  if (device().kind == device_kind::cpu) GTEST_SKIP() << "it takes two devices";
  const std::vector<float> on_cpu(2);
  expect_refusal(floats({2, 2}), on_cpu, floats({2}), WF_INVALID_ARGUMENT, {"b is on cpu but a is on cuda"});
}

TEST_P(BadMatmul, OverlapsAndNullPointers) {
  const output_view square = floats({2, 2});
  expect_refusal(square, floats({2, 2}), square, WF_INVALID_ARGUMENT, {"overlaps a"});
  expect_refusal(floats({2, 2}), square, square, WF_INVALID_ARGUMENT, {"overlaps b"});
  expect_refusal(square, square, floats({2, 2}).slice(0, 0, 1).broadcast_to({2, 2}), WF_INVALID_ARGUMENT,
                 {"output"});
  const wf_array given = detail::to_c(square);
  EXPECT_TRUE(
      is_refusal(wf_matmul(&given, nullptr, &given, nullptr), WF_INVALID_ARGUMENT, {"b is a null pointer"}));
}

}  // namespace
}  // namespace warpfold::test
