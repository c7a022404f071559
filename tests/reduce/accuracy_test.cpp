// The documented error bounds, against MPFR, on data chosen to be hard.
#include <algorithm>
#include <cmath>

#include "support/bounds.hpp"
#include "support/fixture.hpp"
#include "support/true_value.hpp"

namespace warpfold::test {
namespace {

using enum reduction;

class Accuracy : public device_test {
 protected:
  // `draw(index)` gives the values, which are then rounded to each type.
  template <class Draw>
  void check_bounds(const std::vector<reduction>& ops, const std::vector<dtype>& types, const Draw& draw) {
    for (const int size : {2, 3, 100, 4099}) {
      std::vector<number> values(size);
      for (int index = 0; index < size; ++index) values[index] = draw(index);
      for (const dtype type : types) {
        for (const reduction op : ops) check_bound(op, type, values);
      }
    }
  }

  void check_bound(reduction op, dtype type, const std::vector<number>& values) {
    call work{.op = op, .input = array_of(type, values), .correction = op == std ? 1.0 : 0.0};
    if (op == dot) work.partner = array_of(type, {values.rbegin(), values.rend()});
    for_each_sample(work, [&](const sample& from) {
      const number truth = true_value(op, from, work.correction);
      for (const dtype result : result_types(op, type)) {
        if (!is_float(result)) continue;
        work.result = result;
        const uint64_t got = on_device().run(work)[0][0];
        const interval allowed = within_bound(op, result, from, work.correction, truth);
        expect(testing::AssertionResult(allowed.contains(got))
               << to_string(work) << "\n  gave " << show(result, got) << ", outside " << to_string(allowed));
      }
    });
  }

  number centred() { return random().fraction() + random().fraction() - 1; }

  const std::vector<dtype> floats_ = {float_dtypes.begin(), float_dtypes.end()};
  const std::vector<reduction> all_but_prod_ = {sum, mean, sum_of_squares, dot, var, std, norm, logsumexp};
};

INSTANTIATE_TEST_SUITE_P(, Accuracy, testing::Values(device_id::cpu(), device_id::cuda()), device_suffix);

TEST_P(Accuracy, ValuesThatCancel) {
  check_bounds(all_but_prod_, floats_, [&](int) { return centred(); });
}

TEST_P(Accuracy, ValuesThatRise) {
  check_bounds(all_but_prod_, floats_, [](int index) { return index / 777.0L; });
}

TEST_P(Accuracy, WideExponents) {
  check_bounds(all_but_prod_, floats_, [&](int) { return std::ldexp(centred(), 5 - random().below(40)); });
}

// The first value is the variance's pivot.
TEST_P(Accuracy, AnOutlierComesFirst) {
  check_bounds(all_but_prod_, floats_, [&](int index) { return index == 0 ? 200 : centred(); });
}

TEST_P(Accuracy, LargeOffsets) {
  check_bounds(all_but_prod_, {dtype::float32}, [&](int) { return 1e7 + 4 * centred(); });
  check_bounds(all_but_prod_, {dtype::float64}, [&](int) { return -1e15 + centred(); });
  check_bounds({mean, var, std, norm}, {dtype::int64, dtype::uint64},
               [&](int) { return 0x1p62L + random().below(99); });
}

TEST_P(Accuracy, IntegersOverTheirWholeRange) {
  for (const dtype type : all_dtypes) {
    if (is_float(type)) continue;
    check_bounds({sum, mean, sum_of_squares, dot, var, std, norm}, {type},
                 [&](int) { return decode(type, truncated(type, random().bits())); });
  }
}

TEST_P(Accuracy, Products) {
  check_bounds({prod}, floats_, [&](int) { return 1 + centred() / 32; });
}

TEST_P(Accuracy, NormAtEveryScale) {
  for (const dtype type : {dtype::bfloat16, dtype::float32, dtype::float64}) {
    const int bias = format_of(type).bias();
    for (int exponent = -bias - 8; exponent <= bias; exponent += bias / 20) {
      check_bounds({norm}, {type}, [&](int) { return std::ldexp(centred(), exponent - random().below(8)); });
    }
  }
}

TEST_P(Accuracy, LogsumexpWhereExpLeavesTheRange) {
  for (const number centre : {-20'000, -100, 100, 20'000})
    check_bounds({logsumexp}, floats_, [&](int) { return centre + 900 * centred(); });
}

// The proven bound is far from tight. This holds typical data to a few roundings, at any offset.
TEST_P(Accuracy, AnOffsetCostsTheVarianceNothing) {
  for (const number offset : {0.0, 1e3, 1e7}) {
    std::vector<number> values(100'003);
    std::ranges::generate(values, [&] { return offset + 4 * centred(); });
    const call work{var, array_of(dtype::float32, values)};
    const auto got = decode<double>(dtype::float32, on_device().run(work)[0][0]);
    for_each_sample(work, [&](const sample& from) {
      EXPECT_NEAR(got / static_cast<double>(true_value(var, from, 0)), 1, 8 * 0x1p-24)
          << "at offset " << offset;
    });
  }
}

}  // namespace
}  // namespace warpfold::test
