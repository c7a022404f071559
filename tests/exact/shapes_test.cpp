// Exact reductions of every type and shape, against MPFR.
#include "support/exact_calls.hpp"
#include "support/fixture.hpp"
#include "support/random_values.hpp"

namespace warpfold::test {
namespace {

class ExactShapes : public device_test {
 protected:
  void TearDown() override { set_thread_count(0); }

  void check_exact(signature types, const geometry& shape, bool hard, call_site site = call_site::here()) {
    check(random_exact_call(types, shape, hard, random()), site);
  }

  // The sums of both wide floats, then `draws` random signatures as the shape stands and with values left
  // out.
  void sweep_exact(const geometry& shape, int draws = 2, call_site site = call_site::here()) {
    for (const dtype type : {dtype::float32, dtype::float64})
      check_exact({reduction::sum, type, type}, shape, random().chance(0.5), site);
    for (int draw = 0; draw < draws; ++draw) {
      check_exact(random().pick(signatures_), shape, random().chance(0.5), site);
      check_exact(random().pick(signatures_), with_values_left_out(shape, random()), random().chance(0.5),
                  site);
    }
  }

  void check_drawn(int count, int64_t most_values) {
    for (uint64_t seed = random().bits() >> 32; count-- > 0; ++seed)
      expect(runs_right(arbitrary_exact_call(seed, most_values), on_device()) << "\n  seed " << seed);
  }

