#include "support/random_rows.hpp"

#include <algorithm>

#include "support/random_call.hpp"
#include "support/random_values.hpp"

namespace warpfold::test {
namespace {

bool shares_places(const layout& where) {
  for (int axis = 0; axis < where.rank(); ++axis) {
    if (where.shape[axis] > 1 && where.strides[axis] == 0) return true;
  }
  return false;
}

void add_targets(row_call& work, const layout& where, bool scrambles, random_source& random) {
  const int64_t classes = work.input.where().shape.back();
  std::vector<dtype> types = {dtype::int64};
  if (scrambles) types.insert(types.end(), {dtype::int32, dtype::uint32, dtype::uint64});
  if (scrambles && classes <= 127)
    types.insert(types.end(), {dtype::int8, dtype::uint8, dtype::int16, dtype::uint16});
  const dtype type = random.pick(types);
  if (is_unsigned(type) || random.chance(0.2)) work.ignore_index = random.pick({0, 1, 127});

  work.targets.emplace(type, where, 0x7e);
  for (const int64_t place : where.places()) {
    const int64_t target =
        random.chance(0.3) ? random.pick({int64_t{0}, classes - 1}) : random.below(classes);
    work.targets->set(place, classes == 0 || random.chance(0.1) ? work.ignore_index : target);
  }
}

void add_parameters(row_call& work, row_types types, const row_geometry& shape, random_source& random) {
  const extents along = {shape.input.shape.back()};
  const auto place = [&] { return shape.scrambles ? scrambled(along, random) : dense(along); };
  const auto is_wanted = [&] { return shape.has_parameters || random.chance(0.6); };
  const bool centres = work.kind.function == row_function::layer_norm;
  if (is_wanted()) work.weight = random_floats(types.parameter, place(), 1, 1, random);
  if (centres && is_wanted()) work.bias = random_floats(types.parameter, place(), 1, 0, random);
  if (random.chance(0.3)) work.eps = random.pick({0.0, 1e-12, 0.1});
  if (!work.kind.is_backward) return;
  if (is_wanted()) work.weight_gradient = {types.parameter_gradient, place()};
  if (centres && is_wanted()) work.bias_gradient = {types.parameter_gradient, place()};
}

void put_in_place(row_call& work, overwritten wanted) {
  if (wanted == overwritten::nothing || (work.kind.is_loss() && !work.kind.is_backward)) return;
  if (!work.gradient || work.kind.is_loss()) wanted = overwritten::input;
  const array& below = wanted == overwritten::input ? work.input : *work.gradient;
  if (size_of(below.type()) != size_of(work.output.type) || shares_places(below.where())) return;
  work.in_place = wanted;
  work.output.where = below.where();
}

}  // namespace

array random_floats(dtype type, const layout& where, double spread, double offset, random_source& random) {
  array values(type, where, 0xff);
  for (const int64_t place : where.places()) {
    const double unit = 2 * random.fraction() - 1;
    values.set(place, float_bits(type, offset + spread * unit * std::abs(unit)));
  }
  return values;
}

row_types random_row_types(row_kind kind, random_source& random) {
  row_types types = {random.pick(float_dtypes)};
  if (random.chance(0.5)) return types;
  const auto any = [&] {
    return random.chance(0.1) ? dtype::float64
                              : random.pick({dtype::float16, dtype::bfloat16, dtype::float32});
  };
  types = {types.input, any(), any(), any(), any()};
  if (!kind.is_backward && size_of(types.output) <= size_of(types.input)) types.output = types.input;
  return types;
}

row_call random_row_call(row_kind kind, row_types types, const row_geometry& shape, random_source& random) {
  const extents& whole = shape.input.shape;
  extents rows = whole;
  rows.erase(rows.size() - 1);
  const auto like_input = [&] {
    if (shape.scrambles) return scrambled(whole, random);
    return shares_places(shape.input) ? dense(whole) : shape.input;
  };
  const auto one_a_row = [&] { return shape.scrambles ? scrambled(rows, random) : dense(rows); };

  // The backward step of a softmax gets values in the range of a forward result.
  double spread = random.pick({1.0, 4.0, 30.0});
  double offset = random.pick({0.0, 0.0, 3.0, -100.0});
  if (kind.is_softmax() && kind.is_backward) {
    spread = kind.function == row_function::softmax ? 0.05 : 6;
    offset = kind.function == row_function::softmax ? spread : -spread;
  }
  row_call work = {.kind = kind,
                   .input = random_floats(types.input, shape.input, spread, offset, random),
                   .output = {types.output, like_input()},
                   .axis = shape.axis};
  if (kind.is_loss()) {
    add_targets(work, one_a_row(), shape.scrambles, random);
    const bool is_shared = shape.scrambles && random.chance(0.3);
    if (kind.is_backward) {
      work.gradient = random_floats(types.gradient, is_shared ? dense({}) : one_a_row(), 2, 0, random);
    } else {
      work.output = {types.output == dtype::float64 ? dtype::float64 : dtype::float32, one_a_row()};
    }
  } else if (kind.is_backward) {
    work.gradient = random_floats(types.gradient,
                                  shape.scrambles ? random_layout(whole, random) : shape.input, 2, 0, random);
  }
  if (kind.is_norm()) add_parameters(work, types, shape, random);
  if (kind.is_softmax() && shape.has_mask) {
    const layout where =
        shape.scrambles ? random_layout(random_broadcast_shape(whole, random), random) : shape.input;
    work.where = random_mask(where, random.pick({0.1, 0.5, 0.95}), random);
  }
  put_in_place(work, shape.in_place);
  return work;
}

row_call arbitrary_row_call(uint64_t seed, int64_t most) {
  random_source random(seed);
  const row_kind kind = random.pick(all_row_kinds);
  extents whole = random_shape(most, random);
  if (whole.empty() || random.chance(0.5)) {
    const int64_t length = random_extent(most, random);
    whole = {random_extent(most / length, random), length};
  }
  const bool is_plain = random.chance(0.4);
  const row_geometry shape = {
      .input = is_plain ? dense(whole) : random_layout(whole, random),
      .axis = kind.is_softmax() && random.chance(0.5) ? random.below(2 * whole.size()) - whole.size() : -1,
      .has_mask = random.chance(0.4),
      .scrambles = !is_plain && random.chance(0.7),
      .has_parameters = false,
      .in_place = random.chance(0.25) ? random.pick({overwritten::input, overwritten::gradient})
                                      : overwritten::nothing};
  row_call work = random_row_call(kind, random_row_types(kind, random), shape, random);
  if (random.chance(0.15)) sprinkle_special_values(work.input, random.pick({0.001, 0.05}), random);
  if (work.gradient && random.chance(0.05)) sprinkle_special_values(*work.gradient, 0.01, random);
  return work;
}

}  // namespace warpfold::test
