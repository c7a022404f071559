// A reduction by its textbook formula, in float64.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

#include "warpfold/warpfold.hpp"

namespace bench::cpu {

// `for_each(visit)` calls `visit(index, value, partner)` for each value that counts. The values are moderate,
// so nothing here guards against overflow or cancellation.
template <class ForEach>
double plain_reduction(warpfold::reduction op, const ForEach& for_each) {
  using enum warpfold::reduction;
  const auto total = [&](const auto& term) {
    double all = 0;
    for_each([&](std::int64_t /*index*/, double x, double y) { all += term(x, y); });
    return all;
  };
  if (op == min || op == max || op == argmin || op == argmax) {
    const double sign = op == min || op == argmin ? -1 : 1;
    double best = -std::numeric_limits<double>::infinity();
    std::int64_t where = -1;
    for_each([&](std::int64_t index, double x, double /*y*/) {
      if (sign * x <= best) return;
      best = sign * x;
      where = index;
    });
    return op == min || op == max ? sign * best : static_cast<double>(where);
  }
  if (op == dot) return total([](double x, double y) { return x * y; });
  if (op == count_nonzero) return total([](double x, double /*y*/) { return x != 0 ? 1 : 0; });
  if (op == logsumexp) return std::log(total([](double x, double /*y*/) { return std::exp(x); }));
  double count = 0;
  double values = 0;
  double squares = 0;
  for_each([&](std::int64_t /*index*/, double x, double /*y*/) {
    count += 1;
    values += x;
    squares += x * x;
  });
  if (op == var) return squares / count - (values / count) * (values / count);
  if (op == norm) return std::sqrt(squares);
  return op == mean ? values / count : values;
}

}  // namespace bench::cpu
