// wf_matmul: the checks, the plan, and the back end of the arrays' device.
#include <algorithm>
#include <string_view>

#include "api/checks/argument_names.hpp"
#include "api/checks/arguments.hpp"
#include "api/checks/overlap.hpp"
#include "api/complex.hpp"
#include "api/guard.hpp"
#include "api/workspace.hpp"
#include "cpu/backend.hpp"
#include "cuda/backend.hpp"
#include "plan/matmul_plan.hpp"

namespace warpfold::detail {
namespace {

void require_like_a(const input_view& a, const input_view& array, std::string_view role) {
  if (!is_float(real_dtype(array.dtype()))) {
    fail(status::unsupported_type, role, " is ", name(array.dtype()),
         ", but matmul takes floats; convert it");
  }
  if (array.dtype() != a.dtype()) {
    fail(status::unsupported_type, role, " is ", name(array.dtype()), " but a is ", name(a.dtype()),
         "; give all the arrays of matmul one type");
  }
  require_same_device(array.device(), role, a.device(), "a");
}

void multiply_real(const input_view& a, const input_view& b, const output_view& output,
                   const launch_options& launch) {
  const matmul_call call = plan_matmul(a, b, output, launch);
  if (call.device.kind == device_kind::cuda) return gpu::matmul(call);
  if (!skips_cpu_run(launch, call.as_reduction())) cpu::matmul(call);
}

// For a = p + qi and b = r + si, the result is (pr - qs) + (ps + qr)i. The products of q go to the scratch.
void multiply_complex(const input_view& a, const input_view& b, const output_view& output,
                      const launch_options& given) {
  const dtype real = real_dtype(output.dtype());
  const auto use = [&](void* memory, const launch_options& launch) {
    const output_view scratch(memory, real, output.shape(), output.device());
    const input_view addend = scratch;
    if (launch.dry_run != nullptr) {
      // The scratch and the output may differ in layout, and so in their plans.
      multiply_real(part_of(a, 1), part_of(b, 1), scratch, launch);
      const std::size_t scratch_needs = launch.dry_run->workspace_bytes;
      multiply_real(part_of(a, 0), part_of(b, 0), part_of(output, 0), launch);
      launch.dry_run->workspace_bytes = std::max(launch.dry_run->workspace_bytes, scratch_needs);
      return;
    }
    for (const int part : {0, 1}) {
      const output_view result = part_of(output, part);
      multiply_real(part_of(a, 0), part_of(b, part), result, launch);
      multiply_real(part_of(a, 1), part_of(b, 1 - part), scratch, launch);
      apply(formula::add, result, &addend, part == 0 ? -1 : 1, result, launch.stream);
    }
  };
  with_scratch(output.device(), given, output.size() * size_of(real), use);
}

void run_matmul(const input_view& a, const input_view& b, const output_view& output,
                const launch_options& launch) {
  const std::string_view role = roles().outputs[0];
  require_like_a(a, a, "a");
  require_like_a(a, b, "b");
  require_like_a(a, output, role);
  require_output_shape(output, matmul_shape(a.shape(), b.shape()));
  require_distinct_elements(output, role);
  require_apart(output, role, a, "a");
  require_apart(output, role, b, "b");
  require_workspace(launch, a.device(), a, b, output);
  if (output.size() == 0) return write_empty_plan(launch);
  is_complex(a.dtype()) ? multiply_complex(a, b, output, launch) : multiply_real(a, b, output, launch);
}

}  // namespace
}  // namespace warpfold::detail

wf_status wf_matmul(const wf_array* a, const wf_array* b, const wf_array* output,
                    const wf_matmul_options* options) {
  using namespace warpfold::detail;
  return guarded([&] {
    require_pointer(a, "a");
    require_pointer(b, "b");
    require_pointer(output, "output");
    const wf_matmul_options given = checked_options(options);
    const warpfold::input_view left = checked_real_or_complex(*a, "a", given.stream);
    const warpfold::input_view right = checked_real_or_complex(*b, "b", given.stream);
    run_matmul(left, right, checked_real_or_complex(*output, roles().outputs[0], given.stream),
               launch_options_of(given));
  });
}
