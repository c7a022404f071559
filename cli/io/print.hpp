// Standard output. A failed write throws. Arrays must be on the CPU, packed in row-major order.
#pragma once

#include <string_view>
#include <warpfold/warpfold.hpp>

namespace warpfold::cli {

void print(std::string_view text);

// One value a line, or from two dimensions up one row of the last axis a line.
void print_table(const input_view& values);

// An object with `result`, `dtype`, `shape` and `device`, streamed so that a large result is never held as
// text.
void print_json(const input_view& values, device_id computed_on);

}  // namespace warpfold::cli
