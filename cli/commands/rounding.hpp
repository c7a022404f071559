// Telling the user that a sum or a product of a table's integers was rounded.
#pragma once

#include <functional>

#include "arrays/host_array.hpp"
#include "chunks/data_set.hpp"

namespace warpfold::cli {

// Maps a float64 array to one of the same shape and strides.
struct conversion {
  dtype type;
  std::function<host_array(const input_view&)> apply;
};

// Repeats the command's reduction or scan on its converted values, for a result of their type.
using recomputation = std::function<host_array(const conversion&)>;

// Prints a note if one of `results` comes from integers alone and is not their true result. Other operations
// than sum, prod, dot and sum_of_squares are ignored. `magnitude` is the sum of all the values' magnitudes.
void note_rounded_integers(reduction op, const input_view& results, double magnitude,
                           const recomputation& recompute);

// The same for a reduction of `data`.
void note_rounded_integers(const reduce_request& request, const data_set& data,
                           const std::optional<host_array>& offsets, const input_view& results,
                           double magnitude, staging& stage);

}  // namespace warpfold::cli
