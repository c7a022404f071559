#include "cpu/groups/labels.hpp"

#include <type_traits>

#include "builtin/table.hpp"

namespace warpfold::detail::cpu {
namespace {

// Values and edges are compared as Numbers. Each value first tries the bin that evenly spaced edges would
// give it, and searches only if the edges say otherwise.
template <class Number, class Edge>
void find_bins(const label_plan& plan, const void* values, std::int64_t count, std::int64_t* bins) {
  const bin_edges& edges = plan.edges.value();
  const auto edge = [data = static_cast<const Edge*>(edges.data), stride = edges.stride](std::int64_t i) {
    return convert<Number>(data[i * stride]);
  };
  const std::int64_t bin_count = plan.group_count;
  const Number low = edge(0);
  const Number high = edge(bin_count);
  const auto last_bin = static_cast<double>(bin_count - 1);
  const double scale =
      static_cast<double>(bin_count) / (static_cast<double>(high) - static_cast<double>(low));
  for (std::int64_t i = 0; i < count; ++i) {
    const Number value = static_cast<const Number*>(values)[i];
    if (!(value >= low && value <= high)) {
      bins[i] = -1;
      continue;
    }
    const double guess = (static_cast<double>(value) - static_cast<double>(low)) * scale;
    auto bin = static_cast<std::int64_t>(guess < last_bin ? guess : last_bin);  // Infinite edges make it NaN.
    if (value < edge(bin) || value >= edge(bin + 1)) {
      // The last bin that starts at or below the value.
      bin = 0;
      for (std::int64_t left = bin_count; left > 1; left -= left / 2)
        bin += left / 2 & -static_cast<std::int64_t>(edge(bin + left / 2) <= value);
    }
    bins[i] = bin;
  }
}

dtype type_to_read(const label_plan& plan) {
  return plan.edges && !plan.edges->are_integers ? dtype::float64 : dtype::int64;
}

}  // namespace

label_reader::label_reader(const label_plan& plan, const target& simd)
    : plan_(plan), input_(plan.data, plan.type, type_to_read(plan), &offset_set::input, plan.shape, simd) {
  if (!plan.edges) return;
  visit_stored(plan.edges->type, [&]<class Edge>(std::type_identity<Edge>) {
    find_bins_ = find_bins<double, Edge>;
    if constexpr (stored_integer<Edge>) {
      if (plan.edges->are_integers) find_bins_ = find_bins<std::int64_t, Edge>;
    }
  });
}

}  // namespace warpfold::detail::cpu
