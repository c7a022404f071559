// The exact kernels. A row goes in blocks that stay in the first-level cache: one pass finds a block's
// exponents and the next slices it. A block that cannot be sliced goes a value at a time.
#include <cmath>
#include <concepts>
#include <cstdint>

#include "cpu/exact/kernels.hpp"
#include "cpu/simd/exact/slices.hpp"
#include "cpu/simd/value_types.hpp"
#include "cpu/tuning.hpp"
#include "warpfold/exact/weighted_mean.hpp"

WARPFOLD_TARGET_BEGIN
namespace warpfold::detail::cpu::WARPFOLD_TARGET {
namespace {

constexpr int block_length = tuning::exact_block_length;
static_assert(block_length <= max_sliced_terms);

// Enough for any float32, and for any product of two. A wider range of float64 goes another way.
constexpr int value_slices = 6;
constexpr int product_slices = 11;

// `y` is `x` unless there is a partner. The band of values takes `y`, which suits a weighted mean too.
template <class V>
struct block {
  const V* x;
  const V* y;
  int count;
};

template <class V>
void add_singly(const block<V> from, const exact_target to) {
  if constexpr (std::same_as<V, double>) {
    if (to.format.is_weighted) {
      for (int i = 0; i < from.count; ++i) exact::add_weighted(to.words, to.format, from.x[i], from.y[i]);
      return;
    }
  }
  if (to.format.values.size == 0) {
    for (int i = 0; i < from.count; ++i) exact::add_product(to.words, to.format, from.x[i], from.y[i]);
  } else {
    for (int i = 0; i < from.count; ++i) exact::add_value(to.words, to.format, from.x[i]);
  }
}

// For finite values. It nearly always stops at the first.
template <class V>
void note_other_than_minus_zero(const block<V> from, const exact_target& to) {
  std::int64_t& noted = to.words[exact::word::not_minus_zero];
  for (int i = 0; i < from.count && noted == 0; ++i) {
    const V factor = to.format.values.size == 0 || to.format.is_weighted ? from.y[i] : 1;
    noted = (from.x[i] != 0 && factor != 0) || std::signbit(from.x[i]) == std::signbit(factor);
  }
}

template <class V>
void add_values(const V* x, int count, const exponent_range& range, const exact_target& to) {
  const exact::band& band = to.format.values;
  if (can_slice(range.bits, value_slices))
    return add_sliced<value_slices>([x](int i) -> double { return x[i]; }, count, range.bits, to.words, band);
  if constexpr (std::same_as<V, double>) {
    if (to.bins != nullptr) return to.bins->values.add(x, count, to.words + band.first);
    for (int i = 0; i < count; ++i) exact::add_digits(to.words + band.first, exact::term_of(x[i]));
  }
}

[[gnu::noinline]] void bin_products(const block<double> from, const exact_target& to) {
  std::int64_t left[block_length];
  std::int64_t right[block_length];
  std::int64_t bin[block_length];
  WARPFOLD_LANE_LOOP
  for (int i = 0; i < from.count; ++i) {
    const product_bins::factors each = product_bins::factors_of(from.x[i], from.y[i]);
    left[i] = each.left;
    right[i] = each.right;
    bin[i] = each.bin;
  }
  to.bins->products.add(left, right, bin, from.count, to.words + to.format.products.first);
}

template <class V>
void add_products(const block<V> from, const exponent_range& of_x, const exponent_range& of_y,
                  const exact_target& to) {
  const auto [x, y, count] = from;
  const exact::band& band = to.format.products;
  const bit_span whole = {of_x.bits.top + of_y.bits.top, of_x.bits.low + of_y.bits.low};
  const auto rounded = [x = x, y = y](int i) {
    return static_cast<double>(x[i]) * static_cast<double>(y[i]);
  };
  if constexpr (std::same_as<V, float>) {
    return add_sliced<product_slices>(rounded, count, whole, to.words, band);
  } else if (greater(of_x.bits.top, of_y.bits.top) <= 480 && lesser(of_x.least, of_y.least) >= -480) {
    const bit_span upper = {whole.top, greater(whole.low, of_x.least + of_y.least - 52)};
    const bit_span lower = {whole.top - 54, whole.low};
    if (can_slice(upper, value_slices) && can_slice(lower, value_slices)) {
      add_sliced<value_slices>(rounded, count, upper, to.words, band);
      if (lower.top >= lower.low)
        add_sliced<value_slices>([x = x, y = y](int i) { return product_error(x[i], y[i]); }, count, lower,
                                 to.words, band);
      return;
    }
  }
  if constexpr (std::same_as<V, double>) {
    if (to.bins != nullptr) return bin_products(from, to);
  }
  for (int i = 0; i < count; ++i) exact::add_digits(to.words + band.first, exact::product_of(x[i], y[i]));
}

template <class V>
void add_block(const block<V> from, const exact_target& to) {
  if (to.words[exact::word::nan] != 0) return;
  if constexpr (std::floating_point<V>) {
    // Integers that were read as floats are always sliced, which is what puts them in their own units.
    if (from.count >= tuning::min_sliced_length || to.format.integers) {
      const int unit = to.format.values.unit;
      const exponent_range of_x = find_range(from.x, from.count, unit);
      const exponent_range of_y = from.y == from.x ? of_x : find_range(from.y, from.count, unit);
      if (!of_x.special && !of_y.special) {
        note_other_than_minus_zero(from, to);
        if (of_y.all_zero) return;
        if (to.format.values.size != 0) add_values(from.y, from.count, of_y, to);
        if (to.format.products.size != 0 && !of_x.all_zero) add_products(from, of_x, of_y, to);
        return;
      }
    }
  }
  add_singly(from, to);
}

// The order does not matter, so values that are left out are simply dropped.
template <class V>
void add_kept(const block<V> from, const std::uint8_t* mask, bool skip_nan, const exact_target& to) {
  V x[block_length];
  V y[block_length];
  int kept = 0;
  for (int i = 0; i < from.count; ++i) {
    x[kept] = from.x[i];
    y[kept] = from.y[i];
    const bool skipped = skip_nan & (is_nan(from.x[i]) | is_nan(from.y[i]));
    kept += static_cast<int>((mask == nullptr || mask[i] != 0) & !skipped);
  }
  to.words[exact::word::count] += kept;
  if (kept > 0) add_block<V>({x, from.y == from.x ? x : y, kept}, to);
}

template <class V>
void add_row(const exact_row& row, const exact_target& to) {
  const auto* x = static_cast<const V*>(row.values);
  const auto* y = row.partner != nullptr ? static_cast<const V*>(row.partner) : x;
  const auto* mask = static_cast<const std::uint8_t*>(row.mask);
  for (std::int64_t done = 0; done < row.length; done += block_length) {
    const block<V> next = {x + done, y + done,
                           static_cast<int>(lesser<std::int64_t>(block_length, row.length - done))};
    for (int i = 0; row.prefetch_bytes != 0 && i < next.count; i += cache_line_bytes / sizeof(V)) {
      prefetch(address_of(next.x + i), row.prefetch_bytes);
      if (y != x) prefetch(address_of(next.y + i), row.prefetch_bytes);
    }
    if (mask != nullptr || row.skip_nan) {
      add_kept(next, mask != nullptr ? mask + done : nullptr, row.skip_nan, to);
    } else {
      to.words[exact::word::count] += next.count;
      add_block(next, to);
    }
  }
}

}  // namespace

exact_function* find_exact(dtype value_type) {
  return visit_value_type(value_type, [&]<class V>(std::type_identity<V>) -> exact_function* {
    if constexpr (exact_value_type(dtype_of<V>) == dtype_of<V>) return add_row<V>;
    no_kernel_for(value_type);
  });
}

}  // namespace warpfold::detail::cpu::WARPFOLD_TARGET
WARPFOLD_TARGET_END
