// The exact kernels, and the choice among them.
#include "cuda/backend.hpp"
#include "cuda/device_scope.hpp"
#include "cuda/plan_operands.hpp"
#include "warpfold/device/exact_sums.cuh"

namespace warpfold::detail::gpu {
namespace {

template <class Widest, exact_kind Kind, bool Paired>
void run(const reduction_plan& plan, const exact_target& target, void* stream) {
  using terms = exact_terms<Widest, Kind, Paired>;
  const typename terms::input from{operands_of(plan), exact_elements<Widest>(plan.input_type), plan.skip_nan};
  const segment_offsets* const offsets = plan.segments ? &*plan.segments : nullptr;
  if constexpr (Kind == exact_kind::sums && !std::integral<Widest>) {
    if (target.state == nullptr)
      return sum_exactly<Widest, true>(from, plan.shape, offsets, target, static_cast<cudaStream_t>(stream));
  }
  reduce_in_tables<terms>(from, plan.shape, offsets, target, static_cast<cudaStream_t>(stream));
}

template <class Widest>
void run_kind(exact_kind kind, const reduction_plan& plan, const exact_target& target, void* stream) {
  using enum exact_kind;
  if (kind == sums) return run<Widest, sums, false>(plan, target, stream);
  if (kind == moments) return run<Widest, moments, false>(plan, target, stream);
  if (plan.partner == nullptr) return run<Widest, products, false>(plan, target, stream);
  run<Widest, products, true>(plan, target, stream);
}

void run_type(exact_kind kind, const reduction_plan& plan, const exact_target& target, void* stream) {
  const device_scope scope(plan.device.index);
  if (plan.input_type == dtype::float64) return run_kind<double>(kind, plan, target, stream);
  if (plan.input_type == dtype::float32) return run_kind<float>(kind, plan, target, stream);
  if (is_float(plan.input_type)) return run_kind<short_float>(kind, plan, target, stream);
  run_kind<std::int64_t>(kind, plan, target, stream);
}

}  // namespace

void reduce_exactly(const reduction_plan& plan) {
  const destination& to = plan.results;
  run_type(facts(to.op).exact.value(), plan, {{to.op, to.type, plan.correction}, to.output, nullptr},
           plan.launch.stream);
}

void exact_add(const exact_state& sum, const reduction_plan& values) {
  run_type(sum.kind, values, {{}, nullptr, sum.words}, sum.stream);
}

}  // namespace warpfold::detail::gpu
