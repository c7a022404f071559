#include "support/random_groups.hpp"

#include <algorithm>
#include <utility>

#include "support/exact_calls.hpp"
#include "support/random_values.hpp"

namespace warpfold::test {
namespace {

// Half of the time it is of the order of `most`.
int64_t random_long_extent(int64_t most, random_source& random) {
  if (random.chance(0.02)) return 0;
  return random.chance(0.5) ? 1 + random.below(most) : random_extent(most, random);
}

// Single values, or rows of a width on either side of those at which a back end changes its method.
geometry random_rows(int64_t most, random_source& random) {
  const int64_t width = random.pick({1, 2, 3, 4, 5, 8, 16, 17, 32, 63, 64, 65, 100, 128, 256, 260, 1030});
  const extents shape = random.chance(0.3) ? extents{random_long_extent(most, random)}
                                           : extents{random_long_extent(most / width + 1, random), width};
  if (random.chance(0.7)) return {.input = dense(shape), .axes = {0}};
  if (shape.size() == 1 || random.chance(0.5)) return {.input = random_layout(shape, random), .axes = {0}};
  return {.input = padded(shape[0], width, random.pick({0, 1, 4})).shifted(random.below(5)), .axes = {0}};
}

geometry random_axes_to_divide(part_kind parts, int64_t most, random_source& random) {
  extents shape = random_shape(most, random);
  if (parts == part_kind::none)
    return {.input = random_layout(shape, random), .axes = random_axes(shape.size(), random)};
  if (shape.empty()) shape.push_back(1);
  const int rank = shape.size();
  geometry result = {.input = random_layout(shape, random), .axes = random_axes(rank, random)};
  if (parts == part_kind::segments || parts == part_kind::windows || result.axes.empty())
    result.axes = {random.below(2 * rank) - rank};
  return result;
}

// Where the axes that a divided call names are those that it would reduce anyway, it need not name them.
void leave_out_usual_axes(geometry& shape) {
  const int rank = shape.input.rank();
  for (int axis = 0; axis < rank; ++axis) {
    if (reduces(shape.axes, axis, rank) != reduces(axis_list::all(), axis, rank, shape.divided())) return;
  }
  shape.axes = axis_list::all();
}

call arbitrary_pair_call(geometry shape, bool exact, random_source& random) {
  static const std::array signatures = {pair_signatures(false), pair_signatures(true)};
  // Most signatures have an integer, and most real calls have none.
  const bool wants_floats = random.chance(0.5);
  pair_signature types = random.pick(signatures[exact ? 1 : 0]);
  while (wants_floats && !(is_float(types.input) && is_float(types.partner)))
    types = random.pick(signatures[exact ? 1 : 0]);

  if (random.chance(0.5)) {
    extents repeated = random_broadcast_shape(shape.input.shape, random);
    if (shape.input.rank() == 2 && random.chance(0.4)) repeated = {shape.input.shape[0], 1};
    shape.partner = random_layout(repeated, random);
  }
  call work = random_pair_call(types, shape, random);
  if (types.op != reduction::dot || !work.partner) return work;

  // Either input of `dot` may broadcast, and so may both.
  const layout& second = work.partner->where();
  if (second.rank() > 0 && second.shape.back() != 1 && random.chance(0.3)) {
    layout first = shape.input;
    first.shape.back() = 1;
    work.input =
        random_values({types.op, types.input, types.result}, first, shape.values_per_output(), random);
  }
  if (random.chance(0.5)) std::swap(work.input, *work.partner);
  return work;
}

call arbitrary_single_call(const geometry& shape, bool exact, random_source& random) {
  // A float32 sum is the commonest call, and shows any change of order.
  signature types = {reduction::sum, dtype::float32, dtype::float32};
  if (random.chance(0.85)) {
    types = random_signature(shape, random);
    while (exact && std::ranges::count(exact_reductions, types.op) == 0)
      types = random_signature(shape, random);
  }
  return random_call(types, shape, random);
}

output_form random_index_output(int64_t length, random_source& random) {
  return {random.pick({dtype::int32, dtype::int64}), random_line(length, random)};
}

}  // namespace

geometry labelled(const labelling& by, const extents& features) {
  extents shape = by.labels.where().shape;
  for (const int64_t extent : features) shape.push_back(extent);
  return {.input = dense(shape), .by = by};
}

geometry with_prepared_groups(geometry shape, random_source& random) {
  const labelling& by = shape.by.value();
  if (shape.axes.is_all()) {
    shape.axes = axis_list();
    for (int axis = 0; axis < by.labels.where().rank(); ++axis) shape.axes.push_back(axis);
  }
  shape.groups = prepare(by, random);
  shape.by.reset();
  return shape;
}

part_kind random_part_kind(random_source& random) {
  using enum part_kind;
  return random.pick({none, none, none, none, segments, windows, labels, groups});
}

geometry random_divided_geometry(part_kind parts, int64_t most, random_source& random) {
  geometry shape = random.chance(parts == part_kind::none || parts == part_kind::segments ? 0.2 : 0.6)
                       ? random_rows(most, random)
                       : random_axes_to_divide(parts, most, random);
  const extents reduced = shape.reduced_shape();
  const int64_t length = dense(reduced).size();
  const int64_t most_per_column = most / std::max<int64_t>(dense(shape.output_shape()).size(), 1) + 2;
  if (parts == part_kind::segments) {
    shape.segments = random_lengths(length, random);
    shape.offset_type = random.pick({dtype::int32, dtype::int64});
    shape.offset_stride = random.pick({1, 1, 2, -1});
  }
  if (parts == part_kind::windows) shape.windows = arbitrary_windows(length, most_per_column, random);
  if (parts == part_kind::labels || parts == part_kind::groups)
    shape.by = arbitrary_labels(reduced, most_per_column, random);
  if (parts == part_kind::groups) shape = with_prepared_groups(shape, random);
  if (parts != part_kind::none && random.chance(0.5)) leave_out_usual_axes(shape);
  if (random.chance(0.3)) shape = with_scrambled_operands(shape, random);
  return random.chance(0.35) ? with_values_left_out(shape, random) : shape;
}

std::vector<pair_signature> pair_signatures(bool exact) {
  const auto fits_float64 = [](dtype type) { return type != dtype::int64 && type != dtype::uint64; };
  std::vector<pair_signature> all;
  for (const reduction op : {reduction::dot, reduction::sum, reduction::mean}) {
    for (const dtype first : all_dtypes) {
      for (const dtype second : all_dtypes) {
        if (first != second && !is_float(first) && !is_float(second)) continue;
        const bool converts = first != second || op == reduction::mean;
        if (exact && converts && !(fits_float64(first) && fits_float64(second))) continue;
        for (const dtype result : result_types(op, type_of_pair(first, second)))
          all.push_back({op, first, second, result});
      }
    }
  }
  return all;
}

call random_pair_call(pair_signature types, const geometry& shape, random_source& random) {
  call work = random_call({reduction::sum, types.input, types.result}, shape, random);
  work.op = types.op;
  array& partner = work.partner.emplace(random_values({reduction::sum, types.partner, types.result},
                                                      shape.partner.value_or(shape.input),
                                                      shape.values_per_output(), random));
  if (shape.skip_nan) sprinkle_nans(partner, 0.1, random);
  return work;
}

call arbitrary_call_over(part_kind parts, bool exact, uint64_t seed, int64_t most) {
  random_source random(seed);
  geometry shape = random_divided_geometry(parts, most, random);
  const bool has_pairs = random.chance(parts == part_kind::none ? 0.6 : 0.25);
  shape.gives_empty = random.chance(0.35) || (parts == part_kind::none && !has_pairs);
  call work =
      has_pairs ? arbitrary_pair_call(shape, exact, random) : arbitrary_single_call(shape, exact, random);
  work.exact = exact;
  if (exact && random.chance(0.5)) harden(work, random);
  if (random.chance(0.25)) {
    const double share = 1 / static_cast<double>(shape.values_per_output() + 1);
    sprinkle_special_values(work.input, share, random);
    if (work.partner) sprinkle_special_values(*work.partner, share, random);
  }
  return work;
}

extents random_label_shape(int64_t most, random_source& random) {
  return random.chance(0.7) ? extents{random_long_extent(most, random)} : random_shape(most, random);
}

group_call arbitrary_group(uint64_t seed, int64_t most) {
  random_source random(seed);
  const labelling by = arbitrary_labels(random_label_shape(most, random), 4 * most, random);
  group_call work = {by, random_index_output(by.labels.where().size(), random),
                     random_index_output(by.group_count + 1, random)};
  if (random.chance(0.6)) work.counts = random_index_output(by.group_count, random);
  return work;
}

}  // namespace warpfold::test
