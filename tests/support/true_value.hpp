#pragma once

#include "support/reference.hpp"

namespace warpfold::test {

// The real-number result of an arithmetic reduction of finite values: MPFR's at 256 bits, rounded to
// `number`.
number true_value(reduction op, const sample& from, double correction);

}  // namespace warpfold::test
