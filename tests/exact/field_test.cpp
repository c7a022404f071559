// Accumulators with a shape, and the norm of many arrays. The reference is the exact reduction on the CPU,
// which the other tests compare with MPFR.
#include <algorithm>
#include <cmath>
#include <complex>
#include <deque>
#include <limits>
#include <vector>

#include "support/fixture.hpp"
#include "support/refusal.hpp"

namespace warpfold::test {
namespace {

class ExactField : public device_test {
 protected:
  template <class T>
  view<T> on_device(const std::vector<T>& values, const extents& shape) {
    T* const data = memory_.emplace_back(device(), values.size() * sizeof(T)).template data<T>();
    copy_bytes(device(), data, device_id::cpu(), values.data(), values.size() * sizeof(T));
    return {data, shape, device()};
  }

  template <class T>
  static auto on_host(const view<T>& array) {
    std::vector<std::remove_const_t<T>> values(array.size());
    copy_bytes(device_id::cpu(), values.data(), device(), array.data(), values.size() * sizeof(T));
    return values;
  }

  template <class T>
  std::vector<T> drawn(int64_t count, int exponents = 60) {
    std::vector<T> values(count);
    for (T& each : values)
      each = static_cast<T>(
          std::ldexp(random().fraction() - 0.5, static_cast<int>(exponents * (random().fraction() - 0.5))));
    return values;
  }

  std::vector<double> results_of(const ExactSum& sum, reduction op) {
    const view<double> output = on_device(std::vector<double>(sum.counts().size()), sum.shape());
    sum.round(op, output);
    return on_host(output);
  }

  static std::vector<double> expected(reduction op, const input_view& values, reduce_options options) {
    options.exact = true;
    const extents shape = result_shape(values.shape(), options);
    std::vector<double> results(detail::checked_size(shape, "the result"));
    reduce(op, std::array{values}, std::array{output_view(view(results.data(), shape))}, options);
    return results;
  }

  static void expect_same_bits(const std::vector<double>& got, const std::vector<double>& wanted) {
    EXPECT_TRUE(std::ranges::equal(std::as_bytes(std::span(got)), std::as_bytes(std::span(wanted))));
  }

  // Adds the array in three parts along `axis`, to two accumulators that are then merged.
  template <class T>
  void check_parts(const extents& shape, int axis, exact_kind kind, reduction op) {
    SCOPED_TRACE(to_string(shape) + " along " + std::to_string(axis) + ", " + std::string(name(op)));
    std::vector<T> values = drawn<T>(detail::checked_size(shape, "the values"));
    values.front() = std::numeric_limits<T>::infinity();
    values.back() = std::numeric_limits<T>::quiet_NaN();
    const std::vector<T> weights = drawn<T>(shape.back(), 4);
    reduce_options whole = {.axes = {axis}};
    add_options along;
    along.axes = {axis};
    if (kind == exact_kind::weighted) {
      whole.weights = view(weights);
      along.weights = on_device(weights, {shape.back()});
    }
    const view<T> x = on_device(values, shape);
    const auto make = [&] {
      return ExactSum::field(result_shape(shape, whole), dtype_of<T>, kind, device());
    };
    ExactSum total = make();
    ExactSum other = make();
    total.add(x.slice(axis, 0, 1), along);
    other.add(x.slice(axis, 1, shape[axis] / 2), along);
    total.add(x.slice(axis, shape[axis] / 2, shape[axis]), along);
    total.merge(other);
    const std::vector<double> wanted = expected(op, view(values.data(), shape), whole);
    expect_same_bits(results_of(total, op), wanted);
    EXPECT_EQ(on_host(total.counts()), std::vector<int64_t>(wanted.size(), shape[axis]));

    ExactSum at_once = make();
    at_once.add(x, along);
    EXPECT_EQ(at_once.to_bytes(), total.to_bytes());
    expect_same_bits(results_of(ExactSum::from_bytes(total.to_bytes(), device()), op), wanted);
  }

