// The fixture of every test that runs on a device.
#pragma once

#include <gtest/gtest.h>

#include <ostream>
#include <string>
#include <vector>

#include "support/compare.hpp"
#include "support/random_call.hpp"

namespace warpfold {

inline void PrintTo(device_id device, std::ostream* out) { *out << name(device); }

}  // namespace warpfold

namespace warpfold::test {

inline constexpr signature float32_sum = {reduction::sum, dtype::float32, dtype::float32};

// Where a helper was called from, so that its failure points at the test.
struct call_site {
  const char* file;
  int line;

  static call_site here(const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
    return {file, line};
  }
};

// Skips the test where its device is absent, and stops it after a few failed checks. Its random numbers
// depend on the test's name alone, so a failure repeats under any filter and on any device.
class device_test : public testing::TestWithParam<device_id> {
 protected:
  device_test();
  void SetUp() override;

  static device_id device() { return GetParam(); }
  random_source& random() { return random_; }
  stage& on_device() { return stage_; }

  void expect(const testing::AssertionResult& outcome, call_site site = call_site::here());

  // The call gives these values, bit for bit.
  void expect_result(const call& work, const std::vector<number>& expected,
                     call_site site = call_site::here());

  // The call, or one with random data, agrees with the reference.
  void check(const call& work, call_site site = call_site::here());
  void check(signature types, const geometry& shape, call_site site = call_site::here());

  // The call agrees with the reference on one thread of the CPU, and gives those bits on several.
  void check_on_any_threads(const call& work, call_site site = call_site::here());

  // Checks a float32 sum, which shows any change of order. Then, `draws` times, checks a random signature as
  // the shape stands and another with values left out.
  void sweep(const geometry& shape, int draws = 1, call_site site = call_site::here());

 private:
  random_source random_;
  stage stage_;
  int failures_ = 0;
};

std::string device_suffix(const testing::TestParamInfo<device_id>& info);

}  // namespace warpfold::test

// Declares a suite whose tests are named Suite.Test/cpu and Suite.Test/cuda.
#define WARPFOLD_SUITE_ON(suite, ...) \
  using suite = device_test;          \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::Values(__VA_ARGS__), device_suffix)
#define WARPFOLD_SUITE(suite) WARPFOLD_SUITE_ON(suite, device_id::cpu(), device_id::cuda())
