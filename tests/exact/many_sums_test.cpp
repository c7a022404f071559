// Tens of thousands of short exact sums in one call, which a GPU first tries in interval arithmetic.
#include "support/exact_calls.hpp"
#include "support/fixture.hpp"
#include "support/random_values.hpp"

namespace warpfold::test {
namespace {

constexpr int64_t many = 17'000;

class ManyExactSums : public device_test {
 protected:
  static std::vector<signature> float_sums() {
    std::vector<signature> all = exact_signatures();
    std::erase_if(all, [](signature each) {
      return !is_float(each.input) || (each.op != reduction::sum && each.op != reduction::mean);
    });
    return all;
  }

  void check_drawn(const geometry& shape, call_site site = call_site::here()) {
    for (const dtype type : {dtype::float32, dtype::float64})
      check(random_exact_call({reduction::sum, type, type}, shape, true, random()), site);
    check(random_exact_call(random().pick(float_sums()), shape, false, random()), site);
    const geometry masked = with_values_left_out(with_scrambled_operands(shape, random()), random());
    check(random_exact_call(random().pick(float_sums()), masked, true, random()), site);
  }

  // Sums, means and variances of `values`, in rows of `length`.
  void check_rows(const array& values, int64_t length, call_site site = call_site::here()) {
    array rows(values.type(), dense({values.where().size() / length, length}));
    rows.bytes() = values.bytes();
    for (const reduction op : {reduction::sum, reduction::mean, reduction::var})
      check({.op = op, .input = rows, .axes = {1}, .exact = true}, site);
  }
};

INSTANTIATE_TEST_SUITE_P(, ManyExactSums, testing::Values(device_id::cpu(), device_id::cuda()),
                         device_suffix);

TEST_P(ManyExactSums, EverySignature) {
  for (const signature types : float_sums()) {
    const geometry shape = {.input = dense({many, random().pick({1, 2, 3, 5, 6})}), .axes = {1}};
    check(random_exact_call(types, shape, true, random()));
    call special = random_exact_call(types, with_values_left_out(shape, random()), false, random());
    sprinkle_special_values(special.input, 0.2, random());
    check(special);
  }
}

TEST_P(ManyExactSums, EveryVariance) {
  for (const signature types : exact_signatures()) {
    if (types.op != reduction::var) continue;
    for (const bool hard : {false, true}) {
      const int64_t length = random().pick({1, 2, 3, 9});
      const geometry shape = hard ? geometry{.input = dense({many, length}), .axes = {1}}
                                  : geometry{.input = dense({length, many}), .axes = {0}};
      call work = random_exact_call(types, shape, hard, random());
      work.correction = random().below(2);
      if (is_float(types.input)) sprinkle_special_values(work.input, 0.01, random());
      check(work);
    }
  }
}

// A large common offset cancels most of the bits of the two sums, and all of them where the values are equal.
TEST_P(ManyExactSums, VariancesOfCloseValues) {
  for (const dtype type : {dtype::float32, dtype::float64, dtype::int64}) {
    for (const int spread : {1, 4, 1000}) {
      const uint64_t offset = is_float(type) ? format_of(type).one() + 0x123456 : (uint64_t{1} << 53) - 500;
      std::vector<uint64_t> values(3 * many);
      for (uint64_t& bits : values) bits = offset + random().below(spread);
      check_rows(array_of_bits(type, values), 3);
    }
  }
}

// Few bits over a range a little wider than the type's own give halfway cases, and others that a last bit
// tips. At the ends of the range come overflow on the way, and underflow of a mean.
TEST_P(ManyExactSums, HalfwayCasesAndTheirNeighbours) {
  for (const dtype type : {dtype::float32, dtype::float64}) {
    const int top = 2 * format_of(type).bias();
    for (const auto& [width, bits] : {std::pair{2, 64}, {30, 1}, {60, 1}, {60, 64}, {120, 0}}) {
      for (const int least : {0, top / 4, top - width}) {
        const int64_t length = random().pick({3, 4, 6});
        check_rows(random_floats(type, dense({many * length}), least, least + width, random(), bits), length);
      }
    }
  }
}

TEST_P(ManyExactSums, ZerosKeepTheirSigns) {
  for (const dtype type : {dtype::bfloat16, dtype::float32, dtype::float64}) {
    const float_format format = format_of(type);
    std::vector<uint64_t> values(3 * many);
    for (uint64_t& bits : values)
      bits = random().pick<uint64_t>({0, 0, 1, format.one()}) | (random().chance(0.7) ? format.sign() : 0);
    check_rows(array_of_bits(type, values), 3);
  }
}

TEST_P(ManyExactSums, OneThatCancelsAmongOthers) {
  for (const dtype type : {dtype::float32, dtype::float64}) {
    const number large = type == dtype::float32 ? 0x1p120 : 0x1p900;
    for (const int64_t row : {int64_t{0}, many / 2, many - 1}) {
      std::vector<number> values(6 * many, 1);
      std::ranges::copy(std::vector<number>{large, 0x1p60, 3, -0x1p60, -large, 0}, values.begin() + 6 * row);
      std::vector<number> expected(many, 6);
      expected[row] = 3;
      expect_result({.op = reduction::sum,
                     .input = array_of(type, values, dense({many, 6})),
                     .axes = {1},
                     .exact = true},
                    expected);
    }
  }
}

TEST_P(ManyExactSums, RowsColumnsAndSeveralAxes) {
  for (const int64_t length : {0, 17, 40}) check_drawn({.input = dense({many, length}), .axes = {1}});
  check_drawn({.input = dense({9, many}), .axes = {0}});
  check_drawn({.input = dense({70, 8, 31, 33}), .axes = {0, 2, 3}});
  check_drawn({.input = padded(800, 700, 3)});
}

TEST_P(ManyExactSums, Segments) {
  check_drawn(segmented(power_law_lengths(300'000, random())));
  check_drawn(segmented(mostly_empty_lengths(many, 0.1, random()), {3}));
  check_drawn(segmented(mostly_empty_lengths(1000, 0.3, random()), {35}));
}

// The second half of a long segment cancels the first, so several blocks must settle it together.
TEST_P(ManyExactSums, ALongSegmentThatIsLeftUndecided) {
  constexpr int64_t half = 200'000;
  for (const dtype type : {dtype::float32, dtype::float64}) {
    std::vector<int64_t> lengths(many, 1);
    lengths[100] = 2 * half + 1;
    call work = random_exact_call({reduction::sum, type, type}, segmented(lengths), false, random());
    const array wide = random_floats(type, dense({half}), 10, 240, random());
    for (int64_t i = 0; i < half; ++i) {
      work.input.set(100 + i, wide.get(i) + (type == dtype::float64 ? uint64_t{1000} << 52 : 0));
      work.input.set(101 + half + i, work.input.get(100 + i) ^ format_of(type).sign());
    }
    check(work);
  }
}

}  // namespace
}  // namespace warpfold::test
