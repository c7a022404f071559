// wf_select and wf_run_offsets: the checks, the plan, and the back end of the arrays' device.
#include <cstdint>
#include <limits>
#include <string_view>

#include "api/checks/argument_names.hpp"
#include "api/checks/arguments.hpp"
#include "api/checks/offsets.hpp"
#include "api/checks/overlap.hpp"
#include "api/guard.hpp"
#include "api/workspace.hpp"
#include "cpu/backend.hpp"
#include "cuda/backend.hpp"
#include "plan/scan_plan.hpp"

namespace warpfold::detail {
namespace {

// What every compaction asks of the two arrays that it writes.
void require_target(const input_view& output, std::string_view role, const input_view& count) {
  require_one_axis(output, role);
  require_distinct_elements(output, role);
  if (count.dtype() != dtype::int64)
    fail(status::unsupported_type, "count is ", name(count.dtype()), "; use int64");
  if (count.size() != 1)
    fail(status::invalid_argument, "count has shape ", to_string(count.shape()), "; give it one element");
  require_apart(count, "count", output, role);
}

void select(const input_view& input, const input_view& mask, const output_view& output,
            const output_view& count, const launch_options& launch) {
  if (mask.dtype() != dtype::boolean)
    fail(status::unsupported_type, "mask is ", name(mask.dtype()), "; use bool");
  if (mask.shape() != input.shape()) {
    fail(status::invalid_argument, "mask has shape ", to_string(mask.shape()), " but ", roles().inputs[0],
         " has ", to_string(input.shape()), "; give both one shape");
  }
  if (output.dtype() != input.dtype()) {
    fail(status::unsupported_type, roles().outputs[0], " is ", name(output.dtype()), " but ",
         roles().inputs[0], " is ", name(input.dtype()), "; give both one type");
  }
  require_target(output, roles().outputs[0], count);
  require_apart(output, roles().outputs[0], input, roles().inputs[0]);
  require_apart(output, roles().outputs[0], mask, "mask");
  require_apart(count, "count", input, roles().inputs[0]);
  require_apart(count, "count", mask, "mask");
  require_workspace(launch, input.device(), input, mask, output, count);

  const select_plan plan = plan_select(input, mask, output, count, launch);
  if (input.device().kind == device_kind::cuda) return gpu::select(plan);
  if (!skips_cpu_run(launch, plan.shape)) cpu::select(plan);
}

void run_offsets(const input_view& keys, const output_view& offsets, const output_view& count,
                 const launch_options& launch) {
  require_one_axis(keys, "keys");
  require_offset_type(offsets.dtype());
  if (offsets.dtype() == dtype::int32 && keys.size() > std::numeric_limits<std::int32_t>::max()) {
    fail(status::unsupported_type, "offsets are int32, too narrow for ", keys.size(), " keys; use int64");
  }
  require_target(offsets, "offsets", count);
  require_apart(offsets, "offsets", keys, "keys");
  require_apart(count, "count", keys, "keys");
  require_workspace(launch, keys.device(), keys, offsets, count);

  const run_offsets_plan plan = plan_run_offsets(keys, offsets, count, launch);
  if (keys.device().kind == device_kind::cuda) return gpu::run_offsets(plan);
  if (!skips_cpu_run(launch, {.reduced = {{plan.length, {.input = keys.strides()[0]}}}}))
    cpu::run_offsets(plan);
}

}  // namespace
}  // namespace warpfold::detail

wf_status wf_select(const wf_array* input, const wf_array* mask, const wf_array* output,
                    const wf_array* count, const wf_select_options* options) {
  using namespace warpfold::detail;
  return guarded([&] {
    require_pointer(input, "input");
    require_pointer(mask, "mask");
    require_pointer(output, "output");
    require_pointer(count, "count");
    const wf_select_options given = checked_options(options);
    const warpfold::input_view values = checked_array(*input, roles().inputs[0], given.stream);
    select(values, checked_beside(values, *mask, "mask", given.stream),
           checked_beside(values, *output, roles().outputs[0], given.stream),
           checked_beside(values, *count, "count", given.stream), launch_options_of(given));
  });
}

wf_status wf_run_offsets(const wf_array* keys, const wf_array* offsets, const wf_array* count,
                         const wf_select_options* options) {
  using namespace warpfold::detail;
  return guarded([&] {
    require_pointer(keys, "keys");
    require_pointer(offsets, "offsets");
    require_pointer(count, "count");
    const wf_select_options given = checked_options(options);
    const warpfold::input_view values = checked_array(*keys, "keys", given.stream);
    run_offsets(values, checked_beside(values, *offsets, "offsets", given.stream),
                checked_beside(values, *count, "count", given.stream), launch_options_of(given));
  });
}
