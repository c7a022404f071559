// wf_group, wf_bincount and wf_histogram: the checks, the plan, and the back end of the arrays' device.
#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string_view>

#include "api/checks/argument_names.hpp"
#include "api/checks/arguments.hpp"
#include "api/checks/numbers.hpp"
#include "api/checks/offsets.hpp"
#include "api/checks/reduce_arguments.hpp"
#include "api/checks/result_type.hpp"
#include "api/guard.hpp"
#include "api/run_reduction.hpp"
#include "plan/views.hpp"
#include "warpfold/host/reduce.hpp"

namespace warpfold::detail {
namespace {

// One of the arrays that wf_group writes.
output_view checked_indices(const wf_array* array, std::string_view role, const input_view& labels,
                            void* stream) {
  require_pointer(array, role);
  const output_view checked = checked_beside(labels, *array, role, stream);
  require_one_axis(checked, role);
  require_offset_type(checked.dtype(), role == "order" ? "the values of order" : role);
  if (checked.dtype() == dtype::int32 && labels.size() > highest<std::int32_t>)
    fail(status::unsupported_type, role, " is int32, too narrow for ", labels.size(), " labels; use int64");
  require_distinct_elements(checked, role);
  require_apart(checked, role, labels, "labels");
  return checked;
}

void require_length(const input_view& array, std::string_view role, std::int64_t length,
                    std::string_view each) {
  if (array.size() != length)
    fail(status::invalid_argument, role, " has ", array.size(), " elements; give it ", length,
         ", one for each ", each);
}

void sort_labels(const input_view& labels, const output_view& order, const output_view& offsets,
                 const std::optional<output_view>& counts, const launch_options& launch) {
  require_length(order, "order", labels.size(), "label");
  if (offsets.size() == 0)
    fail(status::invalid_argument, "offsets are empty; give m + 1 elements for m groups");
  require_apart(offsets, "offsets", order, "order");
  if (counts) {
    require_length(*counts, "counts", offsets.size() - 1, "group");
    require_apart(*counts, "counts", order, "order");
    require_apart(*counts, "counts", offsets, "offsets");
  }
  require_workspace(launch, labels.device(), labels, order, offsets, counts);
  const group_plan plan = {
      plan_labels(labels, offsets.size() - 1),       to_indices(order), to_indices(offsets),
      counts ? to_indices(*counts) : index_output{}, labels.device(),   launch};
  if (plan.device.kind == device_kind::cuda) return gpu::group(plan);
  if (!skips_cpu_run(launch, plan.labels.shape)) cpu::group(plan);
}

std::int64_t count_groups(const input_view& labels, void* stream) {
  if (labels.size() == 0) return 0;
  const reduce_options options = {.stream = stream};
  const number greatest = visit_dtype(labels.dtype(), [&]<class T>(std::type_identity<T>) -> number {
    if constexpr (std::is_integral_v<T>) return max.as<T>(labels, options);
    return 0;
  });
  if (greatest >= highest<std::int64_t>) {
    fail(status::invalid_argument, "the greatest label is ", static_cast<std::uint64_t>(greatest),
         ", and no array can have that many groups; give group_count");
  }
  return greater<std::int64_t>(static_cast<std::int64_t>(greatest) + 1, 0);
}

// It looks at the values only where the CPU can read them.
void require_edges(const input_view& edges) {
  if (edges.shape().empty()) {
    fail(status::invalid_argument,
         "edges has shape (); give the m + 1 edges of m bins, not the number of bins");
  }
  require_one_axis(edges, "edges");
  if (edges.size() < 2)
    fail(status::invalid_argument, "edges number ", edges.size(), "; give m + 1 for m bins, and at least 2");
  if (edges.device().kind != device_kind::cpu) return;
  for (std::int64_t i = 0; i < edges.size(); ++i) {
    const number edge = number_at(edges, i);
    if (std::isnan(edge))
      fail(status::invalid_argument, "edges[", i, "] is NaN; give numbers that never fall");
    if (i > 0 && edge < number_at(edges, i - 1))
      fail(status::invalid_argument, "edges[", i,
           "] is less than the edge before it; give numbers that never fall");
  }
}

// Counts the values of `input` in each of its bins, or sums their weights. Without edges, the values are
// labels.
void fill_bins(const input_view& input, const std::optional<input_view>& edges, const wf_array* output,
               const wf_bin_options& given) {
  const std::string_view role = roles().outputs[0];
  require_pointer(output, role);
  const output_view bins = checked_beside(input, *output, role, given.stream);
  require_one_axis(bins, role);
  require_distinct_elements(bins, role);
  require_apart(bins, role, input, edges ? roles().inputs[0] : "labels");
  if (edges) {
    require_length(bins, role, edges->size() - 1, "bin");
    require_apart(bins, role, *edges, "edges");
  }
  if ((given.flags & ~std::uint64_t{WF_EXACT}) != 0)
    fail(status::invalid_argument, "options.flags has an unknown bit in ", given.flags,
         "; use WF_EXACT or 0");
  std::optional<input_view> weights;
  if (given.weights != nullptr) {
    weights =
        checked_beside(input, *given.weights, "weights", given.stream).broadcast_to(input.shape(), "weights");
    require_result_type(reduction::sum, "the sum", weights->dtype(), bins.dtype());
    require_apart(bins, role, *weights, "weights");
  } else if (bins.dtype() != dtype::int64) {
    fail(status::unsupported_type, role, " is ", name(bins.dtype()), ", but counts are int64");
  }
  const launch_options launch = launch_options_of(given);
  require_workspace(launch, input.device(), input, edges, weights, bins);
  if (bins.size() == 0) return write_empty_plan(launch);

  const label_plan labels = edges ? plan_bins(input, *edges) : plan_labels(input, bins.size());
  if (!weights) {
    const count_plan plan = {labels, to_indices(bins), input.device(), launch};
    if (plan.device.kind == device_kind::cuda) return gpu::count(plan);
    if (!skips_cpu_run(launch, labels.shape)) cpu::count(plan);
    return;
  }
  // A single value gets an axis for its group to replace.
  const input_view values = input.rank() == 0 ? weights->broadcast_to({1}) : *weights;
  const reduce_options options = {.exact = given.flags != 0 && is_float(bins.dtype()),
                                  .stream = given.stream,
                                  .workspace = given.workspace,
                                  .dry_run = given.dry_run,
                                  .by = input.broadcast_to(values.shape()),
                                  .group_count = bins.size()};
  reduction_plan plan = plan_reduction(reduction::sum, {&values, 1}, {&bins, 1}, options);
  plan.labels = labels;
  run_reduction(plan);
}

input_view checked_labels(const wf_array* labels, void* stream) {
  require_pointer(labels, "labels");
  const input_view checked = checked_array(*labels, "labels", stream);
  require_labels(checked, "labels");
  return checked;
}

}  // namespace
}  // namespace warpfold::detail

