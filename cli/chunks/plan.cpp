#include "chunks/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "output/progress.hpp"

namespace warpfold::cli {
namespace {

// With fewer than two axes longer than 1, both orders are the same.
bool has_an_order(const extents& shape) {
  return std::ranges::count_if(shape, [](std::int64_t extent) { return extent > 1; }) > 1;
}

// A letter for each axis longer than 1: r if it is reduced, else k.
std::string roles(const chunk_plan& plan, const extents& shape) {
  std::string letters;
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1) letters += plan.reduces(axis) ? 'r' : 'k';
  }
  return letters;
}

std::int64_t values_an_output(const chunk_plan& plan, const extents& shape) {
  std::int64_t count = 1;
  for (int axis = 0; axis < shape.size(); ++axis) count *= plan.reduces(axis) ? shape[axis] : 1;
  return count;
}

// Whether some output has values both in this chunk and in another.
bool shares_outputs(const chunk_plan& plan, const data_set& data, const chunk& part) {
  if (!plan.offsets.empty()) return !std::ranges::binary_search(plan.offsets, part.in_set.begin[0]);
  return values_an_output(plan, part.in_set.shape) < values_an_output(plan, data.shape());
}

// Whether an output's values in this chunk have others between them in row-major order.
bool is_out_of_order(const chunk_plan& plan, const chunk& part) {
  const source::description& file = part.from.facts();
  return file.column_major && std::ranges::count(roles(plan, file.shape), 'r') > 1 &&
         values_an_output(plan, part.in_shard.shape) < values_an_output(plan, file.shape);
}

// A large mask or second operand that is stored across the chunks, each of which would touch all its pages.
std::optional<obstacle> crosswise_file(const chunk_plan& plan, const data_set& data, const shard& share) {
  const source::description& first = share.facts();
  for (const source* other : {static_cast<const source*>(share.inputs.back().get()), data.mask()}) {
    if (other == nullptr || other->facts().column_major == first.column_major) continue;
    const auto is_cut = [&](const extents& shape) {
      return has_an_order(shape) && value_count(shape) > plan.most_values;
    };
    if (is_cut(first.shape) && is_cut(other->facts().shape)) {
      return obstacle{
          fmt::format("{} and {} are stored in different orders", first.name, other->facts().name),
          {"save both in row-major order"}};
    }
  }
  return std::nullopt;
}

}  // namespace

// A chunk may be held as it is stored, as a converted copy and in another layout. That leaves a quarter over.
std::int64_t chunk_values(const data_set& data, std::int64_t memory) {
  return std::max<std::int64_t>(memory / 4 / data.bytes_a_value(), 1);
}

chunk_plan::chunk_plan(const reduce_task& task, const data_set& data,
                       std::vector<std::int64_t> segment_offsets, std::int64_t memory)
    : most_values(chunk_values(data, memory)), offsets(std::move(segment_offsets)) {
  if (task.options.axes.is_all()) reduced = offsets.empty() ? ~std::uint64_t{0} : 1;
  for (const int axis : task.options.axes)
    reduced |= std::uint64_t{1} << (axis < 0 ? axis + data.shape().size() : axis);

  bool merges = false;
  const shard* out_of_order = nullptr;
  data.for_each_chunk(most_values, [&](const chunk& part) {
    merges = merges || shares_outputs(*this, data, part);
    if (is_out_of_order(*this, part)) out_of_order = &part.from;
  });
  if (merges) rule = merge_rule_of(task);

  const std::int64_t outputs = value_count(data.shape()) / values_an_output(*this, data.shape());
  if (merges && !rule) {
    blocked = {fmt::format("{} cannot be merged from chunks with the same bits", name(task.op)), {}};
    if (has_exact_form(task.op)) blocked->remedies.emplace_back("add --exact");
  } else if (ordered() && out_of_order != nullptr) {
    blocked = {fmt::format("{} is column-major, but {} takes its values in row-major order",
                           out_of_order->facts().name, name(task.op)),
               {"save it in row-major order"}};
    if (has_exact_form(task.op)) blocked->remedies.emplace_back("add --exact");
  } else if (rule == merge_rule::exact && outputs > 1 && outputs > memory / exact_state_bytes(task)) {
    const double bytes = static_cast<double>(outputs) * static_cast<double>(exact_state_bytes(task));
    blocked = {fmt::format("the exact accumulators of {} results take {}", outputs, size_text(bytes)),
               {"give --memory more than that"}};
  }
  for (const shard& share : data.shards()) {
    if (!blocked) blocked = crosswise_file(*this, data, share);
  }
}

axis_order chunk_plan::kept_first(int rank) const {
  axis_order order = storage_order(rank);
  std::ranges::stable_partition(order, [&](int axis) { return !reduces(axis); });
  return order;
}

axis_order chunk_plan::layout(const chunk& part) const {
  const int rank = part.in_shard.shape.size();
  const bool column_major = part.from.facts().column_major;
  const std::string letters = roles(*this, part.in_shard.shape);
  const auto reduced_count = std::ranges::count(letters, 'r');
  const bool one_stride =
      reduced_count < 2 ||
      (!column_major && letters.find(std::string(reduced_count, 'r')) != std::string::npos);
  return ordered() && !one_stride ? kept_first(rank) : storage_order(rank, column_major);
}

}  // namespace warpfold::cli
