#include "cpu/groups/labels.hpp"

#include <type_traits>
#include <utility>

#include "builtin/table.hpp"
#include "cpu/runtime/batches.hpp"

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
  const auto* const numbers = static_cast<const Number*>(values);
  int missed[tuning::label_block_length];
  int misses = 0;
  for_each_batch(0, count, [&](auto items) {
    const auto guesses = items.map([&](std::int64_t i) {
      const Number value = numbers[i];
      if (!(value >= low && value <= high)) return std::pair(std::int64_t{-1}, false);
      const double guess = (static_cast<double>(value) - static_cast<double>(low)) * scale;
      const auto bin = static_cast<std::int64_t>(guess < last_bin ? guess : last_bin);  // It may be NaN.
      return std::pair<std::int64_t, bool>(bin, (value < edge(bin)) | (value >= edge(bin + 1)));
    });
    int i = static_cast<int>(items.first);
    items.each(
        [&](std::pair<std::int64_t, bool> guess) {
          bins[i] = guess.first;
          missed[misses] = i++;
          misses += guess.second ? 1 : 0;
        },
        guesses);
  });
  // Binary searches, side by side, for the last bin that starts at or below each value.
  for_each_batch(0, misses, [&](auto items) {
    const auto places = items.map([&](std::int64_t i) { return missed[i]; });
    auto searches = items.map(places, [&](int i) { return std::pair(numbers[i], std::int64_t{0}); });
    for (std::int64_t left = bin_count; left > 1; left -= left / 2) {
      searches = items.map(searches, [&](const auto& search) {
        const auto [value, bin] = search;
        return std::pair(value, bin + (left / 2 & -static_cast<std::int64_t>(edge(bin + left / 2) <= value)));
      });
    }
    items.each([&](int i, const auto& search) { bins[i] = search.second; }, places, searches);
  });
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
      if (plan.edges->are_integers)
        find_bins_ =
            find_bins<std::conditional_t<std::same_as<Edge, std::uint64_t>, Edge, std::int64_t>, Edge>;
    }
  });
}

}  // namespace warpfold::detail::cpu
