// `warpfold stats`.
#pragma once

#include "commands/reduce.hpp"

namespace warpfold::cli {

// Ignores the request's `op` and `options`.
void run_stats(reduce_request request);

}  // namespace warpfold::cli
