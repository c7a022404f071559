#include "commands/reduce.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <limits>

#include "chunks/reduce_chunks.hpp"
#include "commands/rounding.hpp"
#include "io/failure.hpp"
#include "io/offsets.hpp"
#include "output/progress.hpp"

namespace warpfold::cli {
namespace {

// Runs the task on a few zeros, so that the library reports a bad argument before any chunk is read, and in
// the same words as for a small file.
void validate_task(const reduce_task& task, extents shape, bool segments) {
  for (std::int64_t& extent : shape) extent = std::min<std::int64_t>(extent, 2);
  const std::int64_t zero = 0;
  const std::vector inputs(input_count(task.op), input_view(&zero, task.input, {}).broadcast_to(shape));
  const std::array<std::int64_t, 2> offsets = {0, segments ? shape[0] : 0};
  reduce_options options = task.options;
  if (segments) options.offsets = offsets;
  compute(staging({.device = device_id::cpu(), .threads = std::nullopt}), task.op, task.result,
          {inputs, std::nullopt}, options);
}

std::vector<std::int64_t> offset_list(const std::optional<host_array>& offsets) {
  if (!offsets) return {};
  std::vector<std::int64_t> list(offsets->values.size());
  sum(offsets->values, list, {.axes = {}});  // Widens each.
  return list;
}

// A reduction that cannot use chunks needs all the data to fit. One file on the CPU always does, as it is
// read in place.
void require_room(const reduce_request& request, const data_set& data, device_id device, obstacle why) {
  const auto require = [&](std::int64_t room, std::string_view limit, std::string_view remedy) {
    if (data.bytes() <= static_cast<double>(room)) return;
    why.remedies.emplace_back(remedy);
    fail("{}, and the whole input, {}, is more than {}; {}", why.reason, size_text(data.bytes()), limit,
         fmt::join(why.remedies, ", or "));
  };
  if (request.memory) {
    require(*request.memory, "--memory allows", "leave --memory out");
  } else if (data.shards().size() > 1) {
    require(describe(device_id::cpu()).memory_bytes / 2, "half of the CPU's memory",
            "join the files into one, which --device cpu reads in place");
  }
  if (device != device_id::cpu())
    require(describe(device).memory_bytes, "the GPU's memory", "use --device cpu");
}

host_array reduce_data(const reduce_request& request, const reduce_task& task, const data_set& data,
                       const std::optional<host_array>& offsets, const extents& shape, staging& stage) {
  const std::int64_t memory = request.memory.value_or(default_memory);
  const std::int64_t values = value_count(data.shape());
  if (values > chunk_values(data, memory) || (values > 0 && data.shards().size() > 1)) {
    validate_task(task, data.shape(), offsets.has_value());
    const chunk_plan plan(task, data, offset_list(offsets), memory);
    if (!plan.blocked) return reduce_chunks(task, data, plan, shape, stage);
    require_room(request, data, stage.device(), *plan.blocked);
  }
  reduce_options options = task.options;
  if (offsets) options.offsets = stage.place(*offsets);
  return compute(stage, task.op, task.result, place(stage, data.read_all()), options);
}

// The library can cut any axis, but chunks and joined files are cut only along axis 0.
void require_first_axis(const axis_list& axes, int rank) {
  if (axes.is_all() || (axes.size() == 1 && (axes[0] == 0 || axes[0] == -rank))) return;
  fail("--offsets cut axis 0; leave --axis out, or give only 0");
}

// A reduction with its files open. `request` is adjusted to what they hold.
struct opened_request {
  explicit opened_request(reduce_request given) : request(std::move(given)) {
    const std::size_t operands = input_count(request.op);
    const std::size_t files_per_operand = request.inputs.size() / operands;
    const std::optional<dtype> dtype_option = request.result_type;
    bool has_missing = false;
    for (std::size_t operand = 0; operand < operands; ++operand) {
      input_request format = request.format;
      std::vector<std::string>& names = format.table.columns;
      if (operands == 2 && names.size() == 2) names.erase(names.begin() + (1 - operand));
      input_files files(std::span(request.inputs).subspan(operand * files_per_operand, files_per_operand),
                        format, dtype_option);
      std::ranges::move(files.sources, std::back_inserter(sources));
      if (!files.result_type) request.result_type.reset();
      has_missing |= files.has_missing;
      has_integer_column |= files.has_integer_column;
      magnitude += files.magnitude;
      grouping = std::move(files.grouping);
      columns = std::move(files.columns);
    }
    request.options.skip_nan |= has_missing;
    // The minimum or maximum of a table's values that are all missing is NaN, not an infinity.
    const reduction op = request.op;
    if (has_missing && (op == reduction::min || op == reduction::max || op == reduction::minmax))
      request.options.empty = std::numeric_limits<double>::quiet_NaN();
    if (grouping) request.options.axes = {0};
  }

  host_array reduce(staging& stage) {
    const data_set data(request, std::move(sources));
    std::optional<host_array> offsets;
    if (request.offsets) {
      require_first_axis(request.options.axes, data.shape().size());
      offsets = read_offsets(*request.offsets, {nullptr, data.type(), data.shape()});
    }
    if (grouping) offsets = {grouping->offsets, nullptr};
    host_array result = reduce_set(request, data, offsets, stage);
    if (has_integer_column) note_rounded_integers(request, data, offsets, result.values, magnitude, stage);
    return result;
  }

  reduce_request request;
  std::vector<std::unique_ptr<source>> sources;
  std::optional<groups> grouping;
  std::vector<table::column> columns;
  bool has_integer_column = false;
  double magnitude = 0;
};

}  // namespace

host_array reduce_set(const reduce_request& request, const data_set& data,
                      const std::optional<host_array>& offsets, staging& stage) {
  const reduce_task task = {request.op, data.type(),
                            request.result_type.value_or(result_dtype(request.op, data.type())),
                            request.options};
  reduce_options with_offsets = request.options;
  if (offsets) with_offsets.offsets = offsets->values;
  const host_array result =
      reduce_data(request, task, data, offsets, result_shape(data.shape(), with_offsets), stage);
  const extents shape = stacked_shape(task.op, result_shape(data.shape(), with_offsets, request.keepdims));
  return {{result.values.data(), task.result, shape}, result.owner};
}

host_array reduce_files(const reduce_request& request, staging& stage) {
  return opened_request(request).reduce(stage);
}

void run_reduce(const reduce_request& request) {
  report destination(request.how_to_report);
  staging stage(request.where_to_run);
  opened_request opened(request);
  const host_array result = opened.reduce(stage);
  if (!opened.grouping) return destination.deliver(result.values, stage.device());
  std::vector<std::string> outputs = {std::string(name(request.op))};
  if (request.op == reduction::minmax) outputs = {"min", "max"};
  destination.deliver(result.values, stage.device(), *opened.grouping, outputs, opened.columns);
}

}  // namespace warpfold::cli
