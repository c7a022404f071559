// The arguments `by` and `group_count` of a reduction.
#pragma once

#include "binding/call.hpp"

namespace warpfold::python {

// Whether `by` is what `group` returns.
bool is_groups(nb::handle by);

// Sets the labels or groups of a reduction whose axes are set, for an input of this shape. `out` is the first
// output or None, and has the name `out_role`.
void read_groups(reduce_options& options, call& arrays, nb::handle by, nb::handle group_count,
                 const extents& shape, nb::handle out, const char* out_role);

}  // namespace warpfold::python
