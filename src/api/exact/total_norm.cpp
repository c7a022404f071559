// wf_total_norm, and the step of it that adds the squares of many arrays to an accumulator.
#include <string>
#include <vector>

#include "api/checks/argument_names.hpp"
#include "api/checks/arguments.hpp"
#include "api/complex.hpp"
#include "api/exact/state.hpp"
#include "api/guard.hpp"
#include "api/run_reduction.hpp"

namespace warpfold::detail {
namespace {

// A plan for each array that has values. None may overlap `written`, whose device they share.
std::vector<reduction_plan> plan_squares(const wf_array* arrays, std::int64_t count,
                                         const input_view& written, std::string_view written_role,
                                         const launch_options& launch) {
  if (count < 0) fail(status::invalid_argument, "count is ", count, "; use 0 or more");
  if (count > 0) require_pointer(arrays, "arrays");
  require_workspace(launch, written.device(), written);
  reduce_options options;
  options.exact = true;
  const output_view no_output(nullptr, dtype::float64, {}, written.device());
  std::vector<reduction_plan> plans;
  plans.reserve(count);
  for (std::int64_t i = 0; i < count; ++i) {
    const std::string role = "arrays[" + std::to_string(i) + "]";
    const input_view array = checked_real_or_complex(arrays[i], role, launch.stream);
    if (!is_float(real_dtype(array.dtype())))
      fail(status::unsupported_type, role, " is ", name(array.dtype()),
           ", but total_norm takes floats; convert it");
    require_same_device(array.device(), role, written.device(), written_role);
    require_apart(written, written_role, array, role);
    require_workspace(launch, written.device(), array);
    if (array.size() == 0) continue;
    const input_view values = is_complex(array.dtype()) ? parts_of(array) : array;
    plans.push_back(plan_reduction(reduction::sum_of_squares, {&values, 1}, {&no_output, 1}, options));
  }
  return plans;
}

void add_squares(const exact_state& sum, std::span<const reduction_plan> plans,
                 const launch_options& launch) {
  if (!on_cpu(sum)) return gpu::exact_add_squares(sum, plans, launch);
  if (launch.dry_run != nullptr) return write_plan(*launch.dry_run, "the CPU adds one array after another");
  exact_words total{};
  for (const reduction_plan& plan : plans) {
    exact_words wide;
    exact::widen_products(cpu::exact_total(plan).data(),
                          exact::format_of(exact_kind::products, plan.input_type).products, wide.data());
    sum.field().add(total.data(), wide.data());
  }
  add_within_headroom(sum, total);
}

}  // namespace
}  // namespace warpfold::detail

wf_status wf_exact_add_squares(const wf_exact_sum* sum, const wf_array* arrays, int64_t count,
                               const wf_total_norm_options* options) {
  using namespace warpfold;
  using namespace warpfold::detail;
  return guarded([&] {
    const launch_options launch = launch_options_of(checked_options(options));
    const exact_state state = checked_state(single_field(sum), launch.stream);
    if (state.kind != exact_kind::products || state.type != dtype::float64) {
      fail(status::unsupported_type, "the accumulator holds ", kind_name(state.kind), " of ",
           name(state.type), "; the squares of several arrays need products of float64");
    }
    add_squares(state, plan_squares(arrays, count, words_of(state), accumulator_role, launch), launch);
  });
}

wf_status wf_total_norm(const wf_array* arrays, int64_t count, const wf_array* output,
                        const wf_total_norm_options* options) {
  using namespace warpfold;
  using namespace warpfold::detail;
  return guarded([&] {
    const launch_options launch = launch_options_of(checked_options(options));
    const std::string_view role = roles().outputs[0];
    require_pointer(output, "output");
    const output_view result = checked_array(*output, role, launch.stream);
    if (result.dtype() != dtype::float32 && result.dtype() != dtype::float64)
      fail(status::unsupported_type, role, " is ", name(result.dtype()),
           ", but total_norm gives float32 or float64");
    if (result.size() != 1)
      fail(status::invalid_argument, role, " has shape ", to_string(result.shape()), "; give it one element");
    const std::vector<reduction_plan> plans = plan_squares(arrays, count, result, role, launch);

    const auto use = [&](void* words, const launch_options& rest) {
      const exact_state sum = {static_cast<std::int64_t*>(words),
                               exact_kind::products,
                               dtype::float64,
                               {},
                               result.device(),
                               rest.stream};
      if (rest.dry_run != nullptr) return add_squares(sum, plans, rest);
      reset_state(sum);
      add_squares(sum, plans, rest);
      round_state(sum, reduction::norm, result, 0);
    };
    with_scratch(result.device(), launch, exact::float64_products.words() * 8, use);
  });
}
