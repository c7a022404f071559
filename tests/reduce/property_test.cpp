// Calls in which everything is random. WARPFOLD_TEST_SEED sets the first seed of each test, and
// WARPFOLD_TEST_CASES the number of calls: a failure prints the values that repeat it alone.
#include <cstdlib>

#include "support/fixture.hpp"

namespace warpfold::test {
namespace {

uint64_t setting(const char* variable, uint64_t otherwise) {
  const char* text = std::getenv(variable);
  return text == nullptr ? otherwise : std::stoull(text);
}

class Property : public device_test {
 protected:
  void check_arbitrary_calls(uint64_t count, int64_t most_values) {
    const uint64_t first = setting("WARPFOLD_TEST_SEED", random().bits() >> 32);
    const uint64_t end = first + setting("WARPFOLD_TEST_CASES", count);
    for (uint64_t seed = first; seed < end; ++seed) {
      expect(runs_right(arbitrary_call(seed, most_values), on_device())
             << "\n  repeat with WARPFOLD_TEST_SEED=" << seed << " WARPFOLD_TEST_CASES=1");
    }
  }
};

INSTANTIATE_TEST_SUITE_P(, Property, testing::Values(device_id::cpu(), device_id::cuda()), device_suffix);

TEST_P(Property, SmallCallsAgreeWithTheReference) { check_arbitrary_calls(5000, 1000); }
TEST_P(Property, MediumCallsAgreeWithTheReference) { check_arbitrary_calls(2000, 40'000); }
TEST_P(Property, LargeCallsAgreeWithTheReference) { check_arbitrary_calls(200, 1'000'000); }

}  // namespace
}  // namespace warpfold::test
