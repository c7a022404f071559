// Labels and windows on the CUDA back end. A reduction turns either into segments, in arrays that follow its
// own in the workspace. Their addresses are not known until that is bound, so it is planned twice: once for
// its size, and once to run.
#include "cuda/backend.hpp"
#include "cuda/device_scope.hpp"
#include "cuda/planning.hpp"
#include "cuda/reduction.hpp"

namespace warpfold::detail::gpu {
namespace {

// It stands for an array of the workspace while sizes are found, and is never read.
alignas(workspace_layout::alignment) constexpr std::int64_t placeholder = 0;

constexpr std::int64_t bytes_per_label = 24;
constexpr std::int64_t min_batch = 1 << 16;  // Its offsets fit in what the budget leaves for small arrays.

label_source source_of(const label_plan& labels) {
  label_source source = describe_labels(labels.data, labels.type, labels.shape, labels.group_count);
  if (const auto& edges = labels.edges) {
    source.edges = static_cast<const unsigned char*>(edges->data);
    source.edge_stride = edges->stride;
    source.edge_type = edges->type;
    source.compares_integers = edges->are_integers;
  }
  return source;
}

// Rows of up to 8 bytes are sorted along with their labels, since reading them through the order would waste
// most of each sector. That needs a single array, and an operator without indices.
sort_payload choose_payload(const reduction_plan& call, const label_source& labels) {
  const layout& shape = call.shape;
  const std::int64_t element_bytes = size_of(call.input_type);
  const std::int64_t row_bytes = index_count(shape.kept) * element_bytes;
  const bool has_small_rows = shape.reduced.size() == 1 && shape.kept.size() <= 1 && row_bytes <= 8 &&
                              (shape.kept.empty() || shape.kept[0].stride.input == 1);
  const bool has_indices = call.results.op == reduction::argmin || call.results.op == reduction::argmax;
  if (!has_small_rows || has_indices || call.partner != nullptr || call.mask != nullptr || labels.length == 0)
    return sort_payload::positions(labels.length);
  return {row_bytes <= 4 ? 4 : 8, static_cast<const unsigned char*>(call.input), static_cast<int>(row_bytes),
          shape.reduced[0].stride.input * element_bytes};
}

// The reduction of some neighbouring groups, once the labels are sorted.
class sorted_reduction {
 public:
  sorted_reduction(const reduction_plan& call, const sort_payload& payload, const void* items,
                   const segment_offsets& offsets, std::int64_t first_group)
      : call_(call) {
    call_.labels.reset();
    call_.segments = offsets;
    offset_set& step = call_.shape.reduced.back().stride;
    const auto advance = [&](void*& output, std::int64_t stride) {
      if (output != nullptr)
        output = static_cast<std::byte*>(output) + first_group * stride * size_of(call.results.type);
    };
    advance(call_.results.output, step.output);
    advance(call_.results.second_output, step.second_output);
    if (payload.rows == nullptr) {
      // Without labels there are no items, and the order is never read.
      map_.order = {items != nullptr ? items : offsets.data, 1, payload.bytes == 8};
    } else {
      call_.input = items;
      step.input = payload.bytes / size_of(call.input_type);
    }
  }

  [[nodiscard]] planned_reduction plan(const target_gpu& gpu) const { return {call_, map_, gpu}; }

 private:
  reduction_plan call_;
  segment_map map_;
};

// The workspace of a sort, and of reductions that each take `batch` of its groups.
struct labels_plan {
  std::int64_t batch;
  bool is_wide;  // Whether the offsets are int64.
  kernel_plan whole;
  sort_plan sorting;
  workspace_array offsets;

