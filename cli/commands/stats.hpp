// `warpfold stats`.
#pragma once

#include "commands/reduce.hpp"

namespace warpfold::cli {

// The operation and its options are not read.
void run_stats(reduce_request request);

}  // namespace warpfold::cli
