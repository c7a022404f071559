// The kernels that run the operators themselves. The thirteen stored types are read as five value types, so
// that few operators need compiling.
#include <concepts>
#include <cstdint>
#include <type_traits>

#include "builtin/table.hpp"
#include "cpu/simd/tree/fold.hpp"
#include "cpu/simd/tree/skewed_fold.hpp"
#include "cpu/simd/tree/vector_fold.hpp"

WARPFOLD_TARGET_BEGIN
namespace warpfold::detail::cpu::WARPFOLD_TARGET {
namespace {

template <class Family, class Op, int Lanes>
struct finisher {
  using states = pack<state_of<Op>, Lanes>;

  static void finish(const kernel_options& options, const std::byte* columns, std::int64_t count,
                     const finished_results& results) {
    if (is_masked<Op> || results.counts == nullptr) {
      finish_packs<false>(options, columns, count, results);
    } else {
      finish_packs<!is_masked<Op>>(options, columns, count, results);
    }
  }

  template <bool CountsVary>
  WARPFOLD_INLINE static void finish_packs(const kernel_options& options, const std::byte* columns,
                                           std::int64_t count, const finished_results results) {
    const Op op = make_operator<Op>(options);
    const bool real =
        std::same_as<Family, magnitude_family> ? options.op == reduction::norm : is_real_result<Op>;
    result_writer<Family> write{
        {options.op, real ? dtype::float64 : dtype::int64, results.first, results.second}};
    write.to.takes_greatest = options.takes_greatest;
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

// For a result that is its float32 state, and so needs no trip through float64.
void finish_float32(const kernel_options& /*options*/, const std::byte* columns, std::int64_t packs,
                    const finished_results& results) {
  auto* to = static_cast<std::byte*>(results.first);
  for (std::int64_t i = 0; i < packs * vector_bytes; i += vector_bytes)
    write_vector(to + i, canonical_lanes<float>(read_vector<float>(columns + i)));
}

template <class MaskedStates>
const std::int64_t* kept_counts(const std::byte* pack) {
  return reinterpret_cast<const MaskedStates*>(pack)->template get_member<1>().lane;
}

template <class Op, bool Masked>
using masked_if = std::conditional_t<Masked, masked<Op>, Op>;

template <class Op, class V>
constexpr bool has_vector_fold = std::same_as<state_of<Op>, V>;
template <std::floating_point V>
constexpr bool has_vector_fold<masked<ops::sum<V>>, V> = true;

// With Highway, a vector fold converts stored 16-bit floats as it loads them.
template <class Op, class V, class T>
using type_in_tile =
    std::conditional_t<WARPFOLD_HIGHWAY && has_vector_fold<Op, V> && std::same_as<V, float>, T, V>;

// The tile holds values of type `Stored`, which the kernels read as V.
template <class Family, class Op, class V, bool Masked, class Stored>
constexpr reduction_kernels make_kernels() {
  constexpr int lanes = vector_bytes / sizeof(V);
  // A sum of squares is a dot product whose partner plane repeats the values.
  constexpr bool is_dot = one_of<Family, dot_family, squares_family>;
  constexpr bool paired =
      is_dot || one_of<Family, weighted_mean_family, complex_prod_family, magnitude_family>;
  using value = std::conditional_t<paired, value_pair<V>, V>;
  using item = std::conditional_t<Masked, maybe<value>, value>;
  using folding = masked_if<std::conditional_t<is_dot, ops::dot<state_of<Op>>, Op>, Masked>;
  using combine = combiner<typename combined_as<folding>::type, lanes>;
  reduction_kernels kernels{.value_type = dtype_of<Stored>,
                            .order = order_free<folding> ? value_order::any : value_order::tree,
                            .lanes = lanes,
                            .pack_bytes = sizeof(typename combine::states),
                            .fold_rows = nullptr,
                            .fold_columns = nullptr,
                            .merge_rows = combine::template merge<direction::rows>,
                            .merge_columns = combine::template merge<direction::columns>,
                            .rows_to_columns = combine::rows_to_columns,
                            .finish = finisher<Family, masked_if<Op, Masked>, lanes>::finish};
  if constexpr (Masked) kernels.kept_counts = kept_counts<typename combine::states>;
  if constexpr (has_vector_fold<masked_if<Op, Masked>, V>) {
    kernels.fold_rows = vector_folder<folding, Stored>::fold_rows;
    kernels.fold_columns = vector_folder<folding, Stored>::fold_columns;
    kernels.keeps_up = true;
    if constexpr (std::floating_point<V> && !Masked) {
      kernels.fold_skewed = skewed_folder<folding, Stored>::fold;
      kernels.fold_subtrees = vector_folder<typename combined_as<folding>::type, V>::fold_rows;
      if constexpr (std::same_as<Family, sum_family>)
        kernels.fold_listed_rows = vector_folder<folding, Stored, true>::fold_columns;
    }
  } else {
    kernels.fold_rows = folder<folding, item, V, direction::rows>::fold;
    kernels.fold_columns = folder<folding, item, V, direction::columns>::fold;
  }
  return kernels;
}

template <class Family, class Op, class V, bool Masked, class Stored>
constexpr reduction_kernels kernels = make_kernels<Family, Op, V, Masked, Stored>();

// Unless values are left out, these have kernels that read the stored type.
template <class Family>
constexpr bool compares_or_counts = one_of<Family, minmax_family, arg_family, count_family>;

// Whether a sum of integers of up to 32 bits is exact: it wraps, or is too short to round in float64.
bool is_exact_sum(const reduction_plan& plan) {
  const int bits =
      8 * size_of(plan.input_type) - (plan.input_type == dtype::int32 ? 1 : 0);  // Of a magnitude.
  return !is_float(plan.input_type) && bits <= 32 &&
         (!is_float(plan.results.type) || index_count(plan.shape.reduced) <= std::int64_t{1} << (53 - bits));
}

// Null where the kernels that read the stored type serve.
template <class Family, class Wanted, class T>
const reduction_kernels* kernels_for(const reduction_plan& plan) {
  using V = value_type<Wanted, T>;
  using Op = typename adapted<Wanted, V>::type;
  constexpr bool is_sum = std::same_as<Family, sum_family>;
  if (plan.leaves_values_out()) return &kernels<Family, Op, V, true, type_in_tile<masked<Op>, V, T>>;
  if constexpr (compares_or_counts<Family> || (is_sum && std::same_as<V, std::int32_t>)) {
    return nullptr;
  } else {
    return is_sum && is_exact_sum(plan) ? nullptr : &kernels<Family, Op, V, false, type_in_tile<Op, V, T>>;
  }
}

template <class Family>
reduction_kernels kernels_of(const reduction_plan& plan) {
  const reduction_kernels* found = nullptr;
  visit_operator<Family>(plan.results, plan.input_type, plan.correction,
                         [&]<class Wanted, class T>(const Wanted&, std::type_identity<T>) {
                           found = kernels_for<Family, Wanted, T>(plan);
                         });
  return found != nullptr ? *found : find_associative_kernels(plan.results.op, plan.input_type);
}

}  // namespace

reduction_kernels find_plain_norm(const reduction_plan& plan) { return kernels_of<squares_family>(plan); }

reduction_kernels find_kernels(const reduction_plan& plan) {
  reduction_kernels chosen = visit_family(plan.results, plan.input_type,
                                          [&]<class Family>(Family) { return kernels_of<Family>(plan); });
  const bool is_one_float32 = chosen.order == value_order::tree && chosen.pack_bytes == vector_bytes &&
                              chosen.lanes * sizeof(float) == vector_bytes;
  if (is_one_float32 && plan.results.op != reduction::mean && plan.results.op != reduction::norm) {
    chosen.finish = finish_float32;
    chosen.finished_type = dtype::float32;
  }
  return chosen;
}

}  // namespace warpfold::detail::cpu::WARPFOLD_TARGET
WARPFOLD_TARGET_END
