#include "support/random_call.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/group_reference.hpp"
#include "support/random_values.hpp"

namespace warpfold::test {
namespace {

int64_t longest_between(const std::vector<uint64_t>& begins, const std::vector<uint64_t>& ends, int skip) {
  uint64_t longest = 0;
  for (std::size_t i = 0; i + skip < ends.size(); ++i)
    longest = std::max(longest, ends[i + skip] - begins[i]);
  return static_cast<int64_t>(longest);
}

number random_empty(dtype result, random_source& random) {
  if (is_float(result)) return random.pick<number>({nan, -0.0, -inf, 0.1, -7, 1e-40});
  return random.pick<number>({lowest_of(result), highest_of(result), highest_of(result) - 1, 1});
}

geometry random_geometry(int64_t most, random_source& random) {
  const extents shape = random_shape(most, random);
  const int rank = shape.size();
  geometry result{.input = random_layout(shape, random)};
  if (rank > 0 && random.chance(0.3)) {
    result.segments = random_lengths(shape[0], random);
    result.offset_type = random.pick({dtype::int32, dtype::int64});
    result.offset_stride = random.pick({1, 1, 2, -1});
  } else {
    result.axes = random_axes(rank, random);
  }
  if (random.chance(0.4)) result = with_scrambled_operands(result, random);
  return random.chance(0.4) ? with_values_left_out(result, random) : result;
}

}  // namespace

std::optional<division> geometry::divided() const {
  return segments ? division{std::ssize(*segments)} : division_by(by, groups, windows);
}

extents geometry::reduced_shape() const {
  extents shape;
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (reduces(axes, axis, input.rank(), divided())) shape.push_back(input.shape[axis]);
  }
  return shape;
}

int64_t geometry::values_per_output() const {
  if (segments) return segments->empty() ? 0 : std::ranges::max(*segments);
  if (by) return by->group_count == 0 ? 0 : static_cast<int64_t>(std::ranges::max(group_sizes(*by)));
  if (groups) return longest_between(groups->offsets.elements(), groups->offsets.elements(), 1);
  if (windows) return longest_between(windows->begins.elements(), windows->ends.elements(), 0);
  return dense(reduced_shape()).size();
}

extents geometry::output_shape(bool keepdims) const {
  return shape_after(input.shape, axes, divided(), keepdims);
}

bool geometry::reduces_an_empty_axis() const { return !divided() && values_per_output() == 0; }

geometry segmented(const std::vector<int64_t>& lengths, const extents& features) {
  extents shape = {std::reduce(lengths.begin(), lengths.end())};
  for (const int64_t extent : features) shape.push_back(extent);
  return {.input = dense(shape), .segments = lengths};
}

std::vector<int64_t> power_law_lengths(int64_t total, random_source& random) {
  std::vector<int64_t> lengths;
  for (; total > 0; total -= lengths.back()) {
    lengths.push_back(std::min(total, static_cast<int64_t>(std::pow(1 - random.fraction(), -1 / 1.1))));
  }
  return lengths;
}

std::vector<int64_t> mixed_lengths() { return {0, 1, 5, 0, 0, 32, 2, 700, 33, 3, 0, 4100, 64, 1, 0}; }

std::vector<int64_t> mostly_empty_lengths(int count, double share, random_source& random) {
  std::vector<int64_t> lengths(count);
  for (int64_t& length : lengths)
    length = random.chance(share) ? random.below(static_cast<int>(5 / share)) : 0;
  return lengths;
}

array offsets_of(const std::vector<int64_t>& lengths, dtype type, int64_t stride) {
  std::vector<number> cuts = {0};
  for (const int64_t length : lengths) cuts.push_back(cuts.back() + length);
  return array_of(type, cuts, {{std::ssize(cuts)}, {stride}});
}

int64_t random_extent(int64_t most, random_source& random) {
  const auto extent = static_cast<int64_t>(std::pow(static_cast<double>(most + 1), random.fraction()));
  if (random.chance(0.6)) return extent;
  return std::clamp<int64_t>((int64_t{1} << std::ilogb(extent)) + random.below(3) - 1, 1, most);
}

extents random_shape(int64_t most, random_source& random) {
  extents shape;
  for (int left = random.pick({0, 1, 1, 2, 2, 2, 2, 3, 3, 3, 4, 4, 5, 7}); left > 0; --left) {
    shape.push_back(random.chance(0.01) ? 0 : random_extent(most, random));
    most /= std::max<int64_t>(shape.back(), 1);
    std::swap(shape.back(), shape[random.below(shape.size())]);
  }
  return shape;
}

