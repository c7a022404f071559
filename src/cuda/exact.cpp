// The calls on exact accumulators in device memory, other than adding one array, which is a reduction.
#include <map>
#include <vector>

#include "cuda/backend.hpp"
#include "cuda/device_scope.hpp"
#include "cuda/planning.hpp"
#include "cuda/reduction.hpp"

namespace warpfold::detail::gpu {
namespace {

struct list_launch {
  const reduction_plan* first;
  array_list list;
};

// Contiguous arrays of one type share launches. Any other has one to itself.
std::vector<list_launch> gather_lists(std::span<const reduction_plan> arrays) {
  std::vector<list_launch> launches;
  std::map<dtype, std::size_t> open;
  for (const reduction_plan& array : arrays) {
    const per_axis<axis>& axes = array.shape.reduced;
    const bool is_contiguous = axes.size() == 1 && axes[0].stride.input == 1;
    const auto found = is_contiguous ? open.find(array.input_type) : open.end();
    const bool joins = found != open.end() && launches[found->second].list.count < array_list::capacity;
    if (!joins) launches.push_back({&array, {}});
    if (!joins && is_contiguous) open[array.input_type] = launches.size() - 1;

    list_launch& launch = joins ? launches[found->second] : launches.back();
    const std::int64_t distance =
        reinterpret_cast<std::intptr_t>(array.input) - reinterpret_cast<std::intptr_t>(launch.first->input);
    launch.list.push_back(distance / size_of(array.input_type), index_count(axes));
  }
  return launches;
}

}  // namespace

void exact_reset(const exact_state& sum) {
  const device_scope scope(sum.device.index);
  check_cuda(cudaMemsetAsync(sum.words, 0, sum.size_bytes(), explicit_stream(sum.stream)),
             "resetting an exact sum");
}

void exact_merge(const exact_state& sum, const exact_state& other) {
  const device_scope scope(sum.device.index);
  launch_exact_merge(sum, other, explicit_stream(sum.stream));
}

void exact_round(const exact_state& sum, const layout& cells, const destination& results, double correction) {
  const device_scope scope(sum.device.index);
  launch_exact_round(sum, cells, {{results.op, results.type, correction}, results.output, {}},
                     explicit_stream(sum.stream));
}

void exact_add_squares(const exact_state& sum, std::span<const reduction_plan> arrays,
                       const launch_options& options) {
  const device_scope scope(sum.device.index);
  std::vector<list_launch> launches = gather_lists(arrays);
  workspace_layout needs;
  const workspace_array partial =
      needs.reserve(workspace_region::zeroed, exact::float64_products.words() * 8);
  if (options.dry_run != nullptr) {
    const std::string text = "exact_list: " + std::to_string(launches.size()) + " launches for " +
                             std::to_string(arrays.size()) + " arrays";
    return write_plan(*options.dry_run, text, needs.caller_bytes());
  }
  const target_gpu gpu = gpu_to_plan_for(default_tuning);
  const workspace_lease lease(needs, context_of(options));
  for (auto& [first, list] : launches) {
    const exact_table_shape table = {exact::format_of(exact_kind::products, first->input_type).words()};
    const grid_shape grid = list.divide(table, size_of(first->input_type), gpu);
    launch_exact_list(exact_call_of(*first), list, grid, lease.memory().get<std::int64_t>(partial), sum.words,
                      lease.memory().stream);
  }
}

}  // namespace warpfold::detail::gpu
