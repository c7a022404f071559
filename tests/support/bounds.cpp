#include "support/bounds.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace warpfold::test {
namespace {

template <class Visit>
void for_each_kept(const sample& from, const Visit& visit) {
  for (std::size_t i = 0; i < from.values.size(); ++i) {
    if (from.kept[i] != 0) visit(decode(from.type, from.values[i]), i);
  }
}

// Kahan's sum of term(value, index), whose error does not grow with the count. The terms must be finite.
template <class Term>
number sum_of(const sample& from, const Term& term) {
  number total = 0;
  number excess = 0;
  for_each_kept(from, [&](number value, std::size_t i) {
    const number step = term(value, i) - excess;
    const number next = total + step;
    excess = (next - total) - step;
    total = next;
  });
  return total;
}

struct spread {
  number least = inf;
  number greatest = -inf;
  bool has_nan = false;

  [[nodiscard]] bool has_infinity() const { return least == -inf || greatest == inf; }
};

spread spread_of(const sample& from) {
  spread found;
  for_each_kept(from, [&](number value, std::size_t) {
    found = {std::min(found.least, value), std::max(found.greatest, value),
             found.has_nan || std::isnan(value)};
  });
  return found;
}

number variance(const sample& from, const spread& range, double correction) {
  const auto count = static_cast<number>(from.count);
  if (count == 0 || count <= correction || range.has_infinity()) return nan;
  const number mean = sum_of(from, [&](number x, std::size_t) { return x - range.least; }) / count;
  const auto square = [&](number x, std::size_t) {
    return (x - range.least - mean) * (x - range.least - mean);
  };
  return sum_of(from, square) / (count - correction);
}

number log_of_sum_of_exp(const sample& from, number peak) {
  if (std::isinf(peak)) return peak;
  // A double's exp is much faster. Its error of about 2^-53 is under an eighth of the tightest bound.
  const auto term = [&](number x, std::size_t) { return std::exp(static_cast<double>(x - peak)); };
  return peak + std::log(sum_of(from, term));
}

// A subtree's mean is kept relative to one of its values, so each merge adds at most 8 u R to its error, for
// a range R. The gap between two means at level k is then off by at most 16 k u R, and the level's share v of
// the variance by sqrt(v) times that. The shares add up to the variance, so Cauchy-Schwarz bounds the total.
number variance_error(const sample& from, number correction, number truth, number levels, number u,
                      number tiny) {
  const spread range = spread_of(from);
  const number scale = from.count / (from.count - correction);
  const number deviation = std::sqrt(truth / scale);
  const number width = range.greatest - range.least;
  if (width == 0) return 0;
  return scale * (10 * levels * std::sqrt(levels) * u * deviation * width + 4 * levels * tiny);
}

// Before the result is rounded to its type.
number allowed_error(reduction op, dtype result, const sample& from, double correction, number truth) {
  const number u = result == dtype::float64 ? 0x1p-53 : 0x1p-24;
  const number tiny = result == dtype::float64 ? 0x1p-1074 : 0x1p-149;
  const number depth = std::bit_width(std::max<std::size_t>(from.values.size(), 1) - 1);
  const auto magnitude = [&](number x, std::size_t i) {
    return std::abs(op == reduction::dot ? x * decode(from.type, from.partners[i]) : x);
  };
  switch (op) {
    case reduction::sum: return (depth + 2) * u * sum_of(from, magnitude);
    case reduction::mean: return (depth + 3) * u * sum_of(from, magnitude) / from.count;
    case reduction::dot: return (depth + 4) * u * sum_of(from, magnitude);
    case reduction::sum_of_squares: return (depth + 4) * u * truth;
    case reduction::prod: return 2 * from.count * u * std::abs(truth);
    case reduction::norm: return (depth / 2 + 3) * u * truth;
    case reduction::logsumexp: return (8 * (depth + 1) + std::abs(truth)) * u;
    case reduction::var: return variance_error(from, correction, truth, depth + 1, u, tiny);
    default: {
      const number error = variance_error(from, correction, truth * truth, depth + 1, u, tiny);
      return error == 0 ? 0 : error / truth + u * truth;
    }
  }
}

}  // namespace

bool interval::contains(uint64_t bits) const {
  if (low == high) return bits == low;
  return decode(type, low) <= decode(type, bits) && decode(type, bits) <= decode(type, high);
}

std::string to_string(const interval& range) {
  return show(range.type, range.low) + (range.low == range.high ? "" : " to " + show(range.type, range.high));
}

number estimate(reduction op, const sample& from, double correction) {
  const spread range = spread_of(from);
  if (range.has_nan) return nan;
  if (op == reduction::logsumexp) return log_of_sum_of_exp(from, range.greatest);
  if (op == reduction::norm) {
    return range.has_infinity() ? inf : std::sqrt(sum_of(from, [](number x, std::size_t) { return x * x; }));
  }
  const number value = variance(from, range, correction);
  return op == reduction::std ? std::sqrt(value) : value;
}

interval within_bound(reduction op, dtype result, const sample& from, double correction, number truth) {
  const number error = std::isfinite(truth) ? allowed_error(op, result, from, correction, truth) : 0;
  return {result, encode(result, truth - error), encode(result, truth + error)};
}

}  // namespace warpfold::test
