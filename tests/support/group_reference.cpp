#include "support/group_reference.hpp"

#include <algorithm>
#include <numeric>

namespace warpfold::test {
namespace {

// In row-major order. A position that is left out has `group_count`.
std::vector<uint64_t> group_of_each(const labelling& by) {
  std::vector<uint64_t> groups = by.labels.elements();
  // A negative label widens to more than any count.
  for (uint64_t& each : groups) each = std::min<uint64_t>(widened(by.labels.type(), each), by.group_count);
  return groups;
}

int64_t bin_of(number value, const std::vector<number>& edges) {
  const bool is_inside = edges.front() <= value && value <= edges.back();
  if (!is_inside) return -1;
  return std::upper_bound(edges.begin(), edges.end() - 1, value) - edges.begin() - 1;
}

}  // namespace

std::vector<uint64_t> group_sizes(const labelling& by) {
  std::vector<uint64_t> sizes(by.group_count + 1);
  for (const uint64_t each : group_of_each(by)) ++sizes[each];
  sizes.pop_back();
  return sizes;
}

sorted_labels sort_by_label(const labelling& by) {
  const std::vector<uint64_t> groups = group_of_each(by);
  sorted_labels sorted = {std::vector<uint64_t>(groups.size()), {0}};
  std::iota(sorted.order.begin(), sorted.order.end(), 0);
  std::ranges::stable_sort(sorted.order, {}, [&](uint64_t position) { return groups[position]; });
  for (const uint64_t size : group_sizes(by)) sorted.offsets.push_back(sorted.offsets.back() + size);
  return sorted;
}

labelling bins_of(const bin_call& work) {
  std::vector<uint64_t> values = work.input.elements();
  if (!work.edges) return {array_of_bits(work.input.type(), values), work.output.size()};

  const auto fits_int64 = [](dtype type) { return !is_float(type) && type != dtype::uint64; };
  const bool are_integers = (fits_int64(work.input.type()) && fits_int64(work.edges->type())) ||
                            (work.input.type() == dtype::uint64 && work.edges->type() == dtype::uint64);
  const auto compared = [&](dtype type, uint64_t bits) -> number {
    return are_integers ? decode(type, bits) : decode<double>(type, bits);
  };
  std::vector<number> edges;
  for (const uint64_t bits : work.edges->elements()) edges.push_back(compared(work.edges->type(), bits));
  for (uint64_t& each : values) each = bin_of(compared(work.input.type(), each), edges);
  return {array_of_bits(dtype::int64, values), work.output.size()};
}

}  // namespace warpfold::test
