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

template <class Family, class Op, int Lanes>
struct finisher {
  using states = pack<state_of<Op>, Lanes>;
  static constexpr bool real = is_real_result<Op>;

  static void finish(const kernel_options& options, const std::byte* columns, std::int64_t count,
                     const wide_results& results) {
    if (is_masked<Op> || results.counts == nullptr) {
      finish_packs<false>(options, columns, count, results);
    } else {
      finish_packs<!is_masked<Op>>(options, columns, count, results);
    }
  }

  template <bool CountsVary>
  WARPFOLD_INLINE static void finish_packs(const kernel_options& options, const std::byte* columns,
                                           std::int64_t count, const wide_results results) {
    const Op op = make_operator<Op>(options);
    const result_writer<Family> write{
        {options.op, real ? dtype::float64 : dtype::int64, results.first, results.second}};
    for (std::int64_t p = 0; p < count; ++p) {
      const states& totals = reinterpret_cast<const states*>(columns)[p];
      WARPFOLD_LANE_LOOP
      for (int i = 0; i < Lanes; ++i) {
        const std::int64_t at = p * Lanes + i;
        write(op, totals.get(i), CountsVary ? results.counts[at] : results.count, {0, 0, 0, at, at});
      }
    }
  }
};

template <class Op, bool Masked>
using masked_if = std::conditional_t<Masked, masked<Op>, Op>;

template <class Family, class Op, class V, bool Masked>
constexpr reduction_kernels make_kernels() {
  constexpr int lanes = vector_bytes / sizeof(V);
  // A sum of squares is a dot product whose partner plane repeats the values.
  constexpr bool paired = one_of<Family, dot_family, squares_family>;
  using value = std::conditional_t<paired, value_pair<V>, V>;
  using item = std::conditional_t<Masked, maybe<value>, value>;
  using folding = masked_if<std::conditional_t<paired, ops::dot<state_of<Op>>, Op>, Masked>;
  using combine = combiner<typename combined_as<folding>::type, lanes>;
  return {.value_type = dtype_of<V>,
          .lanes = lanes,
          .pack_bytes = sizeof(typename combine::states),
          .fold_rows = folder<folding, item, V, direction::rows>::fold,
          .fold_columns = folder<folding, item, V, direction::columns>::fold,
          .merge_rows = combine::template merge<direction::rows>,
          .merge_columns = combine::template merge<direction::columns>,
          .rows_to_columns = combine::rows_to_columns,
          .finish = finisher<Family, masked_if<Op, Masked>, lanes>::finish};
}

template <class Family, class Op, class V>
constexpr reduction_kernels kernels[] = {make_kernels<Family, Op, V, false>(),
                                         make_kernels<Family, Op, V, true>()};

}  // namespace

const reduction_kernels& find_kernels(const reduction_plan& plan) {
  const reduction_kernels* found = nullptr;
  visit_family(plan.results, plan.input_type, [&]<class Family>(Family) {
    visit_operator<Family>(plan.results, plan.input_type, plan.correction,
                           [&]<class Wanted, class T>(const Wanted&, std::type_identity<T>) {
                             using V = value_type<Wanted, T>;
                             using Op = typename narrowed<Wanted, V>::type;
                             found = &kernels<Family, Op, V>[plan.leaves_values_out() ? 1 : 0];
                           });
  });
  return *found;
}

}  // namespace warpfold::detail::cpu::WARPFOLD_TARGET
WARPFOLD_TARGET_END
