#include "chunks/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "output/progress.hpp"

namespace warpfold::cli {
namespace {

// With fewer than two axes longer than 1, row-major and column-major order are the same.
bool order_matters(const extents& shape) {
  return std::ranges::count_if(shape, [](std::int64_t extent) { return extent > 1; }) > 1;
}

// A letter for each axis longer than 1: r if it is reduced, else k.
std::string axis_letters(const chunk_plan& plan, const extents& shape) {
  std::string letters;
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1) letters += plan.reduces(axis) ? 'r' : 'k';
  }
  return letters;
}

std::int64_t values_per_output(const chunk_plan& plan, const extents& shape) {
  std::int64_t count = 1;
  for (int axis = 0; axis < shape.size(); ++axis) count *= plan.reduces(axis) ? shape[axis] : 1;
  return count;
}

// Whether some output has values both in this chunk and in another.
bool shares_outputs(const chunk_plan& plan, const data_set& data, const chunk& current) {
  if (!plan.offsets.empty()) return !std::ranges::binary_search(plan.offsets, current.in_set.begin[0]);
  return values_per_output(plan, current.in_set.shape) < values_per_output(plan, data.shape());
}

// Whether an output's values in this chunk have others between them in row-major order.
bool is_out_of_order(const chunk_plan& plan, const chunk& current) {
  const source::description& file = current.from.info();
  return file.column_major && std::ranges::count(axis_letters(plan, file.shape), 'r') > 1 &&
         values_per_output(plan, current.in_shard.shape) < values_per_output(plan, file.shape);
}

// Finds a large mask or second operand whose memory order differs from the first input's. Each chunk would
// touch all of its pages.
std::optional<obstacle> find_order_conflict(const chunk_plan& plan, const data_set& data,
                                            const shard& files) {
  const source::description& first = files.info();
  for (const source* other : {static_cast<const source*>(files.inputs.back().get()), data.mask()}) {
    if (other == nullptr || other->info().column_major == first.column_major) continue;
    const auto is_cut = [&](const extents& shape) {
      return order_matters(shape) && value_count(shape) > plan.max_values;
    };
    if (is_cut(first.shape) && is_cut(other->info().shape)) {
      return obstacle{fmt::format("{} and {} are stored in different orders", first.name, other->info().name),
                      {"save both in row-major order"}};
    }
  }
  return std::nullopt;
}

}  // namespace

// Up to three copies of a chunk exist at once: as stored, byte-swapped or aligned, and transposed. A fourth
// quarter of the memory is left for everything else.
std::int64_t chunk_values(const data_set& data, std::int64_t memory) {
  return std::max<std::int64_t>(memory / 4 / data.bytes_per_value(), 1);
}

chunk_plan::chunk_plan(const reduce_task& task, const data_set& data,
                       std::vector<std::int64_t> segment_offsets, std::int64_t memory)
    : max_values(chunk_values(data, memory)), offsets(std::move(segment_offsets)) {
  if (task.options.axes.is_all()) reduced = offsets.empty() ? ~std::uint64_t{0} : 1;
  for (const int axis : task.options.axes)
    reduced |= std::uint64_t{1} << (axis < 0 ? axis + data.shape().size() : axis);

  bool merges = false;
  const shard* out_of_order = nullptr;
  data.for_each_chunk(max_values, [&](const chunk& current) {
    merges = merges || shares_outputs(*this, data, current);
    if (is_out_of_order(*this, current)) out_of_order = &current.from;
  });
  if (merges) rule = merge_rule_of(task);

  const std::int64_t outputs = value_count(data.shape()) / values_per_output(*this, data.shape());
  if (merges && !rule) {
    blocked = {fmt::format("{} cannot be merged from chunks with the same bits", name(task.op)), {}};
    if (has_exact_form(task.op)) blocked->remedies.emplace_back("add --exact");
  } else if (ordered() && out_of_order != nullptr) {
    blocked = {fmt::format("{} is column-major, but {} takes its values in row-major order",
                           out_of_order->info().name, name(task.op)),
               {"save it in row-major order"}};
    if (has_exact_form(task.op)) blocked->remedies.emplace_back("add --exact");
  } else if (rule == merge_rule::exact && outputs > 1 && outputs > memory / exact_state_bytes(task)) {
    const double bytes = static_cast<double>(outputs) * static_cast<double>(exact_state_bytes(task));
    blocked = {fmt::format("the exact accumulators of {} results take {}", outputs, size_text(bytes)),
               {"give --memory more than that"}};
  }
  for (const shard& files : data.shards()) {
    if (!blocked) blocked = find_order_conflict(*this, data, files);
  }
}

axis_order chunk_plan::kept_first(int rank) const {
  axis_order order = storage_order(rank);
  std::ranges::stable_partition(order, [&](int axis) { return !reduces(axis); });
  return order;
}

axis_order chunk_plan::layout(const chunk& current) const {
  const int rank = current.in_shard.shape.size();
  const bool column_major = current.from.info().column_major;
  const std::string letters = axis_letters(*this, current.in_shard.shape);
  const auto reduced_count = std::ranges::count(letters, 'r');
  const bool one_stride =
      reduced_count < 2 ||
      (!column_major && letters.find(std::string(reduced_count, 'r')) != std::string::npos);
  return ordered() && !one_stride ? kept_first(rank) : storage_order(rank, column_major);
}

}  // namespace warpfold::cli
