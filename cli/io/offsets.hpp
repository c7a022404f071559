#pragma once

#include <string>

#include "arrays/host_array.hpp"

namespace warpfold::cli {

// Offsets that cut axis 0 of `input`. A GPU call cannot report bad ones, so they are checked here, while they
// are still on the CPU.
host_array read_offsets(const std::string& path, const input_view& input);

}  // namespace warpfold::cli
