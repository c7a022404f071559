// The results against the textbook formulas in extended precision.
#include <algorithm>
#include <cmath>

#include "rows/fixture.hpp"

namespace warpfold::test {
namespace {

// A true result, and the size against which its error is measured: that of the terms which cancel in it.
struct truth {
  number value;
  number scale;
};

template <class Term>
number mean_over(const number_list& row, const Term& term) {
  number total = 0;
  for (std::size_t i = 0; i < row.size(); ++i) total += term(i);
  return total / row.size();
}

// For a call of one row, whose target is its first value.
std::vector<truth> true_exponential_row(const row_call& work, const number_list& x, const number_list& g) {
  const number peak = std::ranges::max(x);
  const auto total = [&](const auto& term) { return mean_over(x, term) * x.size(); };
  const number log_total = std::log(total([&](std::size_t i) { return std::exp(x[i] - peak); }));
  const bool is_log = work.kind.function == row_function::log_softmax;
  if (work.kind.is_loss() && !work.kind.is_backward)
    return {{log_total - (x[0] - peak), 1 + log_total - (x[0] - peak)}};

  const auto backward_term = [&](std::size_t i) { return is_log ? g[i] : g[i] * x[i]; };
  const bool has_sum = work.kind.is_softmax() && work.kind.is_backward;
  const number sum = has_sum ? total(backward_term) : 0;
  const number size = has_sum ? total([&](std::size_t i) { return std::abs(backward_term(i)); }) : 0;
  std::vector<truth> row;
  for (std::size_t i = 0; i < x.size(); ++i) {
    const number log_p = x[i] - peak - log_total;
    // The rounding of x - peak is an error of the exponential's argument.
    const truth p = {std::exp(log_p), std::exp(log_p) * (1 + (peak - x[i]) / 4)};
    if (work.kind.is_loss()) {
      row.push_back({(p.value - (i == 0 ? 1 : 0)) * g[0], (p.scale + (i == 0 ? 1 : 0)) * std::abs(g[0])});
    } else if (!work.kind.is_backward) {
      row.push_back(is_log ? truth{log_p, 1 - log_p} : p);
    } else if (is_log) {
      row.push_back({g[i] - std::exp(x[i]) * sum, std::abs(g[i]) + std::exp(x[i]) * size});
    } else {
      row.push_back({x[i] * (g[i] - sum), std::abs(x[i]) * (std::abs(g[i]) + size)});
    }
  }
  return row;
}

std::vector<truth> true_norm_row(const row_call& work, number_list x, const number_list& g) {
  const bool centres = work.kind.function == row_function::layer_norm;
  const number_list w = work.weight.value().numbers();
  const number_list b = work.bias ? work.bias->numbers() : number_list(x.size());
  for (int pass = 0; centres && pass < 2; ++pass) {
    const number centre = mean_over(x, [&](std::size_t i) { return x[i]; });
    for (number& each : x) each -= centre;
  }
  const number deviation =
      std::sqrt(mean_over(x, [&](std::size_t i) { return x[i] * x[i]; }) + work.eps.value());
  for (number& each : x) each /= deviation;

  std::vector<truth> row;
  if (!work.kind.is_backward) {
    for (std::size_t i = 0; i < x.size(); ++i)
      row.push_back({x[i] * w[i] + b[i], (1 + std::abs(x[i])) * std::abs(w[i]) + std::abs(b[i])});
    return row;
  }
  const number slope = mean_over(x, [&](std::size_t i) { return g[i] * w[i] * x[i]; });
  const number offset = centres ? mean_over(x, [&](std::size_t i) { return g[i] * w[i]; }) : 0;
  const number size =
      mean_over(x, [&](std::size_t i) { return std::abs(g[i] * w[i]) * (1 + std::abs(x[i])); });
  for (std::size_t i = 0; i < x.size(); ++i) {
    row.push_back({(g[i] * w[i] - x[i] * slope - offset) / deviation,
                   (std::abs(g[i] * w[i]) + (1 + std::abs(x[i])) * size) / deviation});
  }
  return row;
}

class accuracy_test : public row_test {
 protected:
  // The arithmetic may be off by six roundings of the scale. The result's own rounding comes on top.
  void check_accuracy(row_kind kind, dtype type, int64_t length, double spread, double offset) {
    row_call work = draw(kind, {type}, {dense({length})});
    if (!kind.is_softmax() || !kind.is_backward)
      work.input = random_floats(type, dense({length}), spread, offset, random());
    if (kind.is_norm()) work.eps = 0x1p-20;
    if (kind.is_loss()) work.targets = filled(dtype::int64, dense({}), 0);
    work.ignore_index = -100;

    const number_list x = work.input.numbers();
    const number_list g = work.gradient ? work.gradient->numbers() : number_list{};
    const std::vector<truth> truths =
        kind.is_norm() ? true_norm_row(work, x, g) : true_exponential_row(work, x, g);
    const number_list got = results_of(work);
    const float_format format = format_of(work.output.type);
    const number arithmetic = type == dtype::float64 ? 0x1p-53 : 0x1p-24;
    const number rounding = std::ldexp(1.0, -format.fraction_bits - 1);
    for (std::size_t i = 0; i < got.size(); ++i) {
      const number allowed = 6 * arithmetic * truths[i].scale + rounding * std::abs(truths[i].value) +
                             decode(work.output.type, 1);
      if (std::abs(got[i] - truths[i].value) <= allowed) continue;
      return expect(failure(work, "") << "index " << i << " is " << got[i] << ", not " << truths[i].value
                                      << ", with offset " << offset);
    }
  }
};

WARPFOLD_ROW_SUITE(RowAccuracy, accuracy_test);

TEST_P(RowAccuracy, OrdinaryValues) {
  for (const row_kind kind : all_row_kinds) {
    for (const dtype type : float_dtypes) {
      for (const int64_t length : {1, 2, 7, 100, 4097})
        check_accuracy(kind, type, length, length == 100 ? 30 : 3, 0);
    }
    check_accuracy(kind, dtype::float32, 50'257, 10, 0);
  }
}

TEST_P(RowAccuracy, LargeOffsets) {
  for (const row_kind kind : all_row_kinds) {
    for (const int64_t length : {64, 3001}) {
      for (const double offset : {-1e3, 1e5, 1e6}) check_accuracy(kind, dtype::float32, length, 4, offset);
      check_accuracy(kind, dtype::float64, length, 4, 1e12);
      check_accuracy(kind, dtype::float16, length, 8, 1000);
      check_accuracy(kind, dtype::bfloat16, length, 8, -200);
    }
  }
}

}  // namespace
}  // namespace warpfold::test
