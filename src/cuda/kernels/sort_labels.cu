#include "cuda/kernel_tables.hpp"
#include "warpfold/device/groups/sort.cuh"

namespace warpfold::detail::gpu {
namespace {

using sorter = label_sorter<integer_labeller<>>;

}  // namespace

sort_plan plan_label_sort(const label_source& labels, const sort_payload& payload, const target_gpu& gpu,
                          workspace_layout& workspace) {
  return sorter::plan(labels, payload, gpu, workspace);
}

sorted_labels launch_label_sort(const sort_plan& plan, const label_source& labels, const layout& shape,
                                const bound_workspace& memory) {
  sorted_labels sorted{};
  visit_labeller(labels, [&]<class Labeller>(std::type_identity<Labeller>) {
    sorted = label_sorter<Labeller>::sort(plan, labels, indexer(shape), memory);
  });
  return sorted;
}

void launch_find_offsets(const sorted_labels& sorted, std::int64_t first_group, std::int64_t least_group,
                         std::int64_t groups, const index_output& offsets, cudaStream_t stream) {
  sorter::find_offsets(sorted, first_group, least_group, groups, offsets, stream);
}

void run_group(const label_source& labels, const layout& shape, const group_outputs& to,
               const launch_context& context) {
  sorter::group(labels, shape, to, context);
}

}  // namespace warpfold::detail::gpu
