// The fixture of the tests in which everything is random. A failure prints the settings that repeat it alone.
#pragma once

#include "support/fixture.hpp"
#include "support/setting.hpp"

namespace warpfold::test {

class property_test : public device_test {
 protected:
  // Checks `count` calls, each of which is `draw(seed, most_values)`.
  template <class Draw>
  void check_drawn(const Draw& draw, uint64_t count, int64_t most_values) {
    const uint64_t first = first_seed(random());
    for (uint64_t seed = first; seed < first + case_count(count); ++seed)
      expect(runs_right(draw(seed, most_values), on_device()) << how_to_repeat(seed));
  }
};

}  // namespace warpfold::test
