// The portable path: one thread walks the tree.
#include "cpu/backend.hpp"

#include "builtin/table.hpp"
#include "warpfold/ops/tree.hpp"

namespace warpfold::detail::cpu {
namespace {

offset_set locate(const per_axis<axis>& axes, std::int64_t index) {
  offset_set at{};
  for (int i = axes.size() - 1; i >= 0; index /= axes[i--].extent)
    at = at + axes[i].stride * (index % axes[i].extent);
  return at;
}

template <class Family, class Op, class Read>
void walk(const reduction_plan& plan, const Op& op, const Read& read) {
  for (std::int64_t output = 0; output < index_count(plan.shape.kept); ++output) {
    for (std::int64_t segment = 0; segment < (plan.segments ? plan.segments->count : 1); ++segment) {
      const offset_set base = locate(plan.shape.kept, output);
      const std::int64_t first = plan.segments ? (*plan.segments)[segment] : 0;
      const std::int64_t count =
          plan.segments ? (*plan.segments)[segment + 1] - first : index_count(plan.shape.reduced);
      const auto total = fold_sequence<1>(op, count, [&](std::int64_t i) {
        return lift(op, read(base + locate(plan.shape.reduced, first + i)), i);
      });
      result_writer<Family>{plan.results}(op, total, count, base + plan.shape.reduced[0].stride * segment);
    }
  }
}

template <class T>
bool missing(T value) {
  if constexpr (stored_integer<T>)
    return false;
  else
    return is_nan(convert<double>(value));
}

}  // namespace

void reduce(const reduction_plan& plan) {
  visit_family(plan.results, plan.input_type, [&]<class Family>(Family) {
    visit_operator<Family>(
        plan.results, plan.input_type, plan.correction,
        [&]<class Op, class T>(const Op& op, std::type_identity<T>) {
          const auto* x = static_cast<const T*>(plan.input);
          const auto* y = static_cast<const T*>(plan.partner);
          walk<Family>(plan, masked<Op>{op}, [&](const offset_set& at) {
            const bool kept =
                (plan.mask == nullptr || plan.mask[at.mask] != 0) &&
                !(plan.skip_nan && (missing(x[at.input]) || (y != nullptr && missing(y[at.partner]))));
            if constexpr (std::same_as<Family, dot_family>)
              return maybe<value_pair<T>>{{x[at.input], y[at.partner]}, kept};
            else
              return maybe<T>{x[at.input], kept};
          });
        });
  });
}

std::string simd_target() { return "portable"; }
void set_thread_count(int /*count*/) {}
int thread_count() { return 1; }

}  // namespace warpfold::detail::cpu
