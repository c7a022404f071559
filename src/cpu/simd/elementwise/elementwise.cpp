// The kernels of the gradients' element-wise steps.
#include <cstdint>

#include "cpu/simd/target.hpp"
#include "warpfold/ops/formulas.hpp"

WARPFOLD_TARGET_BEGIN
namespace warpfold::detail::cpu::WARPFOLD_TARGET {
namespace {

template <class A>
void clear_left_out(A* results, const std::uint8_t* mask, std::int64_t count) {
  WARPFOLD_LANE_LOOP
  for (std::int64_t i = 0; i < count; ++i) {
    const A result = results[i];
    results[i] = mask[i] != 0 ? result : A{0};
  }
}

template <formula F, class A>
void evaluate_tile(const elementwise_tile& tile) {
  const auto* const x = static_cast<const A*>(reads_x(F) ? tile.x : tile.scale);
  const auto* const y = static_cast<const A*>(reads_y(F) ? tile.y : tile.scale);
  const auto* const scale = static_cast<const A*>(tile.scale);
  auto* const results = static_cast<A*>(tile.results);
  const std::int64_t count = tile.count;
  WARPFOLD_LANE_LOOP
  for (std::int64_t i = 0; i < count; ++i) results[i] = canonical(evaluate_formula<F>(x[i], y[i], scale[i]));
  if (tile.mask != nullptr) clear_left_out(results, tile.mask, count);
}

}  // namespace

elementwise_function* find_elementwise(formula chosen, dtype real) {
  elementwise_function* found = nullptr;
  visit_formula(chosen, [&]<formula F>(formula_constant<F>) {
    found = real == dtype::float64 ? evaluate_tile<F, double> : evaluate_tile<F, float>;
  });
  return found;
}

}  // namespace warpfold::detail::cpu::WARPFOLD_TARGET
WARPFOLD_TARGET_END
