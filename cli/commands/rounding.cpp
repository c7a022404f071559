#include "commands/rounding.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "commands/table_results.hpp"
#include "output/print.hpp"
#include "table/number.hpp"

namespace warpfold::cli {
namespace {

using table::exact_integer_limit;

// This stands in for a value that is no integer, and so marks each result that the value is part of.
constexpr double no_integer = std::numeric_limits<double>::quiet_NaN();

bool is_integer(double value) { return std::isfinite(value) && std::trunc(value) == value; }

// A missing value is NaN, and each of these turns it into the identity.
double magnitude_of(double value) {
  if (std::isnan(value)) return 0;
  return is_integer(value) ? std::abs(value) : no_integer;
}

// Modulo 2^64.
std::uint64_t residue_of(double value) {
  if (!is_integer(value)) return 0;
  const auto low = static_cast<std::uint64_t>(std::fmod(std::abs(value), 0x1p64));
  return value < 0 ? -low : low;
}

// The magnitude without its factors of 2.
double odd_part_of(double value) {
  if (std::isnan(value)) return 1;
  if (value == 0 || !is_integer(value)) return magnitude_of(value);
  int exponent = 0;
  const auto significand = static_cast<std::uint64_t>(std::frexp(std::abs(value), &exponent) * 0x1p53);
  return static_cast<double>(significand >> std::countr_zero(significand));
}

template <class T>
conversion by(T (*convert)(double)) {
  return {dtype_of<T>, [convert](const input_view& values) -> host_array {
            const auto bytes = allocate_bytes(packed_bytes(dtype_of<T>, values.shape()));
            std::ranges::transform(doubles_of(values), reinterpret_cast<T*>(bytes.get()), convert);
            return {{bytes.get(), dtype_of<T>, values.shape(), values.strides()}, bytes};
          }};
}

class converted_source : public source {
 public:
  converted_source(source& original, conversion how)
      : source({original.info().name, how.type, original.info().shape, original.info().column_major}),
        original_(original),
        how_(std::move(how)) {}

  host_array read(const region& bounds, const axis_order& order) override {
    return how_.apply(original_.read(bounds, order).values);
  }

 private:
  source& original_;
  conversion how_;
};

enum class verdict { exact, unknown, rounded };

// A product is exact if and only if the product of its factors' odd parts fits in a significand.
verdict judge_products(std::span<const double> results, const recomputation& recompute) {
  const auto is_large = [](double value) { return std::abs(value) >= exact_integer_limit; };
  if (std::ranges::none_of(results, is_large)) return verdict::exact;
  const host_array odd_parts = recompute(by(odd_part_of));
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (std::isfinite(results[i]) && is_large(doubles_of(odd_parts.values)[i])) return verdict::rounded;
  }
  return verdict::exact;
}

// Integers that wrap give the true sum modulo 2^64, which shows any smaller error.
verdict judge_sums(std::span<const double> results, const recomputation& recompute) {
  constexpr double most_with_small_error = 0x1p100;
  const host_array all_magnitudes = recompute(by(magnitude_of));
  const std::span magnitudes = doubles_of(all_magnitudes.values);
  if (std::ranges::none_of(magnitudes, [](double each) { return each >= exact_integer_limit; }))
    return verdict::exact;
  const host_array residues = recompute(by(residue_of));
  verdict found = verdict::exact;
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (std::isnan(magnitudes[i]) || !std::isfinite(results[i])) continue;
    if (residue_of(results[i]) != static_cast<const std::uint64_t*>(residues.values.data())[i])
      return verdict::rounded;
    if (magnitudes[i] > most_with_small_error) found = verdict::unknown;
  }
  return found;
}

}  // namespace

void note_rounded_integers(reduction op, const input_view& results, double magnitude,
                           const recomputation& recompute) {
  const bool sums_products = op == reduction::dot || op == reduction::sum_of_squares;
  verdict found = verdict::exact;
  if (op == reduction::prod) {
    found = judge_products(doubles_of(results), recompute);
  } else if (op == reduction::sum || sums_products) {
    const double largest_partial_sum = sums_products ? magnitude * magnitude : magnitude;
    if (largest_partial_sum >= exact_integer_limit) found = judge_sums(doubles_of(results), recompute);
  }
  if (found == verdict::exact) return;
  print_note(std::string(found == verdict::rounded ? "the result was" : "the result may have been") +
             " rounded, since float64 does not hold every integer above 2^53");
}

void note_rounded_integers(const reduce_request& request, const data_set& data,
                           const std::optional<host_array>& offsets, const input_view& results,
                           double magnitude, staging& stage) {
  note_rounded_integers(request.op, results, magnitude, [&](const conversion& how) {
    std::vector<std::unique_ptr<source>> inputs;
    for (std::size_t operand = 0; operand < data.shards()[0].inputs.size(); ++operand) {
      for (const shard& files : data.shards())
        inputs.push_back(std::make_unique<converted_source>(*files.inputs[operand], how));
    }
    reduce_request plain = request;
    plain.result_type = how.type;
    plain.options.exact = false;
    plain.options.skip_nan = false;
    stage.clear();
    return reduce_set(plain, data_set(plain, std::move(inputs)), offsets, stage);
  });
}

}  // namespace warpfold::cli