std::vector<int64_t> random_lengths(int64_t total, random_source& random) {
  if (random.chance(0.3)) return power_law_lengths(total, random);
  std::vector<int64_t> cuts(random_extent(total + 2, random), total);
  for (std::size_t i = 1; i < cuts.size(); ++i) cuts[i] = random.below(total + 1);
  std::ranges::sort(cuts);
  std::adjacent_difference(cuts.begin(), cuts.end(), cuts.begin());
  return cuts;
}

axis_list random_axes(int rank, random_source& random) {
  if (random.chance(0.15)) return axis_list::all();
  axis_list axes;
  for (int axis = 0; axis < rank; ++axis) {
    if (random.chance(0.45)) continue;
    axes.push_back(random.chance(0.5) ? axis : axis - rank);
    std::swap(axes.back(), axes[random.below(axes.size())]);
  }
  return axes;
}

extents random_broadcast_shape(const extents& whole, random_source& random) {
  extents repeated;
  for (int axis = random.below(whole.size() + 1) / 2; axis < whole.size(); ++axis)
    repeated.push_back(random.chance(0.3) ? 1 : whole[axis]);
  return repeated;
}

layout random_layout(const extents& shape, random_source& random) {
  const layout where = random.chance(0.4) ? dense(shape) : scrambled(shape, random);
  return !shape.empty() && random.chance(0.1) ? where.broadcast(random.below(shape.size())) : where;
}

geometry with_values_left_out(geometry shape, random_source& random) {
  shape.skip_nan = random.chance(0.5);
  if (shape.skip_nan && random.chance(0.6)) return shape;
  const extents repeated = random_broadcast_shape(shape.input.shape, random);
  shape.where =
      random.pick({shape.input, shape.input, scrambled(shape.input.shape, random), dense(repeated)});
  return shape;
}

geometry with_scrambled_operands(geometry shape, random_source& random) {
  shape.output = scrambled(shape.output_shape(random.chance(0.5)), random);
  shape.partner = scrambled(shape.input.shape, random);
  return shape;
}

signature random_signature(const geometry& shape, random_source& random) {
  const bool only_floats_lose_values = shape.skip_nan && !shape.where;
  while (true) {
    const reduction op = random.pick(all_reductions);
    const dtype input = random.chance(only_floats_lose_values ? 0.9 : 0.3) ? random.pick(float_dtypes)
                                                                           : random.pick(all_dtypes);
    const std::vector<dtype> results = result_types(op, input);
    if (results.empty() || (needs_a_value(op) && !shape.gives_empty && shape.reduces_an_empty_axis()))
      continue;
    return {op, input, random.pick({results.front(), results.back(), random.pick(results)})};
  }
}

call random_call(signature types, const geometry& shape, random_source& random) {
  const int64_t length = shape.values_per_output();
  const auto random_share = [&] { return random.pick({0.1, 0.5, 0.9, 0.9, 0.999}); };
  const auto operand = [&](const layout& where) {
    array values = random_values(types, where, length, random);
    if (shape.skip_nan) sprinkle_nans(values, 1 - random_share(), random);
    return values;
  };
  call work{.op = types.op,
            .input = operand(shape.input),
            .result = types.result,
            .axes = shape.axes,
            .skip_nan = shape.skip_nan,
            .output = shape.output,
            .by = shape.by,
            .groups = shape.groups,
            .windows = shape.windows};
  if (types.op == reduction::dot) work.partner = operand(shape.partner.value_or(shape.input));
  if (types.op == reduction::var || types.op == reduction::std)
    work.correction = random.pick({0.0, 1.0, 1.5});
  if (shape.segments) work.offsets = offsets_of(*shape.segments, shape.offset_type, shape.offset_stride);
  if (shape.where) work.where = random_mask(*shape.where, random_share(), random);
  if (shape.gives_empty) work.empty = random_empty(types.result, random);
  return work;
}

call arbitrary_call(uint64_t seed, int64_t most) {
  random_source random(seed);
  const geometry shape = random_geometry(most, random);
  const signature types = random_signature(shape, random);
  call work = random_call(types, shape, random);
  if (random.chance(0.25)) {
    sprinkle_special_values(work.input, 1 / static_cast<double>(shape.values_per_output() + 1), random);
  }
  return work;
}

}  // namespace warpfold::test
