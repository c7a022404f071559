#include "builtin/scans.hpp"
#include "cpu/backend.hpp"
#include "cpu/boxes.hpp"
#include "cpu/float_environment.hpp"
#include "warpfold/ops/tree.hpp"

namespace warpfold::detail::cpu {
namespace {

template <class T, class Op>
void scan_line(const scan_plan& plan, const Op& op, offset_set at) {
  const axis& along = plan.shape.reduced[0];
  tree_stack<Op> stack;
  state_of<Op> before{};
  for (std::int64_t i = 0, segment = 0; i < along.extent; ++i, at = at + along.stride) {
    bool starts = i == 0 || (plan.keys.exists() && plan.keys.starts_run(i));
    for (; plan.segments && (*plan.segments)[segment] == i; ++segment) starts = true;
    if (starts) {
      stack.clear();
      before = initial_state(op, plan.results);
    }
    stack.push(op, lift(op, static_cast<const T*>(plan.input)[at.input], 0));
    const state_of<Op> after = stack.total(op);
    plan.results.store(at, plan.exclusive ? before : after);
    before = after;
  }
}

}  // namespace

void scan(const scan_plan& plan, const target& /*simd*/) {
  const default_float_environment environment;
  const axis_span kept = plan.shape.kept.empty() ? axis_span(unit_axis) : axis_span(plan.shape.kept);
  visit_scan_family(plan.results.op, [&]<class Family>(Family) {
    visit_operator<Family>(plan.results, plan.input_type, 0,
                           [&]<class T>(const auto& op, std::type_identity<T>) {
                             for (std::int64_t line = 0; line < index_count(plan.shape.kept); ++line)
                               scan_line<T>(plan, op, index_range{kept, line, 1}.start());
                           });
  });
}

}  // namespace warpfold::detail::cpu
