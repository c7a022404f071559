// device::group and device::reduce_groups. The operator hashes the tree, so any wrong order, index or count
// shows.
#include <string>
#include <warpfold/device/group.cuh>

#include "support.cuh"

namespace kernel_test {
namespace {

namespace wf = warpfold;

using element = blob<3, 1>;
constexpr indexed_fingerprint op;

// Low labels are much the commonest, and a few labels lie outside the groups at either end.
std::vector<std::int32_t> skewed_labels(std::int64_t count, std::int32_t groups) {
  std::mt19937 random(groups);
  std::vector<std::int32_t> labels(count);
  for (std::int32_t& label : labels)
    label = static_cast<std::int32_t>(random() % (groups + 4) >> random() % 8) - 2;
  return labels;
}

// The positions in each group, and last those that are in none.
std::vector<std::vector<std::int64_t>> members_of(const std::vector<std::int32_t>& labels,
                                                  std::int32_t groups) {
  std::vector<std::vector<std::int64_t>> members(groups + 1);
  for (std::int64_t i = 0; i < std::ssize(labels); ++i)
    members[labels[i] >= 0 && labels[i] < groups ? labels[i] : groups].push_back(i);
  return members;
}

std::vector<word> expected_results(const std::vector<element>& values, std::int64_t columns,
                                   const std::vector<std::vector<std::int64_t>>& members) {
  std::vector<word> results;
  for (std::size_t group = 0; group + 1 < members.size(); ++group) {
    for (std::int64_t column = 0; column < columns; ++column) {
      std::vector<word> leaves;
      for (const std::int64_t row : members[group])
        leaves.push_back(op.lift(hash_bytes{}(values[row * columns + column]), row));
      results.push_back(op.finish(tree(op, leaves), std::ssize(leaves)));
    }
  }
  return results;
}

template <class Index>
void check_groups(std::int64_t rows, std::int32_t groups) {
  SCOPED_TRACE(testing::Message() << rows << " rows in " << groups << " groups");
  const std::vector<std::int32_t> labels = skewed_labels(rows, groups);
  const auto members = members_of(labels, groups);
  std::vector<Index> expected_order;
  std::vector<Index> expected_offsets;
  for (const auto& positions : members) {
    expected_offsets.push_back(static_cast<Index>(expected_order.size()));
    expected_order.insert(expected_order.end(), positions.begin(), positions.end());
  }

  const device_array<std::int32_t> device_labels(labels);
  const device_array<Index> order(rows);
  const device_array<Index> offsets(groups + 1);
  wf::device::group(device_labels.data(), rows, groups, order.data(), offsets.data());
  ASSERT_TRUE(order.to_host() == expected_order);
  ASSERT_TRUE(offsets.to_host() == expected_offsets);

  for (const std::int64_t columns : {1, 2, 5}) {
    const auto values = random_bytes<element>(rows * columns);
    const device_array<element> in(values);
    const device_array<word> out(groups * columns);
    wf::device::reduce_groups(in.data(), rows, columns, order.data(), offsets.data(), groups, out.data(), op,
                              nullptr, hash_bytes{});
    ASSERT_TRUE(out.to_host() == expected_results(values, columns, members)) << columns << " columns";
  }
}

using DeviceGroups = OnGpu;

TEST_F(DeviceGroups, FollowTheTreeOverEachGroupsOwnRows) {
  for (const std::int64_t rows : {0, 1, 9, 4097, 300'001}) {
    for (const std::int32_t groups : {0, 1, 12, 65'535, 65'536}) {
      check_groups<std::int32_t>(rows, groups);
      check_groups<std::int64_t>(rows, groups);
    }
  }
}

TEST(DeviceGroupArguments, AreRefusedByName) {
  const auto message = [](const std::int32_t* labels, std::int64_t count, std::int64_t groups,
                          std::int32_t* order, std::int32_t* offsets) -> std::string {
    try {
      wf::device::group(labels, count, groups, order, offsets);
    } catch (const wf::error& failure) {
      return failure.what();
    }
    return "no error";
  };
  std::int32_t memory[12] = {};
  EXPECT_EQ(message(nullptr, 4, 2, memory + 4, memory + 8).rfind("labels is a null pointer", 0), 0U);
  EXPECT_EQ(message(memory, 4, 2, memory + 3, memory + 8).rfind("order overlaps labels", 0), 0U);
  EXPECT_EQ(message(memory, 4, 2, memory + 4, memory + 7).rfind("order overlaps offsets", 0), 0U);
  EXPECT_EQ(message(memory, 4, -1, memory + 4, memory + 8).rfind("group_count is -1", 0), 0U);
}

}  // namespace
}  // namespace kernel_test
