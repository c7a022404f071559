// The element-wise formulas, bit for bit against scalar loops.
#include <cmath>
#include <optional>
#include <vector>

#include "support/fixture.hpp"
#include "support/random_values.hpp"
#include "support/refusal.hpp"
#include "warpfold/ops/formulas.hpp"

namespace warpfold::test {
namespace {

using detail::formula;

constexpr double constant = 0.3;

// functions_test.cpp checks the definitions that this takes from the library.
template <class Real>
Real plain_formula(formula chosen, Real x, Real y, Real scale) {
  constexpr auto c = static_cast<Real>(constant);
  switch (chosen) {
    case formula::copy: return scale;
    case formula::product: return x * scale;
    case formula::quotient: return scale / x;
    case formula::difference: return (x - y) * scale;
    case formula::ratio: return (x / y) * scale;
    case formula::exponential: return detail::exponential(x - y) * scale;
    case formula::equality: return static_cast<Real>(x == y) * scale;
    case formula::cofactor: return x == 0 ? (y == 1 ? scale : 0) : (y == 0 ? scale / x : 0);
    case formula::sqrt: return std::sqrt(x);
    case formula::square: return x * x;
    case formula::cube: return x * x * x;
    case formula::multiply: return x * c;
    case formula::divide: return x / c;
    case formula::add: return std::fma(c, y, x);
    case formula::lerp: return std::fma(c, y - x, x);
    case formula::addcmul: return std::fma(c * y, scale, x);
    case formula::addcdiv: return std::fma(c, y / scale, x);
    default: return detail::evaluate_formula(chosen, x, y, scale, c);
  }
}

class Elementwise : public device_test {
 protected:
  // Draws the types, the layouts and the axes along which each input repeats.
  void check_formula(formula chosen, const extents& shape) {
    const bool is_plain = random().chance(0.3);
    const auto any_type = [&] { return is_plain ? dtype::float32 : random().pick(float_dtypes); };
    const auto any_layout = [&](extents own) {
      for (int64_t& extent : own) extent = random().chance(0.25) ? 1 : extent;
      return is_plain ? dense(own) : scrambled(own, random());
    };
    const array x = draw(any_type(), any_layout(shape));
    const array y = draw(any_type(), any_layout(shape));
    const array scale = draw(any_type(), any_layout(shape));
    const array mask = random_mask(any_layout(shape), 0.7, random());
    const bool has_mask = random().chance(0.5);
    array got(any_type(), (is_plain ? dense(shape) : scrambled(shape, random())).shifted(64), poison);
    got.bytes().resize(got.bytes().size() + 512, poison);
    array wanted = got;

    std::vector<device_array> memory;
    const auto upload = [&](const array& values) { return memory.emplace_back(device()).upload(values); };
    detail::formula_inputs inputs = {upload(x), upload(y), upload(scale), std::nullopt, constant};
    if (has_mask) inputs.where = upload(mask);
    detail::elementwise(chosen, inputs, upload(got), nullptr);
    memory.back().download(got);
    synchronize(device());

    const auto is_double = [](const array& each) { return each.type() == dtype::float64; };
    const bool is_wide = is_double(got) || (reads_scale(chosen) && is_double(scale)) ||
                         (reads_x(chosen) && is_double(x)) || (reads_y(chosen) && is_double(y));
    const std::vector<number> xs = repeated(x, shape);
    const std::vector<number> ys = repeated(y, shape);
    const std::vector<number> scales = repeated(scale, shape);
    const std::vector<number> kept = repeated(mask, shape);
    const std::vector<int64_t> places = wanted.where().places();
    for (std::size_t i = 0; i < places.size(); ++i) {
      const auto in = [&]<class Real>(Real /*type*/) -> number {
        return plain_formula(chosen, static_cast<Real>(xs[i]), static_cast<Real>(ys[i]),
                             static_cast<Real>(scales[i]));
      };
      const number result = is_wide ? in(0.0) : in(0.0F);
      wanted.set(places[i], encode(wanted.type(), has_mask && kept[i] == 0 ? 0 : result));
    }
    EXPECT_TRUE(got.bytes() == wanted.bytes()) << name(chosen) << " into " << to_string(got.where());
  }

 private:
  // Many values are 0 or 1, which two of the formulas test for.
  array draw(dtype type, const layout& where) {
    array values = random_values({reduction::sum, type, type}, where, 1, random());
    sprinkle_special_values(values, 0.05, random());
    for (const int64_t place : where.places()) {
      if (random().chance(0.4)) values.set(place, encode(type, random().below(2)));
    }
    return values;
  }

  static std::vector<number> repeated(const array& values, const extents& shape) {
    std::vector<number> all;
    for (const int64_t place : values.where().repeated_to(shape).places())
      all.push_back(decode(values.type(), values.get(place)));
    return all;
  }
};

INSTANTIATE_TEST_SUITE_P(, Elementwise, testing::Values(device_id::cpu(), device_id::cuda()), device_suffix);

TEST_P(Elementwise, EveryFormulaOnBothSidesOfEachTileEdge) {
  for (const formula chosen : detail::all_formulas) {
    check_formula(chosen, {});
    for (const int64_t length : {0, 1, 7, 8, 9, 1023, 1024, 1025, 2047, 2049})
      check_formula(chosen, {length});
  }
}

TEST_P(Elementwise, RandomShapes) {
  for (int draw = 0; draw < 300; ++draw) {
    extents shape;
    for (int axes = 1 + random().below(4), most = 200; axes > 0; --axes, most = most / 6 + 2)
      shape.push_back(1 + random().below(most));
    check_formula(random().pick(detail::all_formulas), shape);
  }
}

TEST_P(Elementwise, ArraysThatSeveralThreadsShare) {
  for (const extents& shape : {extents{300'007}, extents{3, 100'003}, extents{100'003, 3}})
    check_formula(formula::difference, shape);
}

TEST_P(Elementwise, TheOutputMayBeAnInput) {
  std::vector<number> values;
  std::vector<number> cubes;
  for (int i = 0; i < 3000; ++i) {
    values.push_back(i % 7);
    cubes.push_back(values[i] * values[i] * values[i]);
  }
  for (const dtype type : float_dtypes) {
    array both = array_of(type, values, scrambled({3, 1000}, random()));
    device_array memory(device());
    const output_view place = memory.upload(both);
    detail::elementwise(formula::cube, {place, {}, {}, {}}, place, nullptr);
    memory.download(both);
    synchronize(device());
    EXPECT_TRUE(both.numbers() == cubes) << name(type);
  }
}

TEST_P(Elementwise, BadArraysAreRefused) {
  const buffer memory(device(), 64);
  const auto floats = [&](int64_t first, int64_t count) {
    return output_view(memory.data<float>() + first, dtype::float32, {count}, device());
  };
  const auto copy = [&](const input_view& scale, const output_view& output) {
    return [=] { detail::elementwise(formula::copy, {{}, {}, scale, {}}, output, nullptr); };
  };
  EXPECT_TRUE(throws(copy(floats(0, 3), floats(4, 4)), WF_INVALID_ARGUMENT, {"scale", "broadcast"}));
  EXPECT_TRUE(throws(copy(floats(0, 4), floats(2, 4)), WF_INVALID_ARGUMENT, {"overlaps scale"}));
  EXPECT_TRUE(throws(copy({memory.data<void>(), dtype::int32, {4}, device()}, floats(4, 4)),
                     WF_UNSUPPORTED_TYPE, {"scale", "int32"}));
}

}  // namespace
}  // namespace warpfold::test
