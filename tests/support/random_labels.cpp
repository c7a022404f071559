#include "support/random_labels.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "support/exact_calls.hpp"
#include "support/group_reference.hpp"

namespace warpfold::test {
namespace {

// It is at most `most`.
int64_t size_at_a_tile_edge(int64_t most, random_source& random) {
  const int64_t edge = random.pick({1, 4, 8, 8, 16, 32, 64, 256, 256, 512, 1024, 4096, 8192, 8192, 16'384});
  return edge > most + 1 ? random.below(std::min<int64_t>(most, 10) + 1)
                         : std::min(most, edge + random.below(3) - 1);
}

std::vector<uint64_t> spread_labels(int64_t length, int64_t groups, label_spread spread,
                                    random_source& random) {
  const int64_t favourite = random.pick({int64_t{0}, groups - 1, random.below(groups)});
  const double rarity = random.pick({0.0, 0.001, 0.05});
  const int64_t used = 1 + random.below(7);
  std::vector<uint64_t> labels;
  for (int64_t next = 0; std::ssize(labels) < length; ++next) {
    int64_t label = random.below(groups);
    int64_t repeats = 1;
    switch (spread) {
      case label_spread::even: break;
      case label_spread::zipf:
        label = favourite +
                static_cast<int64_t>(std::pow(static_cast<double>(groups + 1), random.fraction())) - 1;
        break;
      case label_spread::one_giant: label = random.chance(rarity) ? label : favourite; break;
      case label_spread::few_used: label = favourite + random.below(used) * (groups / used); break;
      case label_spread::runs: repeats = random_extent(length / used + 1, random); break;
      case label_spread::tile_edges:
        label = next;
        repeats = size_at_a_tile_edge(length - std::ssize(labels), random);
        break;
    }
    labels.insert(labels.end(), repeats, label % groups);
  }
  labels.resize(length);
  if (spread == label_spread::tile_edges) shuffle(labels, random);
  return labels;
}

uint64_t stray_label(dtype type, uint64_t label, uint64_t group_count, random_source& random) {
  const uint64_t top_bit = uint64_t{1} << (8 * size_of(type) - 1);
  return random.pick({~uint64_t{0}, ~label, group_count, label + group_count,
                      label + std::bit_ceil(group_count + 1), label + (1 << 8), label + (1 << 16),
                      label + (uint64_t{1} << 32), label | top_bit, top_bit - 1});
}

// The elements of `where`, in row-major order. Its gaps hold 0, which is a valid label or index.
array laid_out(dtype type, const layout& where, const std::vector<uint64_t>& bits) {
  array result(type, where);
  std::size_t next = 0;
  for (const int64_t place : where.places()) result.set(place, bits[next++]);
  return result;
}

array random_index_array(const std::vector<uint64_t>& indices, random_source& random) {
  const dtype type = random.pick({dtype::int32, dtype::int64});
  return laid_out(type, random_line(std::ssize(indices), random), indices);
}

}  // namespace

labelling random_labels(dtype type, const layout& where, int64_t group_count, label_spread spread,
                        random_source& random, double stray_share) {
  const int64_t groups = std::clamp<int64_t>(group_count, 1, type == dtype::boolean ? 2 : INT64_MAX);
  std::vector<uint64_t> labels = spread_labels(where.size(), groups, spread, random);
  for (uint64_t& label : labels) {
    if (type == dtype::boolean) label *= 1 + random.below(255U);
    if (random.chance(stray_share)) label = stray_label(type, label, group_count, random);
  }
  return {laid_out(type, where, labels), group_count};
}

labelling labels_of_sizes(const std::vector<int64_t>& sizes, random_source& random) {
  std::vector<uint64_t> labels;
  for (std::size_t label = 0; label < sizes.size(); ++label) labels.insert(labels.end(), sizes[label], label);
  shuffle(labels, random);
  return {array_of_bits(dtype::int64, labels), std::ssize(sizes)};
}

labelling arbitrary_labels(const extents& shape, int64_t most_groups, random_source& random) {
  const dtype type =
      random.chance(0.5) ? random.pick({dtype::int32, dtype::int64}) : random.pick(label_dtypes);
  const layout where = random.chance(0.4) ? dense(shape) : random_layout(shape, random);
  const int64_t group_count = random.chance(0.01) ? 0 : random_extent(most_groups, random);
  const label_spread spread = random.pick(label_spreads);
  return random_labels(type, where, group_count, spread, random,
                       random.pick({0.0, 0.0, 0.0, 0.001, 0.1, 0.5, 1.0}));
}

layout random_line(int64_t length, random_source& random) {
  return random.chance(0.6) ? dense({length}) : scrambled({length}, random);
}

prepared_groups prepare(const labelling& by, random_source& random) {
  const sorted_labels sorted = sort_by_label(by);
  return {random_index_array(sorted.order, random), random_index_array(sorted.offsets, random)};
}

window_bounds arbitrary_windows(int64_t length, int64_t most, random_source& random) {
  const int64_t count = random.chance(0.01) ? 0 : random_extent(most, random);
  const int64_t usual_size = std::min(length, random_extent(most / (count + 1) + 1, random));
  const int64_t step =
      random.chance(0.5) ? 0 : random_extent(2 * usual_size + 1, random);  // Of sliding windows.
  const double odd_share = random.pick({0.0, 0.0, 0.01, 0.2, 1.0});
  std::vector<uint64_t> begins;
  std::vector<uint64_t> ends;
  for (int64_t i = 0; i < count && most > 0; ++i) {
    int64_t size = usual_size;
    if (random.chance(odd_share)) {
      size =
          random.pick({int64_t{0}, size_at_a_tile_edge(length, random), random_extent(length + 1, random) - 1,
                       random.chance(0.3) ? length : random.below(usual_size + 1)});
    }
    const int64_t starts = length - size + 1;
    begins.push_back(step == 0 ? random.below(starts) : i * step % starts);
    ends.push_back(begins.back() + size);
    most -= size / 2 + 1;
  }
  return {random_index_array(begins, random), random_index_array(ends, random)};
}

}  // namespace warpfold::test
