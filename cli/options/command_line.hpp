// The grammar of the command line. Only this part sees CLI11; each command takes a plain struct.
#pragma once

#include <functional>

#include "options/arguments.hpp"

namespace warpfold::cli {

using command = std::function<void()>;

// What the arguments ask for, ready to run. Throws usage_error.
command parse_command_line(int argc, const char* const* argv);

}  // namespace warpfold::cli
