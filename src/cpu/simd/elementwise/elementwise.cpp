// The kernels of the element-wise formulas.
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
  constexpr bool has_x = reads_x(F);
  constexpr bool has_y = reads_y(F);
  constexpr bool has_scale = reads_scale(F);
  const auto* const x = static_cast<const A*>(tile.x);
  const auto* const y = static_cast<const A*>(tile.y);
  const auto* const scale = static_cast<const A*>(tile.scale);
  const auto constant = static_cast<A>(tile.constant);
  auto* const results = static_cast<A*>(tile.results);
  const std::int64_t count = tile.count;
  WARPFOLD_LANE_LOOP
  for (std::int64_t i = 0; i < count; ++i) {
    results[i] = canonical(
        evaluate_formula<A>(F, has_x ? x[i] : 0, has_y ? y[i] : 0, has_scale ? scale[i] : 0, constant));
  }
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
