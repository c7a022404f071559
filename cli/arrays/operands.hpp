// One call of the library, from arrays on the device to a result on the CPU.
#pragma once

#include <optional>
#include <vector>

#include "arrays/region.hpp"
#include "arrays/staging.hpp"

namespace warpfold::cli {

template <class Array>
struct basic_operands {
  std::vector<Array> inputs;
  std::optional<Array> where;

  // Applies `change` to each array.
  template <class Change>
  [[nodiscard]] basic_operands<input_view> map(const Change& change) const {
    basic_operands<input_view> changed;
    for (const Array& input : inputs) changed.inputs.push_back(change(input));
    if (where) changed.where = change(*where);
    return changed;
  }
};

using host_operands = basic_operands<host_array>;
using operands = basic_operands<input_view>;

operands place(staging& stage, const host_operands& values);

// The outputs of `minmax` make one result, stacked along a new first axis.
extents stacked_shape(reduction op, const extents& shape);

template <class T>
std::vector<view<T>> unstack(reduction op, const view<T>& result) {
  if (output_count(op) == 1) return {result};
  return {row(result, 0), row(result, 1)};
}

// Reduces on the device. The mask is `values.where`; `options.where` is ignored.
host_array compute(const staging& stage, reduction op, dtype type, const operands& values,
                   reduce_options options);

}  // namespace warpfold::cli
