#include "plan/reduction_plan.hpp"

#include "builtin/table.hpp"
#include "plan/simplify.hpp"
#include "plan/views.hpp"

namespace warpfold::detail {
namespace {

// Whether the values may be visited in any order. The arg forms need to know each one's logical index.
bool ignores_order(const reduction_plan& plan) {
  const reduction op = plan.results.op;
  if (plan.exact || plan.sums_are_integers) return true;
  if (plan.results.is_weighted || plan.partner_type != plan.input_type) return false;
  if (op == reduction::argmin || op == reduction::argmax) return false;
  bool ignores = false;
  visit_family(plan.results, plan.input_type, [&]<class Family>(Family) {
    visit_operator<Family>(plan.results, plan.input_type, plan.correction,
                           [&]<class Op>(const Op&, auto /*stored*/) { ignores = order_free<Op>; });
  });
  return ignores;
}

// Whether every sum of up to `length` terms is an integer that a float64 holds. Then neither the tree nor
// `exact` changes the result, and the terms can be added as integers in any order.
bool adds_without_rounding(const reduction_plan& plan, std::int64_t length) {
  using enum reduction;
  const reduction op = plan.results.op;
  const bool squares = op == sum_of_squares || op == norm;
  if (is_float(plan.input_type) || plan.results.is_weighted || plan.results.type != dtype::float64 ||
      plan.results.measure != magnitude_kind::none)
    return false;
  const int term_bits = 8 * size_of(plan.input_type) * (squares ? 2 : 1);
  return (squares || op == sum || op == mean) && term_bits <= 53 &&
         length <= std::int64_t{1} << (53 - term_bits);
}

magnitude_kind measure_of(reduction op, double ord, bool has_partner) {
  if (op == reduction::norm && ord != 2)
    return has_partner ? magnitude_kind::of_complex : magnitude_kind::of_real;
  const bool counts = op == reduction::count_nonzero || facts(op).result == result_kind::truth;
  return counts && has_partner ? magnitude_kind::is_nonzero : magnitude_kind::none;
}

void plan_parts(reduction_plan& plan, const reduce_options& options) {
  if (options.offsets) {
    plan.segments = to_segments(*options.offsets);
  } else if (options.groups) {
    plan.segments = to_segments(options.groups->offsets);
    plan.order = to_indices(options.groups->order);
  } else if (options.by) {
    plan.labels = plan_labels(*options.by, part_count(options));
  } else {
    plan.windows = {to_indices(options.begins.value()), to_indices(options.ends.value()),
                    part_count(options)};
  }
}

}  // namespace

reduction_plan plan_reduction(reduction op, std::span<const input_view> inputs,
                              std::span<const output_view> outputs, const reduce_options& options) {
  const input_view& input = inputs[0];
  const output_view& output = outputs[0];
  const input_view* partner = inputs.size() > 1 ? &inputs[1] : nullptr;
  const output_view* second_output = outputs.size() > 1 ? &outputs[1] : nullptr;
  std::optional<input_view> broadcast_mask;
  if (options.where) broadcast_mask = options.where->broadcast_to(input.shape(), "where");
  const input_view* mask = broadcast_mask ? &*broadcast_mask : nullptr;

  reduction_plan plan;
  plan.input_type = input.dtype();
  plan.partner_type = inputs.back().dtype();
  plan.skip_nan = options.skip_nan && (is_float(plan.input_type) || is_float(plan.partner_type));
  plan.exact = options.exact;
  plan.correction = options.correction;
  plan.results.op = op == reduction::sum && partner != nullptr ? reduction::dot : op;
  plan.results.is_weighted = op == reduction::mean && partner != nullptr;
  plan.results.is_complex = op == reduction::prod && partner != nullptr;
  plan.results.measure = measure_of(op, options.ord, partner != nullptr);
  plan.results.takes_greatest = options.ord > 2;
  plan.results.type = output.dtype();
  plan.field = {};
  plan.field_kind = {};
  plan.device = input.device();
  plan.launch = launch_options_of(options);

  // An empty input is never read, so its strides need not make sense.
  const bool empty = input.size() == 0;
  const std::uint64_t reduced = reduced_axes(options, input.rank());
  auto& [kept_axes, reduced_list] = plan.shape;
  const bool is_divided = has_parts(options);
  offset_set part_step;
  for (int index = 0, output_index = 0; index < input.rank(); ++index) {
    const bool is_reduced = ((reduced >> index) & 1) != 0;
    axis next{input.shape()[index], {}};
    if (!empty)
      next.stride = {.input = stride_of(&input, index),
                     .partner = stride_of(partner, index),
                     .mask = stride_of(mask, index)};
    const bool counts_parts = is_divided && is_reduced && reduced_list.empty();
    if (!is_reduced || counts_parts || output.rank() == input.rank()) {
      offset_set& stride = counts_parts ? part_step : next.stride;
      stride.output = stride_of(&output, output_index);
      stride.second_output = stride_of(second_output, output_index++);
    }
    (is_reduced ? reduced_list : kept_axes).push_back(next);
  }

  plan.sums_are_integers =
      mask == nullptr && adds_without_rounding(plan, empty ? 0 : index_count(reduced_list));
  offset_set origin = sort_into_memory_order(kept_axes);
  merge_axes(kept_axes);
  if (empty) {
    reduced_list = {{0, {}}};
  } else {
    const bool may_reorder =
        reduced_list.size() > 1 || (!reduced_list.empty() && reduced_list[0].stride.input < 0);
    if (may_reorder && !is_divided && ignores_order(plan))
      origin = origin + sort_into_memory_order(reduced_list);
    merge_axes(reduced_list);
    if (reduced_list.empty())
      reduced_list.push_back(
          {1, {.input = 1, .partner = partner != nullptr ? 1 : 0, .mask = mask != nullptr ? 1 : 0}});
  }
  if (is_divided) {
    reduced_list.back().stride = reduced_list.back().stride + part_step;
    plan_parts(plan, options);
  }

  plan.input = start_of(&input, origin.input);
  plan.partner = start_of(partner, origin.partner);
  plan.mask = static_cast<const std::uint8_t*>(start_of(mask, origin.mask));
  plan.results.output = start_of(&output, origin.output);
  plan.results.second_output = start_of(second_output, origin.second_output);
  return plan;
}

}  // namespace warpfold::detail
