#include "commands/table_results.hpp"

#include "arrays/copy.hpp"

namespace warpfold::cli {

host_array replace_where(const input_view& values, double replacement,
                         const std::function<bool(std::int64_t index)>& chosen) {
  const writable_array copy(dtype::float64, values.shape());
  const std::span from = doubles_of(values);
  for (std::int64_t i = 0; i < std::ssize(from); ++i)
    static_cast<double*>(copy.values.data())[i] = chosen(i) ? replacement : from[i];
  return copy.finished();
}

}  // namespace warpfold::cli