wf_status wf_group(const wf_array* labels, const wf_array* order, const wf_array* offsets,
                   const wf_array* counts, const wf_group_options* options) {
  using namespace warpfold::detail;
  return guarded([&] {
    const wf_group_options given = checked_options(options);
    const warpfold::input_view input = checked_labels(labels, given.stream);
    const warpfold::output_view positions = checked_indices(order, "order", input, given.stream);
    const warpfold::output_view bounds = checked_indices(offsets, "offsets", input, given.stream);
    std::optional<warpfold::output_view> sizes;
    if (counts != nullptr) sizes = checked_indices(counts, "counts", input, given.stream);
    sort_labels(input, positions, bounds, sizes, launch_options_of(given));
  });
}

wf_status wf_group_count(const wf_array* labels, int64_t* count, void* stream) {
  using namespace warpfold::detail;
  return guarded([&] {
    require_pointer(count, "count");
    *count = count_groups(checked_labels(labels, stream), stream);
  });
}

wf_status wf_bincount(const wf_array* labels, const wf_array* output, const wf_bin_options* options) {
  using namespace warpfold::detail;
  return guarded([&] {
    const wf_bin_options given = checked_options(options);
    fill_bins(checked_labels(labels, given.stream), std::nullopt, output, given);
  });
}

wf_status wf_histogram(const wf_array* input, const wf_array* edges, const wf_array* output,
                       const wf_bin_options* options) {
  using namespace warpfold::detail;
  return guarded([&] {
    require_pointer(input, "input");
    require_pointer(edges, "edges");
    const wf_bin_options given = checked_options(options);
    const warpfold::input_view values = checked_array(*input, roles().inputs[0], given.stream);
    const warpfold::input_view bounds = checked_beside(values, *edges, "edges", given.stream);
    require_edges(bounds);
    fill_bins(values, bounds, output, given);
  });
}

wf_status wf_check_edges(const wf_array* edges, void* stream) {
  using namespace warpfold::detail;
  return guarded([&] {
    require_pointer(edges, "edges");
    const warpfold::input_view checked = checked_array(*edges, "edges", stream);
    require_edges(checked);
    if (edges->device.kind == WF_CUDA) require_edges(on_host(checked, stream).array());
  });
}