 private:
  std::vector<signature> signatures_ = exact_signatures();
};

using ExactFlat = ExactShapes;
using ExactThreads = ExactShapes;
INSTANTIATE_TEST_SUITE_P(, ExactShapes, testing::Values(device_id::cpu(), device_id::cuda()), device_suffix);
INSTANTIATE_TEST_SUITE_P(, ExactFlat, testing::Values(device_id::cpu(), device_id::cuda()), device_suffix);
INSTANTIATE_TEST_SUITE_P(, ExactThreads, testing::Values(device_id::cpu()), device_suffix);
WARPFOLD_SUITE(ExactHeavy);

TEST_P(ExactFlat, EverySignature) {
  for (const signature types : exact_signatures()) {
    for (const bool hard : {false, true}) {
      check_exact(types, {.input = dense({random_extent(100, random())})}, hard);
      check_exact(types, {.input = dense({9000 + random().below(9000)}).shifted(random().below(8))}, hard);
      check_exact(types, with_values_left_out({.input = dense({5000})}, random()), hard);
    }
  }
}

TEST_P(ExactFlat, BothSidesOfEveryPowerOfTwo) {
  for (int64_t edge = 1; edge <= 1 << 17; edge *= 2) {
    for (const int64_t length : {edge - 1, edge, edge + 1})
      sweep_exact({.input = dense({length}).shifted(random().below(4))}, 1);
  }
}

// Each width of the range of exponents takes its own number of slices or bins, and its own place among limbs.
TEST_P(ExactFlat, RangesOfEveryWidth) {
  for (const dtype type : {dtype::float32, dtype::float64}) {
    const int top = 2 * format_of(type).bias();
    for (int width = 0; width <= top; width += width < 300 ? 1 : 97) {
      const int least = random().pick({0, top - width, (top - width) / 2, random().below(top - width + 1)});
      const array values =
          random_floats(type, dense({width % 8 == 0 ? 10'000 : 1100}), least, least + width, random());
      for (const reduction op : {reduction::sum, reduction::norm, reduction::std})
        check(exact_call(op, values));
    }
  }
}

// Values of one sign with every bit set fill a bin as fast as any can. The few others keep the range wide.
TEST_P(ExactFlat, FullSignificandsOfOneSign) {
  for (const dtype type : {dtype::float32, dtype::float64}) {
    const float_format format = format_of(type);
    for (const uint64_t bits : {format.infinity() - 1, format.one() - 1, format.sign() + 2 * format.one() / 3,
                                format.least_normal() - 1}) {
      std::vector<uint64_t> values(150'000, bits);
      for (const reduction op : {reduction::mean, reduction::norm})
        check(exact_call(op, array_of_bits(type, values)));
      for (std::size_t i = 0; i < values.size(); i += 500) values[i] = 1;
      for (const reduction op : {reduction::mean, reduction::std})
        check(exact_call(op, array_of_bits(type, values)));
    }
  }
}

// More products than a bin holds, each as large as any in its bin.
TEST_P(ExactFlat, FullProductsOfOneSign) {
  const uint64_t full = format_of(dtype::float64).one() - 1;
  for (const uint64_t binade : {0, 1, 2, 3}) {
    std::vector<uint64_t> values(600'000, full + (binade << 52));
    for (std::size_t i = 0; i < values.size(); i += 500) values[i] = 1;
    call work = exact_call(reduction::dot, array_of_bits(dtype::float64, values));
    work.partner = filled(dtype::float64, work.input.where(), -decode(dtype::float64, full));
    set_thread_count(1);
    check(work);
  }
}

// The scale drifts, and jumps, so that no choice made early suits the rest.
TEST_P(ExactFlat, ExponentsThatMove) {
  for (const dtype type : {dtype::float32, dtype::float64}) {
    std::vector<uint64_t> values;
    while (values.size() < 300'000) {
      const auto piece = hard_values(type, dense({random_extent(20'000, random())}), random()).elements();
      values.insert(values.end(), piece.begin(), piece.end());
    }
    for (const reduction op : {reduction::mean, reduction::std})
      check(exact_call(op, array_of_bits(type, values)));
    for (std::size_t i = values.size(); i-- > 1;) values.push_back(values[i] ^ format_of(type).sign());
    expect_result(exact_call(reduction::sum, array_of_bits(type, values)), {decode(type, values[0])});
  }
}

TEST_P(ExactShapes, RowsAndColumns) {
  for (const auto& [rows, length] : std::vector<std::pair<int64_t, int64_t>>{{3000, 1},
                                                                             {2000, 3},
                                                                             {700, 33},
                                                                             {130, 256},
                                                                             {67, 1023},
                                                                             {40, 1024},
                                                                             {33, 2049},
                                                                             {5, 20'000},
                                                                             {2, 70'001}}) {
    sweep_exact({.input = dense({rows, length}), .axes = {1}});
    sweep_exact({.input = padded(rows, length, 3), .axes = {1}}, 1);
    sweep_exact({.input = dense({length, rows}), .axes = {0}});
  }
}

TEST_P(ExactShapes, EverySubsetOfAxesInAnyLayout) {
  for (int subset = 0; subset < 16; ++subset) {
    axis_list axes;
    for (int axis = 0; axis < 4; ++axis) {
      if ((subset >> axis & 1) != 0) axes.push_back(axis);
    }
    sweep_exact({.input = dense({5, 7, 3, 37}), .axes = axes}, 1);
    sweep_exact(
        with_scrambled_operands({.input = scrambled({5, 7, 3, 37}, random()), .axes = axes}, random()), 1);
  }
  sweep_exact({.input = dense({30'000}).stepped(0, 3).flipped(0)});
  sweep_exact({.input = dense({300, 200}).broadcast(0)});
}

TEST_P(ExactShapes, Segments) {
  for (const extents& features : {extents{}, extents{3}, extents{2, 9}}) {
    sweep_exact(segmented(mixed_lengths(), features));
    sweep_exact(segmented(power_law_lengths(4000, random()), features));
    sweep_exact(segmented(mostly_empty_lengths(300, 0.1, random()), features));
    sweep_exact(segmented({0, 0}, features), 1);
  }
  sweep_exact(segmented({3, 250'000, 0, 1024, 5}));
}

TEST_P(ExactShapes, SpecialValuesStayInTheirOwnOutputs) {
  for (const signature types : exact_signatures()) {
    if (!is_float(types.input)) continue;
    const int64_t length = random().pick({5, 100, 1500});
    call work = random_exact_call(types, {.input = dense({20, length}), .axes = {1}}, false, random());
    sprinkle_special_values(work.input, 1.5 / length, random());
    if (work.partner) sprinkle_special_values(*work.partner, 1.5 / length, random());
    check(work);
  }
}

TEST_P(ExactShapes, SmallRandomCalls) { check_drawn(2500, 1000); }
TEST_P(ExactShapes, MediumRandomCalls) { check_drawn(400, 40'000); }
TEST_P(ExactShapes, LargeRandomCalls) { check_drawn(30, 1'000'000); }

TEST_P(ExactThreads, EveryCountGivesTheSameBits) {
  for (const geometry& shape : {geometry{.input = dense({700'003})},
                                {.input = dense({3, 200'001}), .axes = {1}},
                                {.input = dense({2001, 300}), .axes = {1}},
                                {.input = dense({40'001, 19}), .axes = {0}},
                                segmented({5, 300'000, 0, 7, 200'000, 1000, 1000})}) {
    for (const signature types : {signature{reduction::mean, dtype::float64, dtype::float64},
                                  {reduction::std, dtype::float32, dtype::float64}}) {
      check_on_any_threads(random_exact_call(types, shape, true, random()));
    }
  }
}

// One row, repeated by a stride of 0.
TEST_P(ExactHeavy, MoreThanTwoToThe32Values) {
  constexpr int64_t rows = 4097;
  constexpr int64_t length = 1 << 20;
  for (const dtype type : {dtype::float32, dtype::float64}) {
    const number full = decode(type, format_of(type).one() - 1);
    const array row = filled(type, dense({length}), full);
    device_array memory(device());
    ExactSum total(type, exact_kind::sums, device());
    total.add(memory.upload(row).broadcast_to({rows, length}));
    EXPECT_EQ(total.count(), rows * length);
    EXPECT_EQ(total.result<double>(reduction::mean), full);
    EXPECT_EQ(total.result<double>(), static_cast<double>(full) * (rows * length));
  }
}

}  // namespace
}  // namespace warpfold::test
