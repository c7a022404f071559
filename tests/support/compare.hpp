// Judging a call's results. These record no failure themselves, so any thread may use them.
#pragma once

#include <gtest/gtest.h>

#include <exception>
#include <string>

#include "support/stage.hpp"

namespace warpfold::test {

template <class Call>
testing::AssertionResult failure(const Call& work, const std::string& reason) {
  return testing::AssertionFailure() << to_string(work) << "\n  " << reason;
}

// Whether `results` have the reference's bits. Where the contract gives a bound instead, whether they lie
// within it and have the bits that their values give as a flat array on the CPU.
testing::AssertionResult are_right(const call& work, const std::vector<std::vector<uint64_t>>& results);

// The same for the other kinds of call. A compaction must leave the rest of its output as it was.
testing::AssertionResult are_right(const scan_call& work, const std::vector<std::vector<uint64_t>>& results);
testing::AssertionResult are_right(const select_call& work,
                                   const std::vector<std::vector<uint64_t>>& results);
testing::AssertionResult are_right(const run_offsets_call& work,
                                   const std::vector<std::vector<uint64_t>>& results);
testing::AssertionResult are_right(const group_call& work, const std::vector<std::vector<uint64_t>>& results);
testing::AssertionResult are_right(const bin_call& work, const std::vector<std::vector<uint64_t>>& results);
testing::AssertionResult are_right(const row_call& work, const std::vector<std::vector<uint64_t>>& results);
testing::AssertionResult are_right(const product_call& work,
                                   const std::vector<std::vector<uint64_t>>& results);

// Runs the call and judges its results. An error or a stray write is a failure too.
template <class Call>
testing::AssertionResult runs_right(const Call& work, stage& on) try {
  return are_right(work, on.run(work));
} catch (const std::exception& thrown) {
  return failure(work, thrown.what());
}

// Whether the call gives exactly these values: each output in row-major order, one after the other.
testing::AssertionResult gives(const call& work, const std::vector<number>& expected, stage& on);
testing::AssertionResult gives(const scan_call& work, const std::vector<number>& expected, stage& on);
testing::AssertionResult gives(const bin_call& work, const std::vector<number>& expected, stage& on);

}  // namespace warpfold::test
