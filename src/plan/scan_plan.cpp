#include "plan/scan_plan.hpp"

#include "plan/simplify.hpp"
#include "plan/views.hpp"

namespace warpfold::detail {
namespace {

key_array to_keys(const input_view& keys, bool reverse) {
  const std::int64_t stride = stride_of(&keys, 0);
  if (!reverse) return {keys.data(), stride, keys.dtype()};
  return {start_of(&keys, stride * (keys.size() - 1)), -stride, keys.dtype()};
}

selection_target to_target(const output_view& output, const output_view& count,
                           const launch_options& launch) {
  const std::int64_t capacity = output.size();
  return {.output = output.data(),
          .stride = capacity > 1 ? output.strides()[0] : 1,
          .capacity = capacity,
          .element_bytes = size_of(output.dtype()),
          .count = static_cast<std::int64_t*>(count.data()),
          .device = output.device(),
          .launch = launch};
}

}  // namespace

scan_plan plan_scan(scan_op op, const input_view& input, const output_view& output,
                    const scan_options& options) {
  scan_plan plan;
  const int scanned = scanned_axis(options, input.rank());
  auto& [kept, reduced] = plan.shape;
  for (int index = 0; index < input.rank(); ++index) {
    (index == scanned ? reduced : kept)
        .push_back(
            {input.shape()[index], {.input = stride_of(&input, index), .output = stride_of(&output, index)}});
  }
  offset_set origin = sort_into_memory_order(kept);
  merge_axes(kept);

  axis& along = reduced[0];
  if (options.reverse) origin = origin + turn_round(along);
  if (along.extent == 1) along.stride = {.input = 1, .output = 1};
  if (options.offsets) {
    const segment_offsets segments = to_segments(*options.offsets);
    plan.segments = options.reverse ? segments.reversed(along.extent) : segments;
  }
  if (options.keys) plan.keys = to_keys(*options.keys, options.reverse);

  plan.input_type = input.dtype();
  plan.input = start_of(&input, origin.input);
  plan.results = {reduction_of(op), output.dtype(), start_of(&output, origin.output), nullptr};
  plan.exclusive = options.exclusive;
  plan.device = input.device();
  plan.launch = launch_options_of(options);
  return plan;
}

std::optional<scan_plan> as_scan_of_words(const scan_plan& call) {
  const int per_word = 4 / size_of(call.input_type);
  const bool is_extreme = call.results.op == reduction::min || call.results.op == reduction::max;
  if (!is_extreme || per_word < 2 || call.segments || call.keys.exists() || call.shape.kept.empty())
    return std::nullopt;
  const axis& row = call.shape.kept.back();
  const auto addresses =
      reinterpret_cast<std::uintptr_t>(call.input) | reinterpret_cast<std::uintptr_t>(call.results.output);
  if (row.stride.input != 1 || row.stride.output != 1 || row.extent <= per_word || addresses % 4 != 0)
    return std::nullopt;

  scan_plan words = call;
  std::int64_t remainders = 0;
  const auto divide = [&](std::int64_t& elements) {
    remainders |= elements % per_word;
    elements /= per_word;
  };
  for (per_axis<axis>* axes : {&words.shape.kept, &words.shape.reduced}) {
    for (axis& each : *axes) {
      if (&each == &words.shape.kept.back()) {
        divide(each.extent);
      } else {
        divide(each.stride.input);
        divide(each.stride.output);
      }
    }
  }
  if (remainders != 0) return std::nullopt;
  return words;
}

select_plan plan_select(const input_view& input, const input_view& mask, const output_view& output,
                        const output_view& count, const launch_options& launch) {
  select_plan plan;
  plan.input = input.data();
  plan.mask = static_cast<const std::uint8_t*>(mask.data());
  plan.target = to_target(output, count, launch);

  per_axis<axis>& axes = plan.shape.reduced;
  const std::int64_t size = input.size();
  if (size <= 1) {
    axes.push_back({size, {.input = 1, .mask = 1}});
    return plan;
  }
  for (int index = 0; index < input.rank(); ++index)
    axes.push_back(
        {input.shape()[index], {.input = stride_of(&input, index), .mask = stride_of(&mask, index)}});
  merge_axes(axes);
  return plan;
}

run_offsets_plan plan_run_offsets(const input_view& keys, const output_view& offsets,
                                  const output_view& count, const launch_options& launch) {
  return {to_keys(keys, false), keys.size(), to_target(offsets, count, launch)};
}

}  // namespace warpfold::detail
