// wf_detail_elementwise: the checks, the plan, and the back end of the arrays' device.
#include "warpfold/host/elementwise.hpp"

#include <optional>
#include <string_view>
#include <utility>

#include "api/checks/arguments.hpp"
#include "api/checks/overlap.hpp"
#include "api/guard.hpp"
#include "cpu/backend.hpp"
#include "cuda/backend.hpp"
#include "plan/elementwise_plan.hpp"

wf_status wf_detail_elementwise(int32_t formula, const wf_array* x, const wf_array* y, const wf_array* scale,
                                const wf_array* where, double constant, const wf_array* output,
                                void* stream) {
  using namespace warpfold;
  return detail::guarded([&] {
    if (formula < 0 || std::cmp_greater_equal(formula, detail::all_formulas.size()))
      detail::fail(status::invalid_argument, "formula ", formula, " is unknown");
    const detail::formula chosen = detail::all_formulas[formula];
    detail::require_pointer(output, "output");
    const input_view result = detail::checked_array(*output, "output", stream);
    if (!is_float(result.dtype())) detail::fail(status::unsupported_type, "output is not of a float type");
    detail::require_distinct_elements(result, "output");

    const auto read = [&](bool is_read, const wf_array* array,
                          std::string_view role) -> std::optional<input_view> {
      if (!is_read) return std::nullopt;
      detail::require_pointer(array, role);
      const input_view view = detail::checked_beside(result, *array, role, stream);
      if (role == "where" ? view.dtype() != dtype::boolean : !is_float(view.dtype()))
        detail::fail(status::unsupported_type, role, " may not be ", name(view.dtype()));
      input_view repeated = view.broadcast_to(result.shape(), role);
      detail::require_apart_or_in_place(result, "output", repeated, role);
      return repeated;
    };
    const auto first = read(reads_x(chosen), x, "x");
    const auto second = read(reads_y(chosen), y, "y");
    const auto factor = read(reads_scale(chosen), scale, "scale");
    const auto mask = read(where != nullptr, where, "where");
    if (result.size() == 0) return;

    const auto address = [](const std::optional<input_view>& view) { return view ? &*view : nullptr; };
    const detail::elementwise_plan plan = detail::plan_elementwise(
        chosen, constant, {&result, address(first), address(second), address(factor), address(mask)}, stream);
    plan.device.kind == device_kind::cuda ? detail::gpu::elementwise(plan) : detail::cpu::elementwise(plan);
  });
}
