// The text of the rungs, which the build embeds so that an installed command has it too.
#pragma once

#include <string_view>

namespace ladder {

// `file` is a path under ladder/, or the name of a file that the build made.
std::string_view source_of(std::string_view file);

}  // namespace ladder
