#include "commands/table_results.hpp"

#include <algorithm>
#include <cmath>

#include "arrays/copy.hpp"
#include "output/print.hpp"
#include "table/number.hpp"

namespace warpfold::cli {

host_array replace_where(const input_view& values, double replacement,
                         const std::function<bool(std::int64_t index)>& chosen) {
  const writable_array copy(dtype::float64, values.shape());
  const std::span from = doubles_of(values);
  for (std::int64_t i = 0; i < std::ssize(from); ++i)
    static_cast<double*>(copy.values.data())[i] = chosen(i) ? replacement : from[i];
  return copy.finished();
}

void note_rounded_integers(const input_view& results) {
  const auto is_large = [](double value) {
    return std::isfinite(value) && std::abs(value) >= table::exact_integer_limit;
  };
  if (std::ranges::any_of(doubles_of(results), is_large))
    print_note("the result was rounded to float64, which does not hold every integer above 2^53");
}

}  // namespace warpfold::cli
