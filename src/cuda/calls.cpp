// Each computing call of the CUDA back end: find its kernels, plan, and run the plan.
#include <cstdlib>
#include <string_view>

#include "builtin/scans.hpp"
#include "cuda/backend.hpp"
#include "cuda/device_scope.hpp"
#include "cuda/kernel_tables.hpp"
#include "warpfold/device/runtime/run_plan.hpp"

namespace warpfold::detail::gpu {
namespace {

// The kernels for larger calls would see few test cases if those had to be large. So with WARPFOLD_TEST_PLANS
// set to "medium" or "large", every call is planned as one of that size.
target_gpu gpu_to_plan_for(const tuning_table& tuning) {
  static const char* const variable = std::getenv("WARPFOLD_TEST_PLANS");
  const std::string_view size = variable != nullptr ? variable : "";
  static constexpr tuning_table medium = {.max_small_values = 0, .strided_scan_cost = 1 << 20};
  static constexpr tuning_table large = {.max_small_values = 0, .max_medium_bytes = 0};
  if (size == "large") return {1, large};
  return current_gpu(size == "medium" ? medium : tuning);
}

operands operands_of(const reduction_plan& call) {
  const int element_bytes = size_of(call.input_type);
  return {describe_operand(call.input, element_bytes, operand::input, call.shape),
          describe_operand(call.partner, element_bytes, operand::partner, call.shape),
          describe_operand(call.mask, 1, operand::mask, call.shape)};
}

template <class Call>
const segment_offsets* segments_of(const Call& call) {
  return call.segments ? &*call.segments : nullptr;
}

void run_exactly(exact_kind kind, const reduction_plan& values, const exact_target& to,
                 const tuning_table& tuning) {
  const device_scope scope(values.device.index);
  const launch_context context = context_of(values.launch);
  const exact_call call = {values.shape,      operands_of(values), segments_of(values),
                           values.input_type, values.skip_nan,     to};
  const exact_entry entry = find_exact_kernels(kind, call);
  const gpu_exact_plan plan = plan_gpu_exact(entry.describe(call), gpu_to_plan_for(tuning));
  run_plan(plan, call.shape, context,
           [&](const bound_workspace& memory) { entry.launch(plan, call, memory); });
}

template <class Call>
void run_compaction(const Call& call, const layout& shape, std::int64_t length, const tuning_table& tuning,
                    void (*launch)(const gpu_select_plan&, const Call&, const bound_workspace&)) {
  const device_scope scope(call.target.device.index);
  const launch_context context = context_of(call.target.launch);
  const gpu_select_plan plan =
      plan_gpu_select(length, call.target.element_bytes, false, gpu_to_plan_for(tuning));
  run_plan(plan, shape, context, [&](const bound_workspace& memory) { launch(plan, call, memory); });
}

// The ordinary variance of small integers keeps exact sums, so only its last step differs from the exact one.
bool has_exact_moments(const reduction_plan& call) {
  return call.results.op == reduction::var && !is_float(call.input_type) && size_of(call.input_type) <= 2 &&
         index_count(call.shape.reduced) <= std::int64_t{1} << 46 &&
         (call.correction == 0 || call.correction == 1);
}

void run_reduction(const reduction_plan& call, const tuning_table& tuning) {
  const device_scope scope(call.device.index);
  const launch_context context = context_of(call.launch);
  const operands arrays = operands_of(call);
  const reduce_entry entry = visit_family(
      call.results, call.input_type, [&]<class Family>(Family) { return find_reduce_kernels<Family>(call); });
  const gpu_reduce_plan plan =
      plan_gpu_reduce({call.shape, arrays, segments_of(call), entry.kernels}, gpu_to_plan_for(tuning));
  run_plan(plan, call.shape, context,
           [&](const bound_workspace& memory) { entry.launch(plan, call, arrays, memory); });
}

}  // namespace

void reduce(const reduction_plan& call, const tuning_table& tuning) {
  if (!call.sums_are_integers && !call.exact) return run_reduction(call, tuning);
  reduction_plan in_integers = call;
  (call.sums_are_integers ? in_integers.results.adds_integers : in_integers.results.rounds_once) = true;
  run_reduction(in_integers, tuning);
}

void scan(const scan_plan& call, const tuning_table& tuning) {
  const device_scope scope(call.device.index);
  const launch_context context = context_of(call.launch);
  const operand_array input =
      describe_operand(call.input, size_of(call.input_type), operand::input, call.shape);
  scan_entry entry{};
  visit_scan_family(call.results.op, [&]<class Family>(Family) {
    // Minima use the kernels of maxima.
    entry = find_scan_kernels<std::conditional_t<std::same_as<Family, min_family>, max_family, Family>>(call);
  });
  const gpu_scan_plan plan =
      plan_gpu_scan({.shape = call.shape,
                     .input = input,
                     .output = describe_output(call.results.output, size_of(call.results.type)),
                     .segments = segments_of(call),
                     .has_keys = call.keys.exists(),
                     .kernels = entry.kernels},
                    gpu_to_plan_for(tuning));
  run_plan(plan, call.shape, context,
           [&](const bound_workspace& memory) { entry.launch(plan, call, input, memory); });
}

void select(const select_plan& call, const tuning_table& tuning) {
  run_compaction(call, call.shape, index_count(call.shape.reduced), tuning, launch_select);
}

void run_offsets(const run_offsets_plan& call) {
  // The end of the last run is selected too.
  run_compaction(call, {.reduced = {{call.length, {.input = call.keys.stride()}}}}, call.length + 1,
                 default_tuning, launch_run_offsets);
}

void reduce_exactly(const reduction_plan& call, const tuning_table& tuning) {
  if (call.sums_are_integers || has_exact_moments(call)) return reduce(call, tuning);
  const destination& to = call.results;
  run_exactly(facts(to.op).exact.value(), call, {{to.op, to.type, call.correction}, to.output, nullptr},
              tuning);
}

void exact_add(const exact_state& sum, const reduction_plan& values) {
  run_exactly(sum.kind, values, {{}, nullptr, sum.words}, default_tuning);
}

void exact_reset(const exact_state& sum) {
  const device_scope scope(sum.device.index);
  check_cuda(cudaMemsetAsync(sum.words, 0, sum.size_bytes(), explicit_stream(sum.stream)),
             "resetting an exact sum");
}

void exact_merge(const exact_state& sum, const std::int64_t* other) {
  const device_scope scope(sum.device.index);
  launch_exact_merge(sum.words, other, sum.format().words(), explicit_stream(sum.stream));
}

void exact_round(const exact_state& sum, const destination& result, double correction) {
  const device_scope scope(sum.device.index);
  launch_exact_round(sum.words, sum.format(), {result.op, result.type, correction}, result.output,
                     explicit_stream(sum.stream));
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
