// The built-in reductions: their names, operands and result types.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "warpfold/core/dtype.hpp"

namespace warpfold {

enum class reduction : wf_reduction {
  sum = WF_SUM,
  prod = WF_PROD,
  min = WF_MIN,
  max = WF_MAX,
  minmax = WF_MINMAX,
  argmin = WF_ARGMIN,
  argmax = WF_ARGMAX,
  mean = WF_MEAN,
  var = WF_VAR,
  std = WF_STD,
  sum_of_squares = WF_SUM_OF_SQUARES,
  dot = WF_DOT,
  norm = WF_NORM,
  logsumexp = WF_LOGSUMEXP,
  all = WF_ALL,
  any = WF_ANY,
  count_nonzero = WF_COUNT_NONZERO,
};

// What an exact accumulator sums: the values, their products, the values and their squares, or weights and
// their products with the values.
enum class exact_kind : wf_exact_kind {
  sums = WF_EXACT_SUMS,
  products = WF_EXACT_PRODUCTS,
  moments = WF_EXACT_MOMENTS,
  weighted = WF_EXACT_WEIGHTED,
};

namespace detail {

enum class result_kind : std::uint8_t {
  total,    // A float keeps its type; an integer widens to 64 bits.
  real,     // A float keeps its type; an integer gives float64.
  element,  // The input's type.
  index,    // int64
  truth,    // bool
};

enum class input_kind : std::uint8_t { floats, real, real_or_complex };

struct reduction_facts {
  std::string_view name;
  result_kind result;
  bool needs_a_value = false;  // An empty axis is an error.
  input_kind takes = input_kind::real;
  int inputs = 1;
  int outputs = 1;
  std::optional<exact_kind> exact = std::nullopt;  // The least accumulator that gives its exact form.
};

// In the order of the enumeration. Every field is given, because in host code nvcc 12.0 drops the designated
// initialisers that follow a skipped field.
inline constexpr reduction_facts reduction_table[] = {
    // name, result, needs_a_value, takes, inputs, outputs, exact
    {"sum", result_kind::total, false, input_kind::real_or_complex, 1, 1, exact_kind::sums},
    {"prod", result_kind::total, false, input_kind::real_or_complex, 1, 1, std::nullopt},
    {"min", result_kind::element, true, input_kind::real, 1, 1, std::nullopt},
    {"max", result_kind::element, true, input_kind::real, 1, 1, std::nullopt},
    {"minmax", result_kind::element, true, input_kind::real, 1, 2, std::nullopt},
    {"argmin", result_kind::index, true, input_kind::real, 1, 1, std::nullopt},
    {"argmax", result_kind::index, true, input_kind::real, 1, 1, std::nullopt},
    {"mean", result_kind::real, false, input_kind::real_or_complex, 1, 1, exact_kind::sums},
    {"var", result_kind::real, false, input_kind::real, 1, 1, exact_kind::moments},
    {"std", result_kind::real, false, input_kind::real, 1, 1, exact_kind::moments},
    {"sum_of_squares", result_kind::total, false, input_kind::real, 1, 1, exact_kind::products},
    {"dot", result_kind::total, false, input_kind::real_or_complex, 2, 1, exact_kind::products},
    {"norm", result_kind::real, false, input_kind::real_or_complex, 1, 1, exact_kind::products},
    {"logsumexp", result_kind::real, false, input_kind::floats, 1, 1, std::nullopt},
    {"all", result_kind::truth, false, input_kind::real_or_complex, 1, 1, std::nullopt},
    {"any", result_kind::truth, false, input_kind::real_or_complex, 1, 1, std::nullopt},
    {"count_nonzero", result_kind::index, false, input_kind::real_or_complex, 1, 1, std::nullopt},
};

constexpr const reduction_facts& facts(reduction op) {
  const auto row = static_cast<std::size_t>(op) - 1;
  if (row >= std::size(reduction_table)) {
    fail(status::invalid_argument, "reduction ", static_cast<int>(op),
         " is unknown; use WF_SUM or one of its kin");
  }
  return reduction_table[row];
}

// `role` names the input in the error.
constexpr void require_input_type(reduction op, dtype input, std::string_view role) {
  if (is_complex(input) && facts(op).takes != input_kind::real_or_complex) {
    fail(status::unsupported_type, role, " is ", name(input), ", but ", facts(op).name,
         " takes no complex values; pass their real parts or their magnitudes");
  }
  if (facts(op).takes == input_kind::floats && !is_float(input)) {
    fail(status::unsupported_type, role, " is ", name(input), ", but ", facts(op).name,
         " takes floats only; convert it first");
  }
}

}  // namespace detail

inline constexpr auto all_reductions = [] {
  std::array<reduction, std::size(detail::reduction_table)> all{};
  for (std::size_t row = 0; row < all.size(); ++row) all[row] = static_cast<reduction>(row + 1);
  return all;
}();

constexpr std::string_view name(reduction op) { return detail::facts(op).name; }
constexpr int input_count(reduction op) { return detail::facts(op).inputs; }
constexpr int output_count(reduction op) { return detail::facts(op).outputs; }
constexpr bool has_exact_form(reduction op) { return detail::facts(op).exact.has_value(); }

// The type in which `dot` or a weighted reduction takes values of two types: the wider of two floats, and
// float64 for a float with an integer. It is complex if either is.
constexpr dtype common_dtype(dtype first, dtype second) {
  if (first == second) return first;
  const bool has_complex = is_complex(first) || is_complex(second);
  first = real_dtype(first);
  second = real_dtype(second);
  if (!is_float(first) && !is_float(second)) {
    detail::fail(status::unsupported_type, name(first), " and ", name(second),
                 " have no common type here; give both one type, or make one a float");
  }
  const bool has_wide = size_of(first) == 8 || size_of(second) == 8 || !is_float(first) || !is_float(second);
  if (has_complex) return has_wide ? dtype::complex128 : dtype::complex64;
  return has_wide ? dtype::float64 : dtype::float32;
}

// The result type that `op` has by default for values of type `input`.
constexpr dtype result_dtype(reduction op, dtype input) {
  using enum detail::result_kind;
  const detail::reduction_facts& facts = detail::facts(op);
  detail::require_input_type(op, input, "input");
  if (facts.result == index) return dtype::int64;
  if (facts.result == truth) return dtype::boolean;
  if (is_complex(input)) return op == reduction::norm ? real_dtype(input) : input;
  if (facts.result == element || is_float(input)) return input;
  if (facts.result == real) return dtype::float64;
  return is_unsigned(input) ? dtype::uint64 : dtype::int64;
}

}  // namespace warpfold
