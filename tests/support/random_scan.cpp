#include "support/random_scan.hpp"

#include <algorithm>
#include <numeric>

#include "support/random_call.hpp"
#include "support/random_values.hpp"

namespace warpfold::test {
namespace {

int64_t longest_scan(const scan_geometry& shape) {
  if (shape.segments) return shape.segments->empty() ? 0 : std::ranges::max(*shape.segments);
  return shape.input.shape[(shape.axis + shape.input.rank()) % shape.input.rank()];
}

// One axis that has room for `most` results, or often for fewer.
layout random_room(int64_t most, random_source& random) {
  const extents shape = {random.chance(0.7) ? most : random.below(most + 1)};
  return random.chance(0.6) ? dense(shape) : scrambled(shape, random);
}

}  // namespace

scan_geometry cut_by_offsets(const std::vector<int64_t>& lengths, const extents& features, dtype type) {
  return {.input = segmented(lengths, features).input, .segments = lengths, .cut_type = type};
}

scan_geometry cut_by_keys(const std::vector<int64_t>& lengths, const extents& features, dtype type) {
  scan_geometry shape = cut_by_offsets(lengths, features, type);
  shape.by_keys = true;
  return shape;
}

array random_keys(dtype type, const std::vector<int64_t>& lengths, int64_t stride, random_source& random) {
  array keys(type, {{std::reduce(lengths.begin(), lengths.end())}, {stride}});
  const bool is_bool = type == dtype::boolean;
  int64_t place = keys.where().origin();
  uint64_t key = 0;
  for (const int64_t length : lengths) {
    key ^= is_bool ? 1 : uint64_t{1} << random.below(8 * size_of(type));
    for (int64_t i = 0; i < length; ++i, place += stride)
      keys.set(place, is_bool ? key * (1 + random.below(255U)) : key);
  }
  return keys;
}

scan_geometry random_scan_geometry(int64_t most, random_source& random) {
  extents shape = random_shape(most, random);
  if (shape.empty()) shape.push_back(random_extent(most, random));
  scan_geometry result{.input = random_layout(shape, random), .scrambles_output = random.chance(0.4)};
  if (random.chance(0.6)) {
    result.axis = random.below(2 * shape.size()) - shape.size();
    return result;
  }
  result.segments = random_lengths(shape[0], random);
  result.by_keys = random.chance(0.5);
  result.cut_type = result.by_keys ? random.pick(all_dtypes) : random.pick({dtype::int32, dtype::int64});
  result.cut_stride = random.pick({1, 1, 2, -1});
  return result;
}

signature random_scan_signature(random_source& random) {
  const reduction op = reduction_of(random.pick(all_scans));
  const dtype input = random.chance(0.3) ? random.pick(float_dtypes) : random.pick(all_dtypes);
  const std::vector<dtype> results = result_types(op, input);
  return {op, input, random.pick({results.front(), results.back(), random.pick(results)})};
}

scan_call random_scan(signature types, scan_mode mode, const scan_geometry& shape, random_source& random) {
  if (shape.segments && mode.include_initial) mode = {.exclusive = true, .reverse = mode.reverse};
  if (size_of(types.input) != size_of(types.result) || std::ranges::count(shape.input.strides, 0) > 0)
    mode.in_place = false;
  scan_call work{.op = *std::ranges::find(all_scans, types.op, reduction_of),
                 .input = random_values(types, shape.input, longest_scan(shape), random),
                 .mode = mode,
                 .axis = shape.axis,
                 .result = types.result};
  const extents result = work.output_layout().shape;
  work.output =
      shape.scrambles_output ? scrambled(result, random) : dense(result).shifted(shape.output_shift);
  if (shape.segments && shape.by_keys) {
    work.keys = random_keys(shape.cut_type, *shape.segments, shape.cut_stride, random);
  } else if (shape.segments) {
    work.offsets = offsets_of(*shape.segments, shape.cut_type, shape.cut_stride);
  }
  return work;
}

select_call random_select(dtype type, const layout& where, double density, random_source& random) {
  return {random_bits(type, where, random), random_mask(where, density, random), dense({where.size()})};
}

scan_call arbitrary_scan(uint64_t seed, int64_t most) {
  random_source random(seed);
  const scan_geometry shape = random_scan_geometry(most, random);
  const signature types = random_scan_signature(random);
  scan_call work = random_scan(types, random.pick(all_modes()), shape, random);
  if (random.chance(0.25))
    sprinkle_special_values(work.input, 1 / static_cast<double>(longest_scan(shape) + 1), random);
  return work;
}

select_call arbitrary_select(uint64_t seed, int64_t most) {
  random_source random(seed);
  const layout input = random_layout(random_shape(most, random), random);
  const layout mask = random.chance(0.6) ? input : random_layout(input.shape, random);
  const double density = random.pick({0.0, 0.01, 0.5, 0.5, 0.99, 1.0});
  return {random_bits(random.pick(all_dtypes), input, random), random_mask(mask, density, random),
          random_room(input.size(), random)};
}

run_offsets_call arbitrary_run_offsets(uint64_t seed, int64_t most) {
  random_source random(seed);
  const std::vector<int64_t> lengths = random_lengths(random_extent(most, random), random);
  const dtype type = random.pick(all_dtypes);
  return {random_keys(type, lengths, random.pick({1, 1, 2, -1}), random),
          random.pick({dtype::int32, dtype::int64}), random_room(std::ssize(lengths) + 1, random)};
}

}  // namespace warpfold::test
