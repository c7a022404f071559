// Lambdas, Thrust's iterators, pairs and counts on the device, against the host's tree.
#include <thrust/device_ptr.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/detail/normal_iterator.h>
#include <thrust/iterator/reverse_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/zip_iterator.h>

#include <algorithm>
#include <iterator>
#include <memory>
#include <string>

#include "support.cuh"

namespace kernel_test {

namespace wf = warpfold;

namespace {

constexpr indexed_fingerprint op;
constexpr word salt = 0x9e3779b97f4a7c15;
constexpr std::int64_t most = (1 << 20) + 2;
constexpr wf::scan_mode modes[] = {{false, false}, {true, false}, {false, true}, {true, true}};

struct widen {
  __host__ __device__ word operator()(std::uint32_t value) const { return value * salt; }
};

struct combine_words {
  __host__ __device__ word operator()(word left, word right) const {
    return fingerprint{}.combine(left, right);
  }
};

std::vector<std::int64_t> counts_at_edges() {
  std::vector<std::int64_t> counts;
  for (std::int64_t edge = 1; edge < most; edge *= 2) counts.insert(counts.end(), {edge - 1, edge, edge + 1});
  return counts;
}

template <class T>
std::vector<T> first_of(const device_array<T>& array, std::int64_t count) {
  std::vector<T> values = array.to_host();
  values.resize(count);
  return values;
}

using Inputs = OnGpu;

// nvcc allows no extended lambda in the body of a test.
void check_device_lambdas() {
  // Its result is wider than its argument and than an int, which is what host code takes a lambda's to be.
  const auto widening = [factor = salt] __device__(std::uint32_t value) { return value * factor; };
  const auto combining = [] __device__(word left, word right) { return fingerprint{}.combine(left, right); };
  const auto values = random_bytes<std::uint32_t>(most);
  const device_array<std::uint32_t> in(values);
  const device_array<word> out(most);
  const wf::ops::with_initial on_device(word{77}, combining);
  const wf::ops::with_initial on_host(word{77}, combine_words{});
  for (const std::int64_t count : counts_at_edges()) {
    wf::device::reduce(in.data() + 1, count, out.data(), on_device, nullptr, widening);
    ASSERT_EQ(out.to_host()[0], wf::host::reduce(values.data() + 1, count, on_host, widen{})) << count;
    for (const wf::scan_mode mode : modes) {
      std::vector<word> expected(count);
      wf::host::scan(values.data(), count, expected.data(), on_host, mode, widen{});
      wf::device::scan(in.data(), count, out.data(), on_device, mode, nullptr, widening);
      ASSERT_TRUE(first_of(out, count) == expected) << count << ", " << mode.exclusive << mode.reverse;
    }
  }
}

TEST_F(Inputs, DeviceLambdasAsTransformAndOperator) { check_device_lambdas(); }

// Each kernel must give `finish` a count of 0 for an empty segment, and at the start of an exclusive scan.
TEST_F(Inputs, AnInitialValueStartsEachSegment) {
  const wf::ops::with_initial seeded(word{77}, combine_words{});
  for (const int longest_shift : {2, 14}) {
    const std::vector<std::int32_t> offsets = random_offsets(most / 8, longest_shift);
    const std::int64_t count = offsets.back();
    const std::int64_t segments = std::ssize(offsets) - 1;
    const auto values = random_bytes<word>(count);
    std::vector<word> totals(segments);
    std::vector<word> prefixes(count);
    for (std::int64_t i = 0; i < segments; ++i) {
      const std::int64_t length = offsets[i + 1] - offsets[i];
      totals[i] = wf::host::reduce(values.data() + offsets[i], length, seeded);
      wf::host::scan(values.data() + offsets[i], length, prefixes.data() + offsets[i], seeded,
                     {.exclusive = true});
    }
    const device_array<word> in(values);
    const device_array<std::int32_t> cuts(offsets);
    const device_array<word> out(count + segments);
    wf::device::reduce_segments(in.data(), count, cuts.data(), segments, out.data(), seeded);
    ASSERT_TRUE(first_of(out, segments) == totals) << "lengths under 2^" << longest_shift;
    wf::device::scan_segments(in.data(), count, cuts.data(), segments, out.data(), seeded,
                              {.exclusive = true});
    ASSERT_TRUE(first_of(out, count) == prefixes) << "lengths under 2^" << longest_shift;
  }
}

struct mix_pair {
  template <class Pair>
  __host__ __device__ word operator()(const Pair& pair) const {
    return fingerprint{}.combine(thrust::get<0>(pair), thrust::get<1>(pair));
  }
};

struct is_odd {
  __host__ __device__ bool operator()(word value) const { return value % 2 == 1; }
};

// One iterator of every kind at once: each value is mixed with its own position.
auto numbered(const std::uint32_t* values) {
  return thrust::make_transform_iterator(
      thrust::make_zip_iterator(thrust::make_tuple(thrust::device_pointer_cast(values),
                                                   thrust::counting_iterator<std::int64_t>(0))),
      mix_pair{});
}

struct Iterators : OnGpu {
  void SetUp() override {
    OnGpu::SetUp();
    if (IsSkipped()) return;
    const auto elements = random_bytes<std::uint32_t>(most);
    for (const std::uint32_t element : elements)
      values.push_back(fingerprint{}.combine(element, values.size()));
    in = std::make_unique<device_array<std::uint32_t>>(elements);
  }