 private:
  std::deque<buffer> memory_;
};

INSTANTIATE_TEST_SUITE_P(, ExactField, testing::Values(device_id::cpu(), device_id::cuda()), device_suffix);

TEST_P(ExactField, PartsInAnyGroupingGiveTheBitsOfTheWhole) {
  using enum exact_kind;
  for (const auto& [kind, op] : {std::pair{sums, reduction::mean},
                                 {products, reduction::norm},
                                 {moments, reduction::var},
                                 {weighted, reduction::mean}}) {
    check_parts<float>({37, 5, 101}, 0, kind, op);
    check_parts<double>({3, 9, 70}, 1, kind, op);
    check_parts<float>({70'001, 3}, 0, kind, op);
    if (kind != weighted) check_parts<double>({5, 20'000}, 1, kind, op);
  }
}

TEST_P(ExactField, AnArrayOfItsShapeGivesEachCellOneValue) {
  ExactSum total = ExactSum::field({2, 2}, dtype::float32, exact_kind::sums, device());
  total.add(on_device<float>({1e30F, 2, -0.0F, 4}, {2, 2}));
  total.add(on_device<float>({1, -0.0F, 2, 4}, {2, 2}).permute({1, 0}));
  total.add(on_device<float>({-1e30F, 2, -0.0F, 4}, {2, 2}));
  expect_same_bits(results_of(total, reduction::sum), {1, 6, -0.0, 12});
  total.reset();
  expect_same_bits(results_of(total, reduction::sum), {0, 0, 0, 0});
}

// The first accumulator takes a shortcut for each array. Before the last, its words are added to themselves.
TEST_P(ExactField, OneValueAtATimeGivesTheStateOfAllAtOnce) {
  const auto check = [&]<class T>(std::vector<T> values, exact_kind kind) {
    using limits = std::numeric_limits<T>;
    for (const T special : {limits::infinity(), -limits::infinity(), limits::quiet_NaN(), limits::max(),
                            -limits::denorm_min(), -T{}, T{}}) {
      for (int i = 0; i < 100; ++i) values[random().below(values.size())] = special;
    }
    const view<T> x = on_device(values, {6, 40, 25}).permute({0, 2, 1});
    std::vector<std::uint8_t> bytes(40, 1);
    bytes[3] = 0;
    add_options options = {.where = input_view(on_device(bytes, {40}).data(), dtype::boolean, {40}, device()),
                           .skip_nan = kind == exact_kind::moments};
    options.axes = {0};
    ExactSum stepwise = ExactSum::field({25, 40}, dtype_of<T>, kind, device());
    ExactSum at_once = ExactSum::field({25, 40}, dtype_of<T>, kind, device());
    for (int day = 0; day < 5; ++day) stepwise.add(x.slice(0, day, day + 1), options);
    std::vector<int64_t> words = on_host(stepwise.words());
    for (int64_t& word : words) word *= 2;
    copy_bytes(device(), stepwise.words().data(), device_id::cpu(), words.data(), words.size() * 8);
    stepwise.add(x.slice(0, 5, 6), options);
    at_once.add(x.slice(0, 0, 5), options);
    at_once.add(x, options);
    EXPECT_EQ(stepwise.to_bytes(), at_once.to_bytes());
    // Both are normalised, so their planes agree too. Only the flags before those may differ.
    const auto planes_of = [&](const ExactSum& sum) {
      return on_host(sum.words().slice(0, ExactSum::word_count(dtype_of<T>, kind), sum.words().size()));
    };
    EXPECT_TRUE(planes_of(stepwise) == planes_of(at_once));
  };
  for (const exact_kind kind : {exact_kind::sums, exact_kind::products, exact_kind::moments}) {
    check(drawn<float>(6000, 250), kind);
    check(drawn<double>(6000, 90), kind);
  }
}

TEST_P(ExactField, EmptyWeightsMayBeNull) {
  const input_view nothing(nullptr, dtype::float32, {0, 3}, device());
  for (const exact_kind kind : {exact_kind::products, exact_kind::weighted}) {
    ExactSum total = ExactSum::field({3}, dtype::float64, kind, device());
    add_options options;
    options.axes = {0};
    options.weights = on_device<double>({2}, {1});
    total.add(on_device<float>({1, 2, 3}, {1, 3}), options);
    const std::vector<std::byte> before = total.to_bytes();
    options.weights = input_view(nullptr, dtype::float64, {0, 3}, device());
    total.add(nothing, options);
    total.normalize();
    EXPECT_EQ(total.to_bytes(), before);
  }
}

// So many groups take several batches, of which the last overlaps the one before.
TEST_P(ExactField, LabelsGiveEachCellItsGroupOnce) {
  for (const int64_t groups : {7, 5'000'003}) {
    const std::vector<float> values = drawn<float>(20'000, 4);
    std::vector<int32_t> labels(values.size());
    for (int32_t& label : labels) label = static_cast<int32_t>(random().fraction() * (groups + 2.0)) - 1;
    ExactSum total = ExactSum::field({groups}, dtype::float32, exact_kind::sums, device());
    add_options grouped;
    grouped.by = on_device(labels, {20'000});
    total.add(on_device(values, {20'000}), grouped);
    expect_same_bits(results_of(total, reduction::sum),
                     expected(reduction::sum, values, {.by = labels, .group_count = groups}));
  }
}

TEST_P(ExactField, AddingWordsIsAMergeAndOnlyAFewPlanesAreUsed) {
  const std::vector<double> values = drawn<double>(600, 8);
  const view<double> x = on_device(values, {2, 300});
  std::vector<int64_t> words(ExactSum::word_count(dtype::float64, exact_kind::sums, {300}));
  for (const int64_t row : {0, 1}) {
    ExactSum part = ExactSum::field({1, 300}, dtype::float64, exact_kind::sums, device());
    part.add(x.slice(0, row, row + 1));
    std::ranges::transform(words, on_host(part.words()), words.begin(), std::plus());
  }
  const ExactSum total(on_device(words, {std::ssize(words)}), dtype::float64, exact_kind::sums, nullptr,
                       {300});
  expect_same_bits(results_of(total, reduction::sum),
                   expected(reduction::sum, view(values.data(), {2, 300}), {.axes = {0}}));
  const auto flags = std::span(words).first(ExactSum::word_count(dtype::float64));
  EXPECT_GE(std::ranges::count(flags, 0), 66);
  EXPECT_LT(total.to_bytes().size(), 300U * 36);
}

TEST_P(ExactField, BadCallsAreRefusedAndChangeNothing) {
  ExactSum total = ExactSum::field({3}, dtype::float32, exact_kind::sums, device());
  const view<float> x = on_device(drawn<float>(6), {3, 2});
  total.add(x.slice(1, 0, 1).permute({1, 0}), {.axes = {0}});
  const std::vector<std::byte> before = total.to_bytes();
  constexpr wf_status bad = WF_INVALID_ARGUMENT;
  EXPECT_TRUE(throws([&] { total.add(x); }, bad, {"give the axes to reduce"}));
  EXPECT_TRUE(throws([&] { total.add(x, {.axes = {0}}); }, bad, {"leaves shape (2)"}));
  EXPECT_TRUE(throws([&] { total.add(x, {.axes = {1}, .weights = x}); }, bad, {"takes no weights"}));
  EXPECT_TRUE(
      throws([&] { total.merge(ExactSum::field({3, 1}, dtype::float32, exact_kind::sums, device())); }, bad,
             {"one shape"}));
  EXPECT_TRUE(throws([&] { total.load(ExactSum(dtype::float32).to_bytes()); }, bad, {"one shape"}));
  EXPECT_TRUE(throws([&] { total.round(reduction::sum, x); }, bad, {"the result has shape (3)"}));
  EXPECT_TRUE(throws([&] { static_cast<void>(total.result<float>()); }, bad, {"without a shape"}));
  EXPECT_EQ(total.to_bytes(), before);

  std::vector<std::byte> huge = before;
  huge[20] = std::byte{1};  // The extent becomes 2^32 + 3.
  EXPECT_TRUE(throws([&] { static_cast<void>(ExactSum::from_bytes(huge)); }, bad, {"cannot hold the shape"}));
  EXPECT_TRUE(throws([&] { static_cast<void>(ExactSum::field({1 << 30, 1 << 30}, dtype::float64)); },
                     WF_OUT_OF_MEMORY, {"cells of 592 bytes"}));
}

TEST_P(ExactField, TotalNormIsThatOfAllTheValuesTogether) {
  std::vector<double> all;
  std::vector<input_view> arrays;
  for (int i = 0; i < 150; ++i) {
    const int64_t length = i == 70 ? 300'001 : i * 13;
    const std::vector<float> values = drawn<float>(length + 1, 20);
    arrays.emplace_back(on_device(values, {length + 1}).slice(0, 1, length + 1, i % 50 == 7 ? 3 : 1));
    for (int64_t j = 1; j <= length; j += i % 50 == 7 ? 3 : 1) all.push_back(values[j]);
  }
  const std::vector<double> wide = drawn<double>(5000, 20);
  arrays.emplace_back(on_device(wide, {50, 100}).permute({1, 0}));
  all.insert(all.end(), wide.begin(), wide.end());
  arrays.emplace_back(on_device<bfloat16>({bfloat16(300.0F), bfloat16(-0.5F)}, {2}));
  arrays.emplace_back(on_device<float16>({float16(7.0F)}, {}));
  arrays.emplace_back(on_device<std::complex<float>>({{30, -40}}, {1}));
  all.insert(all.end(), {300, -0.5, 7, 30, -40});

  const view<double> result = on_device<double>({0}, {});
  for (int repeat = 0; repeat < 2; ++repeat) {
    total_norm(arrays, result);
    expect_same_bits(on_host(result), expected(reduction::norm, all, {}));
  }
  ExactSum total(dtype::float64, exact_kind::products, device());
  total.add_squares(arrays);
  ExactSum whole(dtype::float64, exact_kind::products);
  whole.add(all);
  EXPECT_EQ(total.to_bytes(), whole.to_bytes());

  total_norm({}, result);
  expect_same_bits(on_host(result), {0});
  arrays.emplace_back(on_device<int32_t>({1}, {1}));
  EXPECT_TRUE(throws([&] { total_norm(arrays, result); }, WF_UNSUPPORTED_TYPE, {"arrays[154] is int32"}));
}

TEST_P(ExactField, ComplexViewsGiveComplexResults) {
  using number = std::complex<float>;
  const view<number> z = on_device<number>({{1, 2}, {3, -4}}, {2});
  EXPECT_EQ(warpfold::sum(z), number(4, -2));
  EXPECT_EQ(warpfold::prod(z), number(11, 2));
  EXPECT_EQ(warpfold::dot(z, z.flip(0)), number(-10, 0));
  EXPECT_EQ(warpfold::norm(z, {.ord = std::numeric_limits<double>::infinity()}), 5);
  EXPECT_EQ(warpfold::count_nonzero(z), 2);
  cumulative_prod(z, z);
  EXPECT_EQ(on_host(z), (std::vector<number>{{1, 2}, {11, 2}}));
  EXPECT_TRUE(throws([&] { warpfold::min(z, z); }, WF_UNSUPPORTED_TYPE, {"takes no complex values"}));
}

}  // namespace
}  // namespace warpfold::test
