#include "output/number_text.hpp"

#include <cmath>

namespace warpfold::cli {
namespace {

// The decimal with the fewest digits that rounds to `value`. No more than five are ever needed.
template <class Half>
double shortest_decimal(Half value) {
  const auto step = [&](int places) -> double {
    return static_cast<float>(Half::from_bits(value.bits + places));
  };
  const double exact = step(0);
  if (exact == 0 || !std::isfinite(exact)) return exact;

  // At a power of two the interval that rounds to `value` is asymmetric: the decimal nearest to `value` may
  // lie outside it, while the one nearest to its middle lies inside.
  const double middle = (step(-1) + 2 * exact + step(1)) / 4;
  for (int decimals = 0;; ++decimals) {
    for (const double aim : {exact, middle}) {
      const double decimal = std::stod(fmt::format("{:.{}e}", aim, decimals));
      if (Half(decimal).bits == value.bits) return decimal;
    }
  }
}

}  // namespace

std::string number_text(float16 value) { return number_text(shortest_decimal(value)); }
std::string number_text(bfloat16 value) { return number_text(shortest_decimal(value)); }

}  // namespace warpfold::cli
