// Whether strided arrays share memory.
#pragma once

#include <string_view>

#include "warpfold/core/view.hpp"

namespace warpfold::detail {

// Throws if a byte of `output` is also a byte of `other`. Interleaved arrays, such as two columns of a
// matrix, are apart. Strides so tangled that a bounded search cannot tell count as overlapping.
void require_apart(const input_view& output, std::string_view output_role, const input_view& other,
                   std::string_view other_role);

// The same for an output that may also lie on an input, element for element.
void require_apart_or_in_place(const input_view& output, std::string_view output_role,
                               const input_view& input, std::string_view input_role);

// Throws unless the strides give each element of `output` its own place.
void require_distinct_elements(const input_view& output, std::string_view role);

}  // namespace warpfold::detail
