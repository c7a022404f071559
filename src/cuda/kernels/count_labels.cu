// The calls by label that need no sort.
#include "cuda/kernel_tables.hpp"
#include "warpfold/device/groups/count.cuh"
#include "warpfold/device/groups/exact_sums.cuh"

namespace warpfold::detail::gpu {
namespace {

template <class Value, dtype_set Types>
void add_exactly(const grid_shape& grid, const exact_groups_work& work, const label_source& labels,
                 const indexer& index, const exact_call& call, cudaStream_t stream) {
  using elements = any_elements<Value, Types, 0>;
  using input = source<elements, pairing::none, masking::by_state>;
  launch<exact_groups_kernel<input>>(
      grid, stream, input{call.arrays, elements(call.input_type), call.skip_nan}, labels, index, work);
}

}  // namespace

void launch_count(const gpu_count_plan& plan, const label_source& labels, const layout& shape,
                  const index_output& counts, cudaStream_t stream) {
  visit_labeller(labels, [&]<class Labeller>(std::type_identity<Labeller>) {
    detail::launch_count<Labeller>(plan, labels, indexer(shape), counts, stream);
  });
}

void launch_exact_groups(const gpu_exact_groups_plan& plan, const label_source& labels,
                         const layout& label_shape, const exact_call& call, const bound_workspace& memory) {
  constexpr dtype_set wide = set_of(dtype::float64);
  const exact_groups_work work = {plan.copies, plan.block_length, call.shape.reduced[0].stride,
                                  memory.get<std::int64_t>(plan.words)};
  const auto add =
      contains(wide, call.input_type) ? add_exactly<double, wide> : add_exactly<float, float_types & ~wide>;
  add(plan.grid, work, labels, indexer(label_shape), call, memory.stream);
  launch<round_groups_kernel<exact_target>>(thread_for_each(labels.groups, warp_size), memory.stream, work,
                                            labels.groups,
                                            exact::format_of(exact_kind::sums, call.input_type), call.target);
}

}  // namespace warpfold::detail::gpu
