// The argument `offsets`. A GPU cannot report bad ones, so those that come from the CPU are checked there.
#pragma once

#include <optional>

#include "binding/call.hpp"

namespace warpfold::python {

// The offsets, if not None, that cut `axes` of an input of this shape into segments.
std::optional<input_view> add_offsets(call& arrays, nb::handle offsets, const extents& shape,
                                      const axis_list& axes);

// Sets the segments of a reduction whose axes are set, or its windows if `offsets` is (begins, ends).
void read_offsets(reduce_options& options, call& arrays, nb::handle offsets, const extents& shape);

}  // namespace warpfold::python
