// What sets the results of tables, which are float64, apart from those of arrays.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "arrays/host_array.hpp"

namespace warpfold::cli {

// Every array here is float64, on the CPU, and packed in row-major order.
inline std::span<const double> doubles_of(const input_view& values) {
  return {static_cast<const double*>(values.data()), static_cast<std::size_t>(values.size())};
}

// A copy of `values` with `replacement` at each index that `chosen` accepts.
host_array replace_where(const input_view& values, double replacement,
                         const std::function<bool(std::int64_t index)>& chosen);

}  // namespace warpfold::cli
