// Every call on the CUDA back end but reductions and groups: find the kernels, plan, and run the plan.
#include "builtin/scans.hpp"
#include "cuda/backend.hpp"
#include "cuda/device_scope.hpp"
#include "cuda/kernel_tables.hpp"
#include "cuda/planning.hpp"

namespace warpfold::detail::gpu {
namespace {

template <class Call>
void run_compaction(const Call& call, const layout& shape, std::int64_t length, const tuning_table& tuning,
                    void (*launch)(const gpu_select_plan&, const Call&, const bound_workspace&)) {
  const device_scope scope(call.target.device.index);
  const launch_context context = context_of(call.target.launch);
  const gpu_select_plan plan =
      plan_gpu_select(length, call.target.element_bytes, false, gpu_to_plan_for(tuning));
  run_plan(plan, shape, context, [&](const bound_workspace& memory) { launch(plan, call, memory); });
}

scan_entry find_any_scan_kernels(const scan_plan& call) {
  if (is_complex(call.input_type)) return find_complex_scan_kernels(call);
  scan_entry entry{};
  visit_scan_family(call.results.op, [&]<class Family>(Family) {
    // Minima use the kernels of maxima.
    entry = find_scan_kernels<std::conditional_t<std::same_as<Family, min_family>, max_family, Family>>(call);
  });
  return entry;
}

}  // namespace

void scan(const scan_plan& call, const tuning_table& tuning) {
  const device_scope scope(call.device.index);
  const std::optional<scan_plan> words = as_scan_of_words(call);
  const scan_plan& scanned = words ? *words : call;
  const operand_array input =
      describe_operand(call.input, words ? 4 : size_of(call.input_type), operand::input, scanned.shape);
  const scan_entry entry = words ? find_packed_scan_kernels(call) : find_any_scan_kernels(call);
  const gpu_scan_plan plan =
      plan_gpu_scan({.shape = scanned.shape,
                     .input = input,
                     .output = describe_output(call.results.output, words ? 4 : size_of(call.results.type)),
                     .segments = segments_of(call),
                     .has_keys = call.keys.exists(),
                     .kernels = entry.kernels},
                    gpu_to_plan_for(tuning));
  run_plan(plan, call.shape, context_of(call.launch),
           [&](const bound_workspace& memory) { entry.launch(plan, scanned, input, memory); });
}

void linear_recurrence(const recurrence_plan& call) {
  const device_scope scope(call.device.index);
  const launch_context context = context_of(call.launch);
  const operand_array b = describe_operand(call.b.data, call.b.element_bytes, operand::input, call.shape);
  const gpu_recurrence_plan plan =
      plan_gpu_recurrence({.shape = call.shape,
                           .input = b,
                           .output = describe_output(call.output, size_of(call.result_type)),
                           .segments = segments_of(call),
                           .has_keys = false,
                           .kernels = find_recurrence_kernels(call)},
                          call.terms.a, call.b.type, gpu_to_plan_for(default_tuning));
  run_plan(plan, call.shape, context,
           [&](const bound_workspace& memory) { launch_recurrence(plan, call, b, memory); });
}

void run_rows(const row_plan& call, const tuning_table& tuning) {
  const device_scope scope(call.device.index);
  const gpu_row_plan plan = plan_gpu_rows(call, gpu_to_plan_for(tuning), max_row_cluster_blocks());
  run_plan(plan, call.shape.of_input(), context_of(call.launch), [&](const bound_workspace& memory) {
    visit_row_operation(call.operation, [&]<class Op>(Op) { launch_rows<Op>(plan, call, memory); });
  });
}

void matmul(const matmul_call& call, const tuning_table& tuning) {
  const device_scope scope(call.device.index);
  const gpu_matmul_plan plan = plan_gpu_matmul(call, gpu_to_plan_for(tuning));
  run_plan(plan, call.as_reduction(), context_of(call.launch),
           [&](const bound_workspace& memory) { launch_matmul(plan, call, memory); });
}

void elementwise(const elementwise_plan& call) {
  const device_scope scope(call.device.index);
  launch_elementwise(call, explicit_stream(call.stream));
}

void select(const select_plan& call, const tuning_table& tuning) {
  run_compaction(call, call.shape, index_count(call.shape.reduced), tuning, launch_select);
}

void run_offsets(const run_offsets_plan& call) {
  // The end of the last run is selected too.
  run_compaction(call, {.reduced = {{call.length, {.input = call.keys.stride()}}}}, call.length + 1,
                 default_tuning, launch_run_offsets);
}

void with_scratch(int index, const launch_options& launch, std::int64_t bytes, const scratch_user& use) {
  const device_scope scope(index);
  alignas(workspace_layout::alignment) static std::byte placeholder;
  call_plan inner{};
  use(&placeholder, {.stream = launch.stream, .workspace = {}, .dry_run = &inner});

  workspace_layout needs;
  const workspace_array own = needs.reserve(workspace_region::data, bytes);
  const workspace_array rest =
      needs.reserve(workspace_region::data, static_cast<std::int64_t>(inner.workspace_bytes));
  if (launch.dry_run != nullptr) return write_plan(*launch.dry_run, inner.text, needs.caller_bytes());
  const workspace_lease lease(needs, context_of(launch));
  use(lease.memory().get<void>(own),
      {.stream = launch.stream, .workspace = {lease.memory().get<void>(rest), inner.workspace_bytes}});
}

std::int64_t find_bad_offset(int index, const segment_offsets& offsets, std::int64_t length, void* stream) {
  const device_scope scope(index);
  const launch_context context = context_of({.stream = stream});
  std::int64_t found = 0;
  // This call waits, so it must not hold the stream's own block, which other threads on the stream may want.
  workspace_layout needs;
  const workspace_array word = needs.reserve(workspace_region::data, sizeof(found));
  needs.leave_dirty();
  const workspace_lease lease(needs, context);
  auto* const first_bad = lease.memory().get<unsigned long long>(word);
  check_cuda(cudaMemsetAsync(first_bad, 0xff, sizeof(found), context.stream),
             "checking offsets");  // That is -1.
  launch_find_bad_offset(offsets, length, first_bad, context.stream);
  copy(index, &found, first_bad, sizeof(found), stream);
  synchronize(index, stream);
  return found;
}

}  // namespace warpfold::detail::gpu
