// Charts of the rungs that ran. Each is an SVG element that also stands alone as a file.
#pragma once

#include <string>

#include "ladder/harness/measure.hpp"

namespace ladder {

enum class screen { wide, narrow };

std::string bandwidth_chart(const findings& run, screen size);
std::string error_chart(const findings& run, screen size);

}  // namespace ladder
