// Judging a call's results. These record no failure themselves, so any thread may use them.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <exception>
#include <string>

#include "support/reference.hpp"
#include "support/stage.hpp"

namespace warpfold::test {

template <class Call>
testing::AssertionResult failure(const Call& work, const std::string& reason) {
  return testing::AssertionFailure() << to_string(work) << "\n  " << reason;
}

template <class Call>
testing::AssertionResult have_bits(const Call& work, dtype type, const std::vector<uint64_t>& got,
                                   const std::vector<uint64_t>& expected) {
  if (got.size() != expected.size())
    return failure(work, "there are " + std::to_string(got.size()) + " results");
  const auto [wrong, right] = std::ranges::mismatch(got, expected);
  if (wrong == got.end()) return testing::AssertionSuccess();
  return failure(work, "index " + std::to_string(wrong - got.begin()) + " is " + show(type, *wrong) +
                           ", not " + show(type, *right));
}

// The bits of one output, for a call whose steps the contract fixes.
uint64_t expected_bits(const call& work, reduction op, dtype result, const sample& from);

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
