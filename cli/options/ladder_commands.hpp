#pragma once

#include <CLI/App.hpp>

#include "options/command_line.hpp"

namespace warpfold::cli {

// Adds `ladder`, `accuracy` and `explain`.
void add_ladder_commands(CLI::App& parent, command& chosen);

}  // namespace warpfold::cli
