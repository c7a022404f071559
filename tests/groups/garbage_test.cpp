// A GPU cannot check windows, prepared groups or edges without waiting. Bad ones give meaningless results,
// but no stray access.
#include "groups/fixture.hpp"
#include "support/exact_calls.hpp"
#include "support/random_bins.hpp"
#include "support/random_groups.hpp"
#include "support/random_values.hpp"

namespace warpfold::test {
namespace {

class UncheckedGroups : public device_test {
 protected:
  // A fault or a stray write throws. A new stage lets a sanitizer see a stray read too.
  template <class Call>
  void expect_in_bounds(const Call& bad, const Call& good) {
    ASSERT_NO_THROW(stage(device()).run(bad)) << to_string(bad);
    expect(runs_right(good, on_device()));
  }

  // Each has `count` values that pass for indices into `length` values.
  std::vector<array> bad_indices(int64_t count, int64_t length) {
    std::vector<array> all;
    for (const dtype type : {dtype::int32, dtype::int64}) {
      number_list near(count);
      number_list extremes(count);
      number_list zigzag(count);
      for (int64_t i = 0; i < count; ++i) {
        near[i] = random().below(length + 200) - 100;
        extremes[i] =
            random().pick<number>({lowest_of(type), highest_of(type), -1, 0, 1.0L * length, length + 1.0L});
        zigzag[i] = i % 2 == 0 ? 0 : length;  // These add up to far more work than the array holds.
      }
      all.insert(all.end(), {array_of(type, near), array_of(type, extremes), array_of(type, zigzag),
                             random_bits(type, dense({count}), random())});
    }
    return all;
  }

  // A plain sum, an exact one, a weighted mean or any other reduction.
  call any_reduction(const geometry& shape) {
    const int kind = random().below(5);
    if (kind == 0) return random_call(float32_sum, shape, random());
    if (kind == 1) return random_exact_call(float32_sum, shape, true, random());
    if (kind == 2) return random_call({reduction::argmin, dtype::float32, dtype::int64}, shape, random());
    geometry masked = with_values_left_out(shape, random());
    masked.gives_empty = true;
    if (kind == 3) return random_call(random_signature(masked, random()), masked, random());
    return random_pair_call({reduction::mean, dtype::float32, dtype::float64, dtype::float64}, masked,
                            random());
  }

  // Prepared groups of single values and of rows, few and many.
  std::vector<geometry> shapes() {
    const auto draw = [&](int64_t length, int64_t count, const extents& features) {
      const labelling by = random_labels(dtype::int32, dense({length}), count, label_spread::zipf, random());
      return with_prepared_groups(labelled(by, features), random());
    };
    return {draw(100, 3, {}),     draw(70'000, 40, {}), draw(300, 17'000, {}),
            draw(9000, 300, {3}), draw(9000, 9, {16}),  draw(600, 50, {132})};
  }
};

INSTANTIATE_TEST_SUITE_P(, UncheckedGroups, testing::Values(device_id::cuda()), device_suffix);

TEST_P(UncheckedGroups, BadWindowsStayInBounds) {
  for (const geometry& shape : shapes()) {
    const call good = random_call(float32_sum, shape, random());
    const std::vector<array> bounds = bad_indices(shape.output_shape()[0], shape.input.shape[0]);
    for (const array& ends : bounds) {
      for (const array& begins : {random().pick(bounds), array(ends.type(), ends.where())}) {
        call work = any_reduction(shape);
        work.groups.reset();
        work.windows = {begins, ends};
        expect_in_bounds(work, good);
      }
    }
  }
}

TEST_P(UncheckedGroups, BadOrdersAndOffsetsStayInBounds) {
  for (const geometry& shape : shapes()) {
    const call good = random_call(float32_sum, shape, random());
    const int64_t length = shape.input.shape[0];
    const std::vector<array> orders = bad_indices(length, length);
    const std::vector<array> offsets = bad_indices(shape.output_shape()[0] + 1, length);
    const prepared_groups& sound = good.groups.value();
    for (std::size_t i = 0; i < orders.size(); ++i) {
      for (const prepared_groups& groups : {prepared_groups{orders[i], sound.offsets},
                                            {sound.order, offsets[i]},
                                            {random().pick(orders), offsets[i]}}) {
        call work = any_reduction(shape);
        work.groups = groups;
        expect_in_bounds(work, good);
      }
    }
  }
}

TEST_P(UncheckedGroups, BadWindowsAndOffsetsOfNoValuesStayInBounds) {
  const call good = {.op = reduction::sum, .input = float32s({1, 2})};
  for (const array& bounds : bad_indices(50, 0)) {
    for (const bool exact : {false, true}) {
      call work = {.op = reduction::sum, .input = shaped({0, 4}, {}), .exact = exact};
      work.groups = {int64s({}), bounds};
      expect_in_bounds(work, good);
      work.groups.reset();
      work.windows = {array(bounds.type(), bounds.where()), bounds};
      expect_in_bounds(work, good);
    }
  }
}

TEST_P(UncheckedGroups, BadEdgesStayInBounds) {
  for (const dtype type : {dtype::float32, dtype::float64, dtype::uint8, dtype::int64}) {
    for (const int64_t bins : {1, 100, 4096, 70'000}) {
      const array rising = uniform_edges(type, bins, 0, 200);
      const bin_call good = {values_around(rising, type, dense({20'001}), random()), rising, dense({bins})};
      array spotted = rising;
      for (const int64_t index : {int64_t{0}, bins / 2, bins}) spotted.set(index, random().bits());
      array with_nans = uniform_edges(dtype::float64, bins, 0, 200);
      with_nans.set(random().pick({int64_t{0}, bins / 2, bins}), encode(dtype::float64, nan));
      for (const array& edges : {uniform_edges(type, bins, 200, 0),
                                 random_bits(type, dense({bins + 1}), random()), spotted, with_nans}) {
        bin_call work = good;
        work.edges = edges;
        if (random().chance(0.4)) work.weights = hard_values(dtype::float32, work.input.where(), random());
        work.exact = random().chance(0.5);
        expect_in_bounds(work, good);
      }
    }
  }
}

}  // namespace
}  // namespace warpfold::test
