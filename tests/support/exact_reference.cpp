#include "support/exact_reference.hpp"

#include <mpfr.h>

#include <stdexcept>

namespace warpfold::test {
namespace {

class real {
 public:
  explicit real(mpfr_prec_t bits) {
    mpfr_init2(value_, bits);
    mpfr_set_zero(value_, -1);  // Adding to -0 changes nothing.
  }
  real(const real&) = delete;
  real& operator=(const real&) = delete;
  ~real() { mpfr_clear(value_); }

  mpfr_ptr operator*() { return value_; }

 private:
  mpfr_t value_;
};

// Takes the result of an MPFR function.
void unrounded(int direction) {
  if (direction != 0) throw std::logic_error("the exact reference rounded");
}

void set(real& to, dtype type, uint64_t bits) {
  if (is_float(type)) {
    mpfr_set_d(*to, decode<double>(type, bits), MPFR_RNDN);
  } else if (type == dtype::uint64) {
    mpfr_set_ui(*to, bits, MPFR_RNDN);
  } else {
    mpfr_set_si(*to, static_cast<int64_t>(widened(type, bits)), MPFR_RNDN);
  }
}

// Cuts the result to 64 bits and makes it odd if that lost anything, so that it rounds as the true one would.
uint64_t encode_ratio(dtype result, real& numerator, real& denominator, bool root) {
  real ratio(128);
  real cut(64);
  bool lost = mpfr_div(*ratio, *numerator, *denominator, MPFR_RNDZ) != 0;
  lost |= (root ? mpfr_sqrt(*cut, *ratio, MPFR_RNDZ) : mpfr_set(*cut, *ratio, MPFR_RNDZ)) != 0;
  if (lost && mpfr_min_prec(*cut) < 64) mpfr_signbit(*cut) ? mpfr_nextbelow(*cut) : mpfr_nextabove(*cut);
  return encode(result, mpfr_get_ld(*cut, MPFR_RNDN));
}

}  // namespace

uint64_t exact_bits(reduction op, dtype result, const sample& from, double correction) {
  if (!is_float(result)) return reference_bits(op, result, from);
  const bool spread = op == reduction::var || op == reduction::std;
  const bool of_values = (op == reduction::sum || op == reduction::mean) && !from.partner_type;
  const bool is_weighted_mean = op == reduction::mean && from.partner_type;
  const dtype second_type = from.partner_type.value_or(from.type);
  const mpfr_prec_t sum_bits = from.type == dtype::float64 || second_type == dtype::float64 ? 2200 : 350;
  real sum(sum_bits);
  real products(2 * sum_bits);
  real x(64);
  real y(64);
  real product(128);
  for (std::size_t i = 0; i < from.values.size(); ++i) {
    if (from.kept[i] == 0) continue;
    set(x, from.type, from.values[i]);
    if (of_values || spread) unrounded(mpfr_add(*sum, *sum, *x, MPFR_RNDN));
    if (of_values) continue;
    set(y, second_type, from.partner_type ? from.partners[i] : from.values[i]);
    if (is_weighted_mean) unrounded(mpfr_add(*sum, *sum, *y, MPFR_RNDN));
    unrounded(mpfr_mul(*product, *x, *y, MPFR_RNDN));
    unrounded(mpfr_add(*products, *products, *product, MPFR_RNDN));
  }
  if (is_weighted_mean) {
    if (!mpfr_number_p(*sum)) return encode(result, nan);
    if (mpfr_zero_p(*sum)) mpfr_set_zero(*sum, 1);
    return encode_ratio(result, products, sum, false);
  }
  real& total = of_values ? sum : products;
  const bool has_signed_zeros = is_float(from.type) || is_float(second_type);
  if (mpfr_zero_p(*total) && (from.count == 0 || !has_signed_zeros)) mpfr_set_zero(*total, 1);

  real divisor(spread ? 1300 : 64);
  mpfr_set_si(*divisor, op == reduction::mean || spread ? from.count : 1, MPFR_RNDN);
  if (spread) {
    if (from.count == 0 || static_cast<number>(from.count) <= correction) return encode(result, nan);
    real square(2 * sum_bits);
    unrounded(mpfr_sqr(*square, *sum, MPFR_RNDN));
    unrounded(mpfr_mul_si(*products, *products, from.count, MPFR_RNDN));
    unrounded(mpfr_sub(*products, *products, *square, MPFR_RNDN));
    unrounded(mpfr_sub_d(*divisor, *divisor, correction, MPFR_RNDN));
    unrounded(mpfr_mul_si(*divisor, *divisor, from.count, MPFR_RNDN));
  }
  return encode_ratio(result, total, divisor, op == reduction::std || op == reduction::norm);
}

}  // namespace warpfold::test
