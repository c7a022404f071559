#include "support/true_value.hpp"

#include <mpfr.h>

#include <algorithm>
#include <stdexcept>

namespace warpfold::test {
namespace {

class real {
 public:
  real(number value) {  // NOLINT(google-explicit-constructor): formulas mix the two.
    mpfr_init2(value_, 256);
    mpfr_set_ld(value_, value, MPFR_RNDN);
  }
  real(const real& other) : real(0) { *this = other; }
  real& operator=(const real& other) {
    if (this != &other) mpfr_set(value_, other.value_, MPFR_RNDN);
    return *this;
  }
  ~real() { mpfr_clear(value_); }

  [[nodiscard]] number rounded() const { return mpfr_get_ld(value_, MPFR_RNDN); }

  friend real operator+(real a, const real& b) { return a.apply(mpfr_add, b.value_); }
  friend real operator-(real a, const real& b) { return a.apply(mpfr_sub, b.value_); }
  friend real operator*(real a, const real& b) { return a.apply(mpfr_mul, b.value_); }
  friend real operator/(real a, const real& b) { return a.apply(mpfr_div, b.value_); }
  friend real sqrt(real a) { return a.apply(mpfr_sqrt); }
  friend real exp(real a) { return a.apply(mpfr_exp); }
  friend real log(real a) { return a.apply(mpfr_log); }

 private:
  template <class Function, class... Operands>
  real& apply(Function function, Operands... operands) {
    function(value_, value_, operands..., MPFR_RNDN);
    return *this;
  }

  mpfr_t value_;
};

real evaluate(reduction op, const sample& from, double correction) {
  const auto for_each = [&](const auto& visit) {
    for (std::size_t i = 0; i < from.values.size(); ++i) {
      if (from.kept[i] != 0) visit(decode(from.type, from.values[i]), i);
    }
  };
  const auto sum_of = [&](const auto& term) {
    real total = 0;
    for_each([&](number x, std::size_t i) { total = total + term(real(x), i); });
    return total;
  };
  const auto squares_about = [&](const real& centre) {
    return sum_of([&](const real& x, std::size_t) { return (x - centre) * (x - centre); });
  };
  const auto sum = [&] { return sum_of([](const real& x, std::size_t) { return x; }); };
  const auto variance = [&] { return squares_about(sum() / from.count) / (real(from.count) - correction); };
  switch (op) {
    case reduction::sum: return sum();
    case reduction::mean: return sum() / from.count;
    case reduction::var: return variance();
    case reduction::std: return sqrt(variance());
    case reduction::sum_of_squares: return squares_about(0);
    case reduction::norm: return sqrt(squares_about(0));
    case reduction::dot:
      return sum_of([&](const real& x, std::size_t i) { return x * decode(from.type, from.partners[i]); });
    case reduction::prod: {
      real product = 1;
      for_each([&](number x, std::size_t) { product = product * x; });
      return product;
    }
    case reduction::logsumexp: {
      number peak = -inf;
      for_each([&](number x, std::size_t) { peak = std::max(peak, x); });
      return log(sum_of([&](const real& x, std::size_t) { return exp(x - peak); })) + peak;
    }
    default: throw std::logic_error("the operation does not round");
  }
}

}  // namespace

number true_value(reduction op, const sample& from, double correction) {
  return evaluate(op, from, correction).rounded();
}

}  // namespace warpfold::test
