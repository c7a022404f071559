// Every built-in operator.
#pragma once

#include "warpfold/ops/arg.hpp"        // IWYU pragma: export
#include "warpfold/ops/count.hpp"      // IWYU pragma: export
#include "warpfold/ops/function.hpp"   // IWYU pragma: export
#include "warpfold/ops/logsumexp.hpp"  // IWYU pragma: export
#include "warpfold/ops/minmax.hpp"     // IWYU pragma: export
#include "warpfold/ops/norm.hpp"       // IWYU pragma: export
#include "warpfold/ops/prod.hpp"       // IWYU pragma: export
#include "warpfold/ops/sum.hpp"        // IWYU pragma: export
#include "warpfold/ops/var.hpp"        // IWYU pragma: export
