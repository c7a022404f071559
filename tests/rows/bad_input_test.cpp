// A bad call is refused, with a message that names the argument, and writes nothing.
#include <algorithm>
#include <cmath>

#include "rows/fixture.hpp"
#include "support/refusal.hpp"

namespace warpfold::test {
namespace {

class refusal_test : public direct_test {
 protected:
  void SetUp() override {
    direct_test::SetUp();
    if (IsSkipped()) return;
    input_ = ones({3, 4});
    output_ = poisoned(dtype::float32, {3, 4});
  }

  output_view ones(const extents& shape, dtype type = dtype::float32) {
    return put(filled(type, dense(shape), 1));
  }
  [[nodiscard]] const output_view& x() const { return input_.value(); }
  [[nodiscard]] const output_view& out() const { return output_.value(); }

  template <class Call>
  void refuses(const Call& work, wf_status code, std::initializer_list<std::string_view> words,
               call_site site = call_site::here()) {
    expect(throws(work, code, words), site);
    EXPECT_EQ(fetch(out()).bytes(), std::vector(48, poison));
  }

 private:
  std::optional<output_view> input_;
  std::optional<output_view> output_;
};

WARPFOLD_ROW_SUITE(BadRows, refusal_test);

TEST_P(BadRows, IntegerInput) {
  const input_view whole = ones({3, 4}, dtype::int32);
  const input_view targets = ones({3}, dtype::int64);
  refuses([&] { softmax(whole, out()); }, WF_UNSUPPORTED_TYPE, {"input", "int32", "softmax"});
  refuses([&] { log_softmax(whole, out()); }, WF_UNSUPPORTED_TYPE, {"input", "log_softmax"});
  refuses([&] { rms_norm(whole, out()); }, WF_UNSUPPORTED_TYPE, {"input", "rms_norm"});
  refuses([&] { layer_norm(whole, out()); }, WF_UNSUPPORTED_TYPE, {"input", "layer_norm"});
  refuses([&] { cross_entropy(whole, targets, ones({3})); }, WF_UNSUPPORTED_TYPE, {"logits"});
  refuses([&] { softmax_backward(whole, x(), out()); }, WF_UNSUPPORTED_TYPE, {"grad_output"});
  refuses([&] { rms_norm(x(), out(), {.weight = ones({4}, dtype::int8)}); }, WF_UNSUPPORTED_TYPE, {"weight"});
}

TEST_P(BadRows, Axes) {
  refuses([&] { softmax(x(), out(), {.axis = 2}); }, WF_INVALID_AXIS, {"axis 2"});
  refuses([&] { softmax(x(), out(), {.axis = -3}); }, WF_INVALID_AXIS, {"axis -3"});
  refuses([&] { layer_norm(ones({}), ones({})); }, WF_INVALID_AXIS, {"layer_norm", "axis"});
}

TEST_P(BadRows, Masks) {
  refuses([&] { softmax(x(), out(), {.where = x()}); }, WF_UNSUPPORTED_TYPE, {"where", "bool"});
  refuses([&] { softmax(x(), out(), {.where = ones({3}, dtype::boolean)}); }, WF_INVALID_ARGUMENT,
          {"where", "(3)"});
}

TEST_P(BadRows, Parameters) {
  for (const extents& shape : {extents{3}, extents{5}, extents{1}, extents{1, 4}, extents{}}) {
    const output_view wrong = ones(shape);
    refuses([&] { rms_norm(x(), out(), {.weight = wrong}); }, WF_INVALID_ARGUMENT, {"weight", "(4)"});
    refuses([&] { layer_norm(x(), out(), {.bias = wrong}); }, WF_INVALID_ARGUMENT, {"bias", "(4)"});
    refuses([&] { rms_norm_backward(x(), x(), {out(), wrong}); }, WF_INVALID_ARGUMENT, {"grad_weight"});
    refuses([&] { layer_norm_backward(x(), x(), {out(), {}, wrong}); }, WF_INVALID_ARGUMENT, {"grad_bias"});
  }
  refuses([&] { rms_norm(x(), out(), {.bias = ones({4})}); }, WF_INVALID_ARGUMENT, {"no bias"});
  refuses([&] { rms_norm_backward(x(), x(), {out(), {}, ones({4})}); }, WF_INVALID_ARGUMENT, {"no bias"});
}

TEST_P(BadRows, Eps) {
  for (const double eps : {-1.0, -1e-9, double{NAN}, double{INFINITY}}) {
    refuses([&] { rms_norm(x(), out(), {.eps = eps}); }, WF_INVALID_ARGUMENT, {"eps"});
    refuses([&] { layer_norm_backward(x(), x(), {out()}, {.eps = eps}); }, WF_INVALID_ARGUMENT, {"eps"});
  }
  refuses([&] { layer_norm(x(), out(), {.eps = -1e-9}); }, WF_INVALID_ARGUMENT, {"-1e-09"});
}

TEST_P(BadRows, Outputs) {
  refuses([&] { softmax(x(), out().slice(1, 0, 3)); }, WF_INVALID_ARGUMENT, {"output", "(3, 4)"});
  refuses([&] { softmax(ones({3, 4}, dtype::float64), out()); }, WF_UNSUPPORTED_TYPE, {"output", "float64"});
  refuses([&] { softmax_backward(ones({4}), x(), out()); }, WF_INVALID_ARGUMENT, {"grad_output"});
  refuses(
      [&] {
        cross_entropy(ones({3, 4}, dtype::float16), ones({3}, dtype::int64), ones({3}, dtype::float16));
      },
      WF_UNSUPPORTED_TYPE, {"output", "float32"});
  refuses([&] { softmax(x(), out().slice(0, 0, 1).broadcast_to({3, 4})); }, WF_INVALID_ARGUMENT,
          {"overlaps itself"});
}

TEST_P(BadRows, Overlap) {
  const output_view top = out().slice(0, 0, 2);
  const output_view bottom = out().slice(0, 1, 3);
  const output_view first_row = {out().data(), dtype::float32, {4}, device()};
  refuses([&] { softmax(top, bottom); }, WF_INVALID_ARGUMENT, {"overlaps input in part"});
  refuses([&] { layer_norm(out().flip(1), out()); }, WF_INVALID_ARGUMENT, {"overlaps input in part"});
  refuses([&] { softmax_backward(top, ones({2, 4}), bottom); }, WF_INVALID_ARGUMENT,
          {"overlaps grad_output"});
  refuses([&] { rms_norm(x(), out(), {.weight = first_row}); }, WF_INVALID_ARGUMENT, {"overlaps weight"});
  refuses([&] { rms_norm_backward(x(), x(), {out(), first_row}); }, WF_INVALID_ARGUMENT,
          {"grad_weight overlaps"});
  refuses([&] { layer_norm_backward(x(), x(), {ones({3, 4}), first_row, first_row}); }, WF_INVALID_ARGUMENT,
          {"grad_bias overlaps grad_weight"});
  refuses([&] { cross_entropy(out(), ones({3}, dtype::int64), first_row.slice(0, 0, 3)); },
          WF_INVALID_ARGUMENT, {"overlaps logits"});
}

TEST_P(BadRows, TargetsOfTheWrongTypeOrShape) {
  const output_view losses = ones({3});
  for (const dtype type : {dtype::float32, dtype::boolean})
    refuses([&] { cross_entropy(x(), ones({3}, type), losses); }, WF_UNSUPPORTED_TYPE,
            {"targets", "integers"});
  for (const extents& shape : {extents{4}, extents{1}, extents{3, 1}, extents{3, 4}, extents{}}) {
    const input_view targets = ones(shape, dtype::int64);
    refuses([&] { cross_entropy(x(), targets, losses); }, WF_INVALID_ARGUMENT, {"targets", "(3)"});
    refuses([&] { cross_entropy_backward(losses, x(), targets, out()); }, WF_INVALID_ARGUMENT, {"targets"});
  }
  refuses([&] { cross_entropy_backward(ones({4}), x(), ones({3}, dtype::int64), out()); },
          WF_INVALID_ARGUMENT, {"grad_output"});
}

TEST_P(BadRows, ATargetOutOfRangeIsAnErrorOnTheCpuAndNanOnAGpu) {
  for (const int64_t classes : {4, 3000, 70'000}) {
    const std::pair<dtype, number> strays[] = {{dtype::int64, classes},
                                               {dtype::int32, -1},
                                               {dtype::int64, 0x1p32L},
                                               {dtype::int64, -0x1p63L},
                                               {dtype::uint64, 0x1p64L - 100}};
    for (const auto& [type, stray] : strays) {
      for (const bool is_backward : {false, true}) {
        row_call work = random_row_call({row_function::cross_entropy, is_backward}, {dtype::float32},
                                        {dense({3, classes})}, random());
        work.targets = array_of(type, {0, stray, 3});
        work.ignore_index = -100;
        if (device().kind == device_kind::cuda) {
          expect(runs_right(work, on_device()));
          continue;
        }
        on_device().load(work);
        const auto untouched = on_device().collect();
        expect(throws([&] { on_device().launch(nullptr); }, WF_INVALID_ARGUMENT,
                      {"target of row 1", "classes"}));
        EXPECT_EQ(on_device().collect(), untouched);
      }
    }
  }
}

TEST_P(BadRows, NullPointersInC) {
  const wf_array input = detail::to_c(x());
  const wf_array output = detail::to_c(out());
  expect(is_refusal(wf_softmax(nullptr, &output, nullptr), WF_INVALID_ARGUMENT, {"input"}));
  expect(is_refusal(wf_rms_norm(&input, nullptr, nullptr), WF_INVALID_ARGUMENT, {"output"}));
  expect(is_refusal(wf_softmax_backward(nullptr, &input, &output, nullptr), WF_INVALID_ARGUMENT,
                    {"grad_output"}));
  expect(is_refusal(wf_cross_entropy(&input, nullptr, &output, nullptr), WF_INVALID_ARGUMENT, {"targets"}));
  // Null options are the defaults.
  ASSERT_EQ(wf_softmax(&input, &output, nullptr), WF_OK);
  EXPECT_EQ(read(out()), number_list(12, 0.25));
}

}  // namespace
}  // namespace warpfold::test
