#include "hardening/calls/formula_call.hpp"

#include <algorithm>

#include "support/exact_calls.hpp"
#include "support/random_rows.hpp"
#include "support/random_values.hpp"
#include "warpfold/ops/formulas.hpp"

namespace warpfold::test {
namespace {

template <class Real>
std::vector<uint64_t> formula_bits(const formula_call& work) {
  const auto repeated = [&](const array& values) {
    std::vector<Real> all;
    for (const int64_t place : values.where().repeated_to(work.output.where.shape).places())
      all.push_back(decode<Real>(values.type(), values.get(place)));
    return all;
  };
  const std::vector<Real> x = repeated(work.inputs[0]);
  const std::vector<Real> y = repeated(work.inputs[1]);
  const std::vector<Real> scale = repeated(work.inputs[2]);
  const std::vector<Real> kept = work.where ? repeated(*work.where) : std::vector<Real>(x.size(), 1);
  std::vector<uint64_t> bits(x.size(), 0);
  for (std::size_t i = 0; i < bits.size(); ++i) {
    if (kept[i] == 0) continue;
    bits[i] = encode(work.output.type, detail::evaluate_formula(work.chosen, x[i], y[i], scale[i],
                                                                static_cast<Real>(work.constant)));
  }
  return bits;
}

// Of ordinary size or of any size. Many are 0 or 1, which some formulas test for.
array random_arguments(dtype type, const layout& where, random_source& random) {
  const double spread = random.pick({1.0, 10.0, 200.0});
  array values =
      random.chance(0.3) ? hard_values(type, where, random) : random_floats(type, where, spread, 0.0, random);
  sprinkle_special_values(values, 0.02, random);
  for (const int64_t place : where.places()) {
    if (random.chance(0.2)) values.set(place, encode(type, random.below(2)));
  }
  return values;
}

}  // namespace

void formula_call::load_onto(stage& on) const {
  detail::formula_inputs given = {on.upload(inputs[0]), on.upload(inputs[1]), on.upload(inputs[2]),
                                  std::nullopt, constant};
  if (where) given.where = on.upload(*where);
  on.prepare({in_place ? guarded_copy(inputs[0]) : guarded_output(output.type, output.where)},
             [chosen = chosen, in_place = in_place, given](const std::vector<output_view>& results,
                                                           const launch_options& launch) {
               detail::formula_inputs arrays = given;
               if (in_place) arrays.x = results[0];
               detail::elementwise(chosen, arrays, results[0], launch.stream);
             });
}

std::string to_string(const formula_call& work) {
  return "the formula " + std::string(name(work.chosen)) + " with the constant " +
         std::to_string(work.constant) + (work.in_place ? ", in place" : "") +
         operand_line("x", work.inputs[0]) + operand_line("y", work.inputs[1]) +
         operand_line("scale", work.inputs[2]) + (work.where ? operand_line("where", *work.where) : "") +
         operand_line("output", work.output.type, work.output.where);
}

testing::AssertionResult are_right(const formula_call& work,
                                   const std::vector<std::vector<uint64_t>>& results) {
  const auto is_wide = [&](int input, bool is_read) {
    return is_read && work.inputs[input].type() == dtype::float64;
  };
  const bool is_double = work.output.type == dtype::float64 || is_wide(0, reads_x(work.chosen)) ||
                         is_wide(1, reads_y(work.chosen)) || is_wide(2, reads_scale(work.chosen));
  return have_bits(work, work.output.type, results[0],
                   is_double ? formula_bits<double>(work) : formula_bits<float>(work));
}

formula_call arbitrary_formula(uint64_t seed, int64_t most) {
  random_source random(seed);
  const extents shape = random_shape(most, random);
  const bool is_plain = random.chance(0.4);
  const dtype usual = random.pick(float_dtypes);
  const auto any_type = [&] { return is_plain ? usual : random.pick(float_dtypes); };
  const auto any_layout = [&] {
    const extents own = random.chance(0.3) ? random_broadcast_shape(shape, random) : shape;
    return is_plain ? dense(own) : random_layout(own, random);
  };
  formula_call work = {.chosen = random.pick(detail::all_formulas),
                       .inputs = {},
                       .output = {any_type(), is_plain ? dense(shape) : scrambled(shape, random)},
                       .constant = random.pick({0.3, 0.7, -1.0, 1e-3})};
  work.in_place = random.chance(0.15);
  for (int input = 0; input < 3; ++input) {
    const output_form form =
        input == 0 && work.in_place ? work.output : output_form{any_type(), any_layout()};
    work.inputs.push_back(random_arguments(form.type, form.where, random));
  }
  if (random.chance(0.3)) work.where = random_mask(any_layout(), 0.7, random);
  return work;
}

}  // namespace warpfold::test