  [[nodiscard]] std::vector<word> strided(std::int64_t first, std::int64_t count, std::int64_t stride) const {
    std::vector<word> taken(count);
    for (std::int64_t i = 0; i < count; ++i) taken[i] = values[first + i * stride];
    return taken;
  }

  std::vector<word> values;  // What the iterator gives.
  std::unique_ptr<device_array<std::uint32_t>> in;
};

TEST_F(Iterators, FlatReductionsAndScans) {
  const device_array<word> out(most);
  for (const std::int64_t count : counts_at_edges()) {
    wf::device::reduce(numbered(in->data()), count, out.data(), op);
    ASSERT_EQ(out.to_host()[0], wf::host::reduce(values.data(), count, op)) << count;
    for (const wf::scan_mode mode : modes) {
      std::vector<word> expected(count);
      wf::host::scan(values.data(), count, expected.data(), op, mode);
      wf::device::scan(numbered(in->data()), count, out.data(), op, mode);
      ASSERT_TRUE(first_of(out, count) == expected) << count << ", " << mode.exclusive << mode.reverse;
    }
  }
}

TEST_F(Iterators, RowsAndColumns) {
  for (const std::int64_t rows : {0, 1, 2, 9, 513, 20'001}) {
    for (const std::int64_t columns : {0, 1, 3, 33, 511, 512, 20'001}) {
      if (rows * columns > most) continue;
      const device_array<word> totals(rows + columns + 1);
      const device_array<word> prefixes(rows * columns + 1);
      wf::device::reduce_rows(numbered(in->data()), rows, columns, totals.data(), op);
      wf::device::reduce_columns(numbered(in->data()), rows, columns, totals.data() + rows, op);
      wf::device::scan_columns(numbered(in->data()), rows, columns, prefixes.data(), op);
      std::vector<word> expected_totals(rows + columns);
      std::vector<word> expected_prefixes(rows * columns);
      for (std::int64_t i = 0; i < rows; ++i)
        expected_totals[i] = wf::host::reduce(values.data() + i * columns, columns, op);
      for (std::int64_t j = 0; j < columns; ++j) {
        std::vector<word> column = strided(j, rows, columns);
        expected_totals[rows + j] = wf::host::reduce(column.data(), rows, op);
        wf::host::scan(column.data(), rows, column.data(), op);
        for (std::int64_t i = 0; i < rows; ++i) expected_prefixes[i * columns + j] = column[i];
      }
      ASSERT_TRUE(first_of(totals, rows + columns) == expected_totals) << rows << " x " << columns;
      ASSERT_TRUE(first_of(prefixes, rows * columns) == expected_prefixes) << rows << " x " << columns;
    }
  }
}

TEST_F(Iterators, Segments) {
  for (const int longest_shift : {2, 11, 18}) {
    const std::vector<std::int32_t> offsets = random_offsets(most / 2, longest_shift);
    std::vector<word> expected;
    for (std::size_t i = 1; i < offsets.size(); ++i)
      expected.push_back(wf::host::reduce(&values[offsets[i - 1]], offsets[i] - offsets[i - 1], op));
    const device_array<std::int32_t> cuts(offsets);
    const device_array<word> out(expected.size());
    wf::device::reduce_segments(numbered(in->data()), offsets.back(), cuts.data(), std::ssize(expected),
                                out.data(), op);
    ASSERT_TRUE(out.to_host() == expected) << "lengths under 2^" << longest_shift;
  }
}

TEST_F(Iterators, SelectAndThenReduceWhatWasSelected) {
  std::vector<word> expected;
  std::copy_if(values.begin(), values.end(), std::back_inserter(expected), is_odd{});
  const device_array<word> kept(std::vector<word>(most, 0));
  const device_array<std::int64_t> selected(1);
  const device_array<word> total(1);
  wf::device::select(numbered(in->data()), most, kept.data(), most, selected.data(), is_odd{});
  wf::device::reduce(kept.data(), wf::count_on_device{selected.data(), values.size()}, total.data(), op);
  ASSERT_TRUE(first_of(kept, selected.to_host()[0]) == expected);
  EXPECT_EQ(total.to_host()[0], wf::host::reduce(expected.data(), std::ssize(expected), op));
}

TEST_F(Iterators, CountOnTheDeviceAtEveryEdgeAndOutOfRange) {
  const device_array<word> stored(values);
  const device_array<word> out(2);
  std::vector<std::int64_t> counts = counts_at_edges();
  counts.insert(counts.end(), {-5, most, most + 1});
  for (const std::int64_t count : counts) {
    const device_array<std::int64_t> given(std::vector<std::int64_t>{count});
    const wf::count_on_device limit{given.data(), most};
    wf::device::reduce(stored.data(), limit, out.data(), op);
    wf::device::reduce(numbered(in->data()), limit, out.data() + 1, op);
    const word expected = wf::host::reduce(values.data(), std::clamp<std::int64_t>(count, 0, most), op);
    ASSERT_EQ(out.to_host(), std::vector<word>(2, expected)) << count;
  }
}

TEST_F(Inputs, CountingPast32Bits) {
  constexpr std::int64_t count = (std::int64_t{1} << 32) + 3;
  const device_array<word> out(1);
  wf::device::reduce(thrust::counting_iterator<std::int64_t>(1), count, out.data(), wf::ops::sum<word>{});
  EXPECT_EQ(out.to_host()[0], word{count} * ((word{count} + 1) / 2));
}

// These become raw pointers, and so keep the kernels that load vectors. A device_vector's begin() is the
// second.
template <class Input>
constexpr bool becomes_pointer =
    std::is_pointer_v<decltype(wf::detail::unwrap_input<void>(std::declval<Input>()))>;
static_assert(becomes_pointer<thrust::device_ptr<float>>);
static_assert(becomes_pointer<thrust::detail::normal_iterator<thrust::device_ptr<const float>>>);
static_assert(!becomes_pointer<thrust::reverse_iterator<thrust::device_ptr<float>>>);

struct pair_fingerprint : indexed_fingerprint {
  __host__ __device__ word lift(wf::value_pair<std::uint32_t> pair, std::int64_t index) const {
    return combine(combine(pair.first, pair.second), index);
  }
};

TEST_F(Inputs, PairsOfTwoArrays) {
  const auto values = random_bytes<std::uint32_t>(2 * most);
  const device_array<std::uint32_t> in(values);
  const device_array<word> out(2);
  const thrust::device_ptr<std::uint32_t> x(in.data());
  for (const std::int64_t count : counts_at_edges()) {
    // The second array is misaligned, and then read backwards.
    wf::device::reduce(x, in.data() + most + 1, count, out.data(), pair_fingerprint{});
    wf::device::reduce(x, thrust::make_reverse_iterator(x + 2 * most), count, out.data() + 1,
                       pair_fingerprint{});
    std::vector<wf::value_pair<std::uint32_t>> forwards(count);
    std::vector<wf::value_pair<std::uint32_t>> backwards(count);
    for (std::int64_t i = 0; i < count; ++i) {
      forwards[i] = {values[i], values[most + 1 + i]};
      backwards[i] = {values[i], values[2 * most - 1 - i]};
    }
    const std::vector<word> expected = {wf::host::reduce(forwards.data(), count, pair_fingerprint{}),
                                        wf::host::reduce(backwards.data(), count, pair_fingerprint{})};
    ASSERT_EQ(out.to_host(), expected) << count;
  }
}

TEST_F(Inputs, DotAndArgmaxWithValue) {
  constexpr int count = 100'003;
  const std::vector<float> values = example::uniform(2 * count, -1, 1);
  const device_array<float> in(values);
  const float* const x = in.data();
  const float* const y = x + count;
  const device_array<float> product(1);
  const device_array<wf::indexed_value<float>> best(1);
  wf::device::reduce(x, y, count, product.data(), wf::ops::dot<float>{});
  wf::device::reduce(x, count, best.data(), wf::ops::argmax_with_value<float>{});

  std::vector<wf::value_pair<float>> pairs(count);
  for (int i = 0; i < count; ++i) pairs[i] = {values[i], values[count + i]};
  EXPECT_EQ(product.to_host()[0], wf::host::reduce(pairs.data(), count, wf::ops::dot<float>{}));
  const auto greatest = std::max_element(values.begin(), values.begin() + count);
  EXPECT_EQ(best.to_host()[0].value, *greatest);
  EXPECT_EQ(best.to_host()[0].index, greatest - values.begin());
}

TEST(InputArguments, AreRefusedByName) {
  const auto message = [](const auto& call) -> std::string {
    try {
      call();
    } catch (const wf::error& failure) {
      return failure.what();
    }
    return "no error";
  };
  word memory[4] = {};
  const auto* const halves = reinterpret_cast<const std::uint32_t*>(memory);
  const std::uint32_t* const none = nullptr;
  const std::int64_t* const no_count = nullptr;
  const auto starts = [&](const char* text, const auto& call) {
    EXPECT_TRUE(message(call).starts_with(text)) << message(call);
  };
  starts("input has the negative extent", [&] { wf::device::reduce(numbered(halves), -1, memory, op); });
  starts("the second input is a null pointer",
         [&] { wf::device::reduce(halves, none, 1, memory + 3, pair_fingerprint{}); });
  starts("output overlaps the second input",
         [&] { wf::device::reduce(halves, halves + 6, 1, memory + 3, pair_fingerprint{}); });
  starts("count is a null pointer",
         [&] { wf::device::reduce(memory, wf::count_on_device{no_count, 1}, memory + 3, op); });
}

}  // namespace
}  // namespace kernel_test
