// Groups, windows, weights and bins in calls in which everything is random.
#include "support/property_fixture.hpp"
#include "support/random_bins.hpp"
#include "support/random_groups.hpp"

namespace warpfold::test {
namespace {

class GroupProperty : public property_test {
 protected:
  // The seed chooses the size too, so that it alone repeats a failure.
  template <class Draw>
  void check_all_sizes(const Draw& draw, uint64_t count) {
    const auto of_any_size = [&](uint64_t seed, int64_t most) {
      if (seed % 30 == 0) return draw(seed, most);
      return draw(seed, seed % 3 == 0 ? 40'000 : 1000);
    };
    check_drawn(of_any_size, count, 1'000'000);
  }

  void check_over(part_kind parts, bool exact, uint64_t count) {
    check_all_sizes(
        [&](uint64_t seed, int64_t most) { return arbitrary_call_over(parts, exact, seed, most); }, count);
  }
};

using ExactGroupProperty = GroupProperty;
using BinProperty = GroupProperty;
INSTANTIATE_TEST_SUITE_P(, GroupProperty, testing::Values(device_id::cpu(), device_id::cuda()),
                         device_suffix);
INSTANTIATE_TEST_SUITE_P(, ExactGroupProperty, testing::Values(device_id::cpu(), device_id::cuda()),
                         device_suffix);
INSTANTIATE_TEST_SUITE_P(, BinProperty, testing::Values(device_id::cpu(), device_id::cuda()), device_suffix);

TEST_P(GroupProperty, Labels) { check_over(part_kind::labels, false, 1500); }
TEST_P(GroupProperty, PreparedGroups) { check_over(part_kind::groups, false, 600); }
TEST_P(GroupProperty, Windows) { check_over(part_kind::windows, false, 900); }
TEST_P(GroupProperty, SegmentsAlongAnyAxis) { check_over(part_kind::segments, false, 600); }
TEST_P(GroupProperty, PairsAndEmpty) { check_over(part_kind::none, false, 900); }

TEST_P(ExactGroupProperty, Labels) { check_over(part_kind::labels, true, 600); }
TEST_P(ExactGroupProperty, PreparedGroups) { check_over(part_kind::groups, true, 240); }
TEST_P(ExactGroupProperty, Windows) { check_over(part_kind::windows, true, 300); }
TEST_P(ExactGroupProperty, SegmentsAlongAnyAxis) { check_over(part_kind::segments, true, 240); }
TEST_P(ExactGroupProperty, PairsAndEmpty) { check_over(part_kind::none, true, 600); }

TEST_P(BinProperty, Group) { check_all_sizes(arbitrary_group, 450); }
TEST_P(BinProperty, Bincount) { check_all_sizes(arbitrary_bincount, 600); }
TEST_P(BinProperty, Histogram) { check_all_sizes(arbitrary_histogram, 900); }

}  // namespace
}  // namespace warpfold::test