  [[nodiscard]] int offset_bytes() const { return is_wide ? 8 : 4; }
};

// If the workspace would pass its limit, rows are read through the order. If it still would, the groups are
// reduced in batches, which need fewer offsets.
labels_plan plan_by_labels(const reduction_plan& call, const label_source& labels, const target_gpu& gpu) {
  const auto plan_with = [&](const sort_payload& payload, std::int64_t batch) {
    labels_plan plan{};
    plan.batch = batch;
    plan.is_wide = labels.length > INT32_MAX;
    plan.whole = sorted_reduction(call, payload, &placeholder, {&placeholder, 1, batch, plan.is_wide}, 0)
                     .plan(gpu)
                     .plan();
    plan.sorting = plan_label_sort(labels, payload, gpu, plan.whole.workspace);
    plan.offsets = plan.whole.workspace.reserve(workspace_region::data, (batch + 1) * plan.offset_bytes());
    return plan;
  };
  const std::int64_t input_bytes = labels.length * index_count(call.shape.kept) * size_of(call.input_type);
  const auto excess = [&](const labels_plan& plan) {
    return plan.whole.workspace.total_bytes() - workspace_budget(input_bytes) -
           bytes_per_label * labels.length;
  };
  const sort_payload positions = sort_payload::positions(labels.length);
  labels_plan plan = plan_with(choose_payload(call, labels), labels.groups);
  if (excess(plan) > 0) plan = plan_with(positions, labels.groups);
  if (excess(plan) <= 0 || plan.batch <= min_batch) return plan;
  return plan_with(positions, greater(plan.batch - excess(plan) / plan.offset_bytes(), min_batch));
}

// Exact sums of a few groups need no sort. Returns whether this call was one of those.
bool sum_exactly_unsorted(const reduction_plan& call, const label_source& labels, const layout& label_shape,
                          const target_gpu& gpu) {
  const bool is_sum =
      call.partner == nullptr && (call.results.op == reduction::sum || call.results.op == reduction::mean);
  if (!call.exact || call.field.exists() || !is_sum || !is_float(call.input_type) ||
      labels.edges != nullptr || !call.shape.kept.empty() || call.shape.reduced.size() > 1) {
    return false;
  }
  const gpu_exact_groups_plan plan = plan_gpu_exact_groups(labels, call.input_type, gpu);
  if (plan.copies == 0) return false;
  run_plan(plan, call.shape, context_of(call.launch), [&](const bound_workspace& memory) {
    launch_exact_groups(plan, labels, label_shape, exact_call_of(call), memory);
  });
  return true;
}

}  // namespace

void reduce_by_labels(const reduction_plan& call, const target_gpu& gpu) {
  const layout& label_shape = call.labels.value().shape;
  const label_source labels = source_of(call.labels.value());
  if (sum_exactly_unsorted(call, labels, label_shape, gpu)) return;

  const labels_plan plan = plan_by_labels(call, labels, gpu);
  run_plan(plan.whole, call.shape, context_of(call.launch), [&](const bound_workspace& memory) {
    const sorted_labels sorted = launch_label_sort(plan.sorting, labels, label_shape, memory);
    void* const offsets = memory.get<void>(plan.offsets);
    for (std::int64_t done = 0; done < labels.groups; done += plan.batch) {
      // The last batch overlaps the one before. The groups that they share must not be added to a field
      // twice.
      const std::int64_t first = lesser(done, labels.groups - plan.batch);
      launch_find_offsets(sorted, first, call.field.exists() ? done : first, plan.batch,
                          {offsets, 1, plan.is_wide}, memory.stream);
      sorted_reduction(call, plan.sorting.payload, sorted.items, {offsets, 1, plan.batch, plan.is_wide},
                       first)
          .plan(gpu)
          .launch(memory);
    }
  });
}

// The windows are laid end to end, by a scan of their lengths.
void reduce_windows(const reduction_plan& call, const target_gpu& gpu) {
  const window_plan& windows = call.windows.value();
  reduction_plan segmented = call;
  segmented.windows.reset();
  segment_offsets& offsets =
      segmented.segments.emplace(segment_offsets{&placeholder, 1, windows.count, true});
  const segment_map map = {{}, windows.begins};
  const auto scan_in_place = [&](const scan_options& options) {
    const output_view lengths(const_cast<void*>(offsets.data), dtype::int64, {windows.count + 1},
                              call.device);
    scan(plan_scan(scan_op::sum, lengths, lengths, options));
  };
  call_plan scan_needs{};
  scan_in_place({.dry_run = &scan_needs});

  kernel_plan whole = planned_reduction(segmented, map, gpu).plan();
  const workspace_array lengths = whole.workspace.reserve(workspace_region::data, (windows.count + 1) * 8);
  const workspace_array scratch =
      whole.workspace.reserve(workspace_region::data, static_cast<std::int64_t>(scan_needs.workspace_bytes));
  run_plan(whole, call.shape, context_of(call.launch), [&](const bound_workspace& memory) {
    offsets.data = memory.get<void>(lengths);
    launch_window_lengths(windows, index_count(call.shape.reduced), memory.get<std::int64_t>(lengths),
                          memory.stream);
    scan_in_place(
        {.stream = memory.stream, .workspace = {memory.get<void>(scratch), scan_needs.workspace_bytes}});
    planned_reduction(segmented, map, gpu).launch(memory);
  });
}

void group(const group_plan& call) {
  const device_scope scope(call.device.index);
  run_group(source_of(call.labels), call.labels.shape, {call.order, call.offsets, call.counts},
            context_of(call.launch));
}

void count(const count_plan& call) {
  const device_scope scope(call.device.index);
  const label_source labels = source_of(call.labels);
  const gpu_count_plan plan = plan_gpu_count(labels, gpu_to_plan_for(default_tuning));
  run_plan(plan, call.labels.shape, context_of(call.launch), [&](const bound_workspace& memory) {
    launch_count(plan, labels, call.labels.shape, call.counts, memory.stream);
  });
}

}  // namespace warpfold::detail::gpu
