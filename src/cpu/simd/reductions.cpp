// The kernels of every reduction. The thirteen stored types are read as five value types, so that few
// operators need compiling.
#include <concepts>
#include <cstdint>
#include <type_traits>

#include "builtin/table.hpp"
#include "cpu/simd/fold.hpp"

WARPFOLD_TARGET_BEGIN
namespace warpfold::detail::cpu::WARPFOLD_TARGET {
namespace {

template <class Family, class Op, class Folds>
struct finisher {
  using states = typename Folds::states;
  static constexpr bool real = is_real_result<Op>;
  using wide = std::conditional_t<real, double, std::int64_t>;

  static void finish(const kernel_options& options, const std::byte* columns, std::int64_t count,
                     const wide_results& results) {
    if (is_masked<Op> || results.counts == nullptr) {
      finish_packs<false>(options, columns, count, results);
    } else {
      finish_packs<!is_masked<Op>>(options, columns, count, results);
    }
  }

  template <bool Ragged>
  WARPFOLD_INLINE static void finish_packs(const kernel_options& options, const std::byte* columns,
                                           std::int64_t count, const wide_results results) {
    const Op op = make_operator<Op>(options);
    const result_writer<Family> write{
        {options.op, real ? dtype::float64 : dtype::int64, results.first, results.second}};
    for (std::int64_t p = 0; p < count; ++p) {
      const states& totals = reinterpret_cast<const states*>(columns)[p];
      WARPFOLD_LANE_LOOP
      for (int i = 0; i < Folds::lanes; ++i) {
        const std::int64_t at = p * Folds::lanes + i;
        write(op, totals.get(i), Ragged ? results.counts[at] : results.count, {0, 0, 0, at, at});
      }
    }
  }
};

// `Folding` has the states of `Op`, and lifts an `Item`.
template <class Family, class Op, class Folding, class Item, class V>
constexpr reduction_kernels kernels = [] {
  using all = folds<Folding, Item, V>;
  return reduction_kernels{dtype_of<V>,
                           all::lanes,
                           sizeof(typename all::states),
                           all::fold_rows,
                           all::fold_columns,
                           all::template merge<direction::rows>,
                           all::template merge<direction::columns>,
                           all::rows_to_columns,
                           finisher<Family, Op, all>::finish};
}();

}  // namespace

const reduction_kernels& find_kernels(const reduction_plan& plan) {
  const reduction_kernels* found = nullptr;
  visit_family(plan.results, plan.input_type, [&]<class Family>(Family) {
    visit_operator<Family>(
        plan.results, plan.input_type, plan.correction,
        [&]<class Wanted, class T>(const Wanted&, std::type_identity<T>) {
          using V = value_type<Wanted, T>;
          using Op = typename narrowed<Wanted, V>::type;
          using Item = std::conditional_t<std::same_as<Family, dot_family>, value_pair<V>, V>;
          found = plan.leaves_values_out() ? &kernels<Family, masked<Op>, masked<Op>, maybe<Item>, V>
                                           : &kernels<Family, Op, Op, Item, V>;
        });
  });
  return *found;
}

}  // namespace warpfold::detail::cpu::WARPFOLD_TARGET
WARPFOLD_TARGET_END
