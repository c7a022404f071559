#include "cuda/reduction.hpp"

#include "builtin/table.hpp"
#include "cuda/backend.hpp"
#include "cuda/device_scope.hpp"
#include "cuda/planning.hpp"

namespace warpfold::detail::gpu {
namespace {

operands operands_of(const reduction_plan& call) {
  return {describe_operand(call.input, size_of(call.input_type), operand::input, call.shape),
          describe_operand(call.partner, size_of(call.partner_type), operand::partner, call.shape),
          describe_operand(call.mask, 1, operand::mask, call.shape)};
}

// The ordinary variance of small integers keeps exact sums, so only its last step differs from the exact one.
bool has_exact_moments(const reduction_plan& call) {
  return call.results.op == reduction::var && !call.field.exists() && !is_float(call.input_type) &&
         size_of(call.input_type) <= 2 && index_count(call.shape.reduced) <= std::int64_t{1} << 46 &&
         (call.correction == 0 || call.correction == 1);
}

}  // namespace

exact_call exact_call_of(const reduction_plan& call, const segment_map& map) {
  const destination& to = call.results;
  const exact_target target = {
      {to.op, to.type, call.correction}, to.output, call.field, to.has_empty, to.empty};
  return {call.shape, operands_of(call), segments_of(call), call.input_type, call.skip_nan, target,
          map,        call.partner_type};
}

planned_reduction::planned_reduction(const reduction_plan& call, const segment_map& map,
                                     const target_gpu& gpu)
    : call_(call), map_(map), arrays_(operands_of(call)) {
  if (call.sums_are_integers || (call.exact && has_exact_moments(call))) {
    destination& results = in_integers_.emplace(call).results;
    (call.sums_are_integers ? results.adds_integers : results.rounds_once) = true;
  } else if (call.exact) {
    const exact_call exact = exact_call_of(call, map);
    set_plan(exact_.emplace(plan_gpu_exact(find_exact_kernels(call.kind(), exact).describe(exact), gpu)));
    return;
  }
  plan_ordinary(gpu);
}

void planned_reduction::plan_ordinary(const target_gpu& gpu) {
  const reduction_plan& call = in_integers_ ? *in_integers_ : call_;
  const auto plan_pass = [&](const reduce_entry& entry) {
    return pass{entry, plan_gpu_reduce({call.shape, arrays_, segments_of(call), entry.kernels, map_}, gpu)};
  };
  if (call.results.has_empty && !call.segments && index_count(call.shape.reduced) == 0) {
    set_plan(empty_.emplace(plan_pass(find_empty_kernels())).plan);
    return;
  }
  const reduce_entry entry = visit_family(call.results, call.input_type, [&]<class Family>(Family) {
    if constexpr (one_of<Family, complex_prod_family, magnitude_family>) {
      return find_complex_kernels(call);
    } else {
      return find_reduce_kernels<Family>(call);
    }
  });
  set_plan(ordinary_.emplace(plan_pass(entry)).plan);
  if (call.results.has_empty && call.leaves_values_out() && !entry.counts_kept_values)
    plan_.workspace.share_data_with(empty_.emplace(plan_pass(find_empty_kernels())).plan.workspace);
}

void planned_reduction::launch(const bound_workspace& memory) const {
  if (exact_) {
    const exact_call exact = exact_call_of(call_, map_);
    find_exact_kernels(call_.kind(), exact).launch(*exact_, exact, memory);
  }
  if (ordinary_)
    ordinary_->entry.launch(ordinary_->plan, in_integers_ ? *in_integers_ : call_, arrays_, memory);
  if (empty_) {
    reduction_plan call = call_;
    call.results.writes_only_empty = true;
    empty_->entry.launch(empty_->plan, call, arrays_, memory);
  }
}

void reduce(const reduction_plan& call, const tuning_table& tuning) {
  const device_scope scope(call.device.index);
  if (call.adds_a_value_to_each_cell()) {
    if (call.launch.dry_run != nullptr)
      return write_plan(*call.launch.dry_run, "one thread adds to each cell");
    return launch_add_to_each_cell(call, explicit_stream(call.launch.stream));
  }
  const target_gpu gpu = gpu_to_plan_for(tuning);
  if (call.labels) return reduce_by_labels(call, gpu);
  if (call.windows) return reduce_windows(call, gpu);
  const planned_reduction planned(call, {call.order}, gpu);
  run_plan(planned.plan(), call.shape, context_of(call.launch),
           [&](const bound_workspace& memory) { planned.launch(memory); });
}

}  // namespace warpfold::detail::gpu
