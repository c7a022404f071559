// The fixture of the tests of scans and compactions.
#pragma once

#include <vector>

#include "support/fixture.hpp"
#include "support/random_scan.hpp"

namespace warpfold::test {

class scan_test : public device_test {
 protected:
  // The scan gives these values, bit for bit.
  void expect_scan(const scan_call& work, const std::vector<number>& expected,
                   call_site site = call_site::here()) {
    expect(gives(work, expected, on_device()), site);
  }

  // A scan of random data agrees with the reference.
  void check_scan(signature types, scan_mode mode, const scan_geometry& shape,
                  call_site site = call_site::here()) {
    expect(runs_right(random_scan(types, mode, shape, random()), on_device()), site);
  }

  // Checks a plain float32 sum, which shows any change of order, then `draws` random signatures and modes.
  void sweep_scans(const scan_geometry& shape, int draws = 1, call_site site = call_site::here()) {
    check_scan(float32_sum, {}, shape, site);
    for (int draw = 0; draw < draws; ++draw) {
      const signature types = random_scan_signature(random());
      check_scan(types, random_mode(), shape, site);
    }
  }

  scan_mode random_mode() { return random().pick(all_modes()); }
};

}  // namespace warpfold::test

// As WARPFOLD_SUITE, with this fixture.
// NOLINTBEGIN(bugprone-macro-parentheses): `suite` is a name to declare.
#define WARPFOLD_SCAN_SUITE(suite) \
  using suite = scan_test;         \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::Values(device_id::cpu(), device_id::cuda()), device_suffix)
// NOLINTEND(bugprone-macro-parentheses)
