// The kernels that read the stored type itself: comparisons, counts, and sums of small integers.
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "builtin/table.hpp"
#include "cpu/simd/associative/extremes.hpp"
#include "cpu/simd/associative/totals.hpp"

WARPFOLD_TARGET_BEGIN
namespace warpfold::detail::cpu::WARPFOLD_TARGET {
namespace {

template <int Lanes>
void finish_indices(const kernel_options& /*options*/, const std::byte* columns, std::int64_t packs,
                    const finished_results& results) {
  auto* to = static_cast<std::int64_t*>(results.first);
  for (std::int64_t p = 0; p < packs; ++p) {
    const auto& best = reinterpret_cast<const pack<state_of<arg_extreme<std::int64_t>>, Lanes>*>(columns)[p];
    WARPFOLD_LANE_LOOP
    for (int i = 0; i < Lanes; ++i) to[p * Lanes + i] = best.get(i).index;
  }
}

// A float64 sum of small integers never rounds, so the total has its bits.
template <int Lanes>
void finish_totals(const kernel_options& options, const std::byte* columns, std::int64_t packs,
                   const finished_results& results) {
  const auto* totals = reinterpret_cast<const std::int64_t*>(columns);
  if (!is_float(options.result_type)) {
    std::memcpy(results.first, totals, packs * Lanes * sizeof(std::int64_t));
    return;
  }
  const auto [first, second, count, counts] = results;
  const bool is_mean = options.op == reduction::mean;
  auto* to = static_cast<double*>(first);
  if (is_mean && counts != nullptr) {
    for (std::int64_t i = 0; i < packs * Lanes; ++i)
      to[i] = ops::mean<double>{}.finish(to_double(totals[i]), counts[i]);
    return;
  }
  const std::int64_t divisor = is_mean ? count : 1;
  WARPFOLD_LANE_LOOP
  for (std::int64_t i = 0; i < packs * Lanes; ++i)
    to[i] = ops::mean<double>{}.finish(to_double(totals[i]), divisor);
}

template <class Fold>
bool are_final(const kernel_options& options, const std::byte* columns, std::int64_t outputs) {
  constexpr int lanes = associative_folder<Fold>::lanes;
  const Fold fold(options);
  const auto* packs = reinterpret_cast<const typename associative_folder<Fold>::states*>(columns);
  for (std::int64_t i = 0; i < outputs; ++i) {
    if (!fold.is_final(packs[i / lanes].get(i % lanes))) return false;
  }
  return true;
}

template <class Fold>
constexpr reduction_kernels associative_kernels(value_order order,
                                                reduction_kernels::finish_function* finish) {
  using folder = associative_folder<Fold>;
  return {.value_type = {},
          .order = order,
          .lanes = folder::lanes,
          .pack_bytes = sizeof(typename folder::states),
          .fold_rows = folder::fold_rows,
          .fold_columns = folder::fold_columns,
          .merge_rows = folder::combine::template merge<direction::columns>,
          .merge_columns = folder::combine::template merge<direction::columns>,
          .rows_to_columns = nullptr,
          .finish = finish,
          .keeps_up = true};
}

template <class Keys>
reduction_kernels range_kernels(dtype type) {
  reduction_kernels kernels =
      associative_kernels<range_fold<Keys>>(value_order::any, range_fold<Keys>::finish);
  kernels.finished_type = Keys::saturates ? dtype::boolean : type;
  if constexpr (Keys::saturates) kernels.are_final = are_final<range_fold<Keys>>;
  return kernels;
}

template <class Keys>
reduction_kernels arg_kernels() {
  reduction_kernels kernels = associative_kernels<arg_fold<Keys>>(
      value_order::sequence, finish_indices<lanes_of<typename Keys::word>>);
  if constexpr (Keys::saturates) kernels.are_final = are_final<arg_fold<Keys>>;
  return kernels;
}

template <class Fold>
reduction_kernels total_kernels() {
  return associative_kernels<Fold>(value_order::any, finish_totals<Fold::lanes>);
}

template <class Keys>
reduction_kernels comparison_kernels(reduction op, dtype type) {
  return op == reduction::argmin || op == reduction::argmax ? arg_kernels<Keys>() : range_kernels<Keys>(type);
}

template <class Word>
reduction_kernels kernels_of_size(reduction op, dtype type) {
  if (op == reduction::all || op == reduction::any) return range_kernels<truth_keys<Word>>(type);
  if (op == reduction::count_nonzero) return total_kernels<count_fold<Word>>();
  if (op == reduction::sum || op == reduction::mean) {
    if constexpr (sizeof(Word) <= 4) {
      if (type == dtype::boolean) return total_kernels<count_fold<Word>>();
      return is_unsigned(type) ? total_kernels<small_sum_fold<std::make_unsigned_t<Word>>>()
                               : total_kernels<small_sum_fold<Word>>();
    }
  }
  if constexpr (sizeof(Word) == 1) {
    if (type == dtype::boolean) return comparison_kernels<truth_keys<Word>>(op, type);
  } else {
    if (is_float(type)) return comparison_kernels<float_keys<Word>>(op, type);
  }
  return comparison_kernels<integer_keys<Word>>(op, type);
}

}  // namespace

reduction_kernels find_associative_kernels(reduction op, dtype type) {
  constexpr reduction_kernels (*by_size[])(reduction, dtype) = {
      kernels_of_size<std::int8_t>, kernels_of_size<std::int16_t>, kernels_of_size<std::int32_t>,
      kernels_of_size<std::int64_t>};
  reduction_kernels kernels = by_size[log2_of(size_of(type))](op, type);
  kernels.value_type = type;
  return kernels;
}

}  // namespace warpfold::detail::cpu::WARPFOLD_TARGET
WARPFOLD_TARGET_END
