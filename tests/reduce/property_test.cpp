// Calls in which everything is random. A failure prints the settings that repeat it alone.
#include "support/property_fixture.hpp"
#include "support/random_scan.hpp"

namespace warpfold::test {
namespace {

using Property = property_test;
INSTANTIATE_TEST_SUITE_P(, Property, testing::Values(device_id::cpu(), device_id::cuda()), device_suffix);

TEST_P(Property, SmallCallsAgreeWithTheReference) { check_drawn(arbitrary_call, 5000, 1000); }
TEST_P(Property, MediumCallsAgreeWithTheReference) { check_drawn(arbitrary_call, 2000, 40'000); }
TEST_P(Property, LargeCallsAgreeWithTheReference) { check_drawn(arbitrary_call, 200, 1'000'000); }

using ScanProperty = Property;
INSTANTIATE_TEST_SUITE_P(, ScanProperty, testing::Values(device_id::cpu(), device_id::cuda()), device_suffix);

TEST_P(ScanProperty, SmallScansAgreeWithTheReference) { check_drawn(arbitrary_scan, 3000, 1000); }
TEST_P(ScanProperty, MediumScansAgreeWithTheReference) { check_drawn(arbitrary_scan, 1000, 40'000); }
TEST_P(ScanProperty, LargeScansAgreeWithTheReference) { check_drawn(arbitrary_scan, 60, 1'000'000); }
TEST_P(ScanProperty, SelectAgreesWithTheReference) { check_drawn(arbitrary_select, 400, 100'000); }
TEST_P(ScanProperty, RunOffsetsAgreeWithTheReference) { check_drawn(arbitrary_run_offsets, 400, 100'000); }

}  // namespace
}  // namespace warpfold::test
