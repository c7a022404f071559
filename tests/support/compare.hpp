// Judging a call's results. These record no failure themselves, so any thread may use them.
#pragma once

#include <gtest/gtest.h>

#include "support/stage.hpp"

namespace warpfold::test {

// Whether `results` have the reference's bits. Where the contract gives a bound instead, whether they lie
// within it and have the bits that their values give as a flat array: on the CPU, or for logsumexp on the
// device of `spare`, which this may load anew.
testing::AssertionResult are_right(const call& work, const std::vector<std::vector<uint64_t>>& results,
                                   stage& spare);

// Runs the call and judges its results. An error or a stray write is a failure too.
testing::AssertionResult runs_right(const call& work, stage& on);

// Whether the call gives exactly these values: each output in row-major order, one after the other.
testing::AssertionResult gives(const call& work, const std::vector<number>& expected, stage& on);

}  // namespace warpfold::test
