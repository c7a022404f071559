#include "support/random_bins.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "support/exact_calls.hpp"
#include "support/random_groups.hpp"
#include "support/random_values.hpp"

namespace warpfold::test {
namespace {

constexpr int64_t most_bins = 200'000;

number held_by(dtype type, number value) { return std::clamp(value, lowest_of(type), highest_of(type)); }

number largest_finite(dtype type) {
  return is_float(type) ? decode(type, format_of(type).infinity() - 1) : highest_of(type);
}

// It is finite, and suits values of this type.
std::pair<number, number> random_range(dtype type, int64_t bins, random_source& random) {
  const number top = largest_finite(type);
  const number bottom = std::max(lowest_of(type), -top);
  const number whole = bins * random.pick({1, 1, 3, 10});
  using range = std::pair<number, number>;
  if (random.chance(0.03)) return {1, 1};
  if (!is_float(type)) {
    // A float64 does not tell the integers beyond 2^53 apart.
    const number start =
        held_by(type, random.pick<number>({0, 0, -7, bottom, 0x1p53 - 9, 0x1p62, top - whole}));
    return random.pick<range>(
        {{start, start + whole}, {start, start + whole}, {bottom, top}, {0, 256}, {-0.5, 99.5}});
  }
  const number least = decode(type, 1);
  return random.pick<range>({{0, 1},
                             {0, 1},
                             {-3.3, 4.7},
                             {0, whole},
                             {1000, 1001},
                             {bottom, top},
                             {-least * whole, least * whole}});
}

array random_edges(dtype value_type, int64_t bins, random_source& random) {
  const dtype type = random.pick({value_type, value_type, dtype::float64, random.pick(all_dtypes)});
  const auto [low, high] = random_range(value_type, bins, random);
  std::vector<number> edges = uniform_edges(type, bins, low, high).numbers();
  // The edges stay uniform, or one moves, or all do.
  const int64_t moves = random.pick({int64_t{0}, int64_t{0}, int64_t{1}, bins + 1});
  const double skew = random.pick({1.0, 1.0, 8.0});
  for (int64_t move = 0; move < moves; ++move)
    edges[(move + bins / 2) % (bins + 1)] =
        held_by(type, low + (high - low) * std::pow(random.fraction(), skew));
  std::ranges::sort(edges);
  if (random.chance(0.15)) {
    for (const int64_t index : {int64_t{0}, random.below(bins), bins - 1}) {
      if (random.chance(0.6)) edges[index] = edges[index + 1];
    }
  }
  if (random.chance(0.12)) edges.front() = lowest_of(type);
  if (random.chance(0.12)) edges.back() = highest_of(type);
  return array_of(type, edges, random_line(bins + 1, random));
}

bin_call with_random_weights(bin_call work, random_source& random) {
  const dtype type = random.chance(0.6) ? random.pick(float_dtypes) : random.pick(all_dtypes);
  const layout& input = work.input.where();
  const layout where =
      random.chance(0.5)
          ? input
          : random_layout(random.chance(0.5) ? input.shape : random_broadcast_shape(input.shape, random),
                          random);
  const dtype result = random.pick(result_types(reduction::sum, type));
  work.result = result;
  work.exact = random.chance(0.35);
  array& weights =
      work.weights.emplace(work.exact && random.chance(0.5)
                               ? hard_values(type, where, random)
                               : random_values({reduction::sum, type, result}, where, input.size(), random));
  if (random.chance(0.2)) sprinkle_special_values(weights, 3 / static_cast<double>(input.size() + 3), random);
  return work;
}

}  // namespace

array uniform_edges(dtype type, int64_t bins, number low, number high) {
  std::vector<number> edges;
  for (int64_t i = 0; i <= bins; ++i) edges.push_back(held_by(type, low + (high - low) * i / bins));
  return array_of(type, edges);
}

array values_around(const array& edges, dtype type, const layout& where, random_source& random) {
  std::vector<number> bounds = edges.numbers();
  for (number& bound : bounds)
    bound = std::clamp(bound, -largest_finite(dtype::float64), largest_finite(dtype::float64));
  const int64_t bins = std::ssize(bounds) - 1;
  const int64_t favourite = random.below(bins);
  const double favourite_share = random.pick({0.0, 0.0, 0.5, 0.999});
  const auto draw = [&]() -> uint64_t {
    const int64_t bin = random.chance(favourite_share) ? favourite : random.below(bins);
    const int kind = random.below(20);
    if (kind == 0) return random.bits();
    if (kind < 10)
      return encode(type, held_by(type, bounds[bin] + (bounds[bin + 1] - bounds[bin]) * random.fraction()));
    const int64_t edge = kind == 10 ? random.pick({int64_t{0}, bins}) : bin + random.below(2);
    return encode(type, held_by(type, bounds[edge])) + random.pick({0, 0, -1, 1});
  };
  array values(type, where);
  for (int64_t place = 0, end = where.end(); place < end; ++place) values.set(place, draw());
  sprinkle_special_values(values, 0.02, random);
  return values;
}

bin_call arbitrary_bincount(uint64_t seed, int64_t most) {
  random_source random(seed);
  const labelling by =
      arbitrary_labels(random_label_shape(most, random), std::min(10 * most, most_bins), random);
  const bin_call work = {.input = by.labels, .output = random_line(by.group_count, random)};
  return random.chance(0.4) ? with_random_weights(work, random) : work;
}

bin_call arbitrary_histogram(uint64_t seed, int64_t most) {
  random_source random(seed);
  const dtype type =
      random.chance(0.4) ? random.pick({dtype::float32, dtype::float64}) : random.pick(all_dtypes);
  const int64_t bins = random_extent(std::min(10 * most, most_bins), random);
  const array edges = random_edges(type, bins, random);
  const layout where = random_layout(random_label_shape(most, random), random);
  const bin_call work = {.input = values_around(edges, type, where, random),
                         .edges = edges,
                         .output = random_line(bins, random)};
  return random.chance(0.35) ? with_random_weights(work, random) : work;
}

}  // namespace warpfold::test
