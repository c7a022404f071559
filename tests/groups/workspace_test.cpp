// What a dry run on a GPU asks for stays within the limit. The arrays are never read, so they can be large.
#include "groups/fixture.hpp"

namespace warpfold::test {
namespace {

class GroupWorkspace : public device_test {
 protected:
  struct problem {
    int64_t labels;
    int64_t width;
    int64_t groups;
  };

  static constexpr problem problems[] = {
      {1 << 24, 1, 12},       {1 << 24, 1, 4096},  {1 << 24, 1, 14'000'000}, {1 << 24, 1, 1 << 24},
      {1000, 1, 1 << 26},     {1000, 16, 1 << 22}, {1 << 22, 3, 1 << 12},    {1 << 22, 16, 1},
      {1 << 20, 64, 1 << 17}, {1 << 20, 64, 3000}, {1 << 14, 4096, 1000},    {300, 1 << 17, 7}};

  // Memory that lasts until `release`.
  output_view allocate(dtype type, const extents& shape) {
    return {memory_.emplace_back(device(), dense(shape).size() * size_of(type)).data(), type, shape,
            device()};
  }
  void release() { memory_.clear(); }

  static std::size_t limit(const input_view& input, int64_t more) {
    return input.size() * size_of(input.dtype()) / 50 + (16 << 20) + more;
  }

 private:
  std::deque<buffer> memory_;
};

INSTANTIATE_TEST_SUITE_P(, GroupWorkspace, testing::Values(device_id::cuda()), device_suffix);

TEST_P(GroupWorkspace, OfReductions) {
  for (const auto& [labels, width, groups] : problems) {
    const input_view by = allocate(dtype::int64, {labels});
    const input_view offsets = allocate(dtype::int32, {groups + 1});
    const std::pair<reduce_options, int64_t> divisions[] = {
        {{.by = by}, 24 * labels},
        {{.groups = groups_view{by, offsets}}, 24 * labels},
        {{.begins = offsets.slice(0, 0, groups), .ends = offsets.slice(0, 1, groups + 1)}, 8 * groups}};
    const output_view result = allocate(dtype::float64, {groups, width});
    for (const dtype type : {dtype::uint8, dtype::float32, dtype::float64}) {
      const input_view values = allocate(type, {labels, width});
      for (const auto& [division, more] : divisions) {
        for (const reduction op : {reduction::sum, reduction::mean, reduction::var}) {
          for (const bool exact : {false, true}) {
            call_plan plan{};
            reduce_options options = division;
            options.exact = exact;
            options.dry_run = &plan;
            if (op == reduction::mean) options.weights = values;
            reduce(op, std::array{values}, std::array{result}, options);
            EXPECT_LE(plan.workspace_bytes, limit(values, more))
                << (exact ? "exact " : "") << name(op) << " of " << labels << " by " << width << ' '
                << name(type) << " in " << groups << (options.begins ? " windows: " : " groups: ")
                << plan.text;
          }
        }
      }
    }
    release();
  }
}

TEST_P(GroupWorkspace, OfSortsAndCounts) {
  for (const problem& each : problems) {
    const input_view by = allocate(dtype::int32, {each.labels});
    const input_view weights = allocate(dtype::float64, {each.labels});
    const output_view offsets = allocate(dtype::int64, {each.groups + 1});
    const output_view counts = allocate(dtype::int64, {each.groups});
    const output_view sums = allocate(dtype::float64, {each.groups});
    call_plan plan{};
    const auto expect_within_limit = [&] {
      EXPECT_LE(plan.workspace_bytes, limit(by, 24 * each.labels))
          << each.labels << " labels in " << each.groups << " groups: " << plan.text;
    };
    group(by, allocate(dtype::int64, {each.labels}), offsets, {.counts = counts, .dry_run = &plan});
    expect_within_limit();
    bincount(by, counts, {.dry_run = &plan});
    expect_within_limit();
    histogram(by, offsets, counts, {.dry_run = &plan});
    expect_within_limit();
    for (const bool exact : {false, true}) {
      histogram(by, offsets, sums, {.weights = weights, .exact = exact, .dry_run = &plan});
      expect_within_limit();
    }
    release();
  }
}

}  // namespace
}  // namespace warpfold::test
