// Scans and compactions long enough for many tiles and tasks, on each instruction set.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "builtin/scans.hpp"
#include "cpu/tuning.hpp"
#include "direct_call.hpp"
#include "warpfold/ops/tree.hpp"

namespace warpfold::detail::cpu {
namespace {

using std::int64_t;

// Each result by itself, as the tree over its prefix. A run of equal keys is a segment.
template <class Op, class T>
std::vector<T> by_definition(const std::vector<T>& values, const std::vector<int>& keys, bool exclusive) {
  const Op op;
  const std::size_t width = values.size() / keys.size();
  std::vector<T> results(values.size());
  for (std::size_t column = 0; column < width; ++column) {
    tree_stack<Op> stack;
    for (std::size_t i = 0; i < keys.size(); ++i) {
      if (i > 0 && keys[i] != keys[i - 1]) stack.clear();
      const T before = stack.total(op);
      stack.push(op, values[i * width + column]);
      results[i * width + column] = exclusive ? before : stack.total(op);
    }
  }
  return results;
}

// Segments of every scale, empty ones too, around one that holds half the values.
std::vector<int64_t> mixed_offsets(int64_t length) {
  std::minstd_rand random(2);
  std::vector<int64_t> offsets = {0};
  bool has_giant = false;
  for (int64_t end = 0; end < length; offsets.push_back(std::min(end, length))) {
    const bool oversized = end > length / 5 && !std::exchange(has_giant, true);
    end += oversized ? length / 2
                     : static_cast<int64_t>(random() % (1 + (length >> (4 + random() % 16))) + random() % 2);
  }
  return offsets;
}

enum class boundary : std::uint8_t { none, offsets, keys };

template <class Op, class T = state_of<Op>>
void check_scans(scan_op op, int64_t length, int64_t width) {
  const std::vector<float> floats = random_floats(length * width);
  std::vector<T> values(floats.size());
  for (std::size_t i = 0; i < values.size(); ++i)  // The drift keeps a maximum moving.
    values[i] = static_cast<T>(floats[i] + static_cast<float>(i) / 65536);
  const std::vector<int64_t> offsets = mixed_offsets(length);

  for (const boundary by : {boundary::none, boundary::offsets, boundary::keys}) {
    std::vector<int> keys(length);
    for (std::size_t i = 1; by != boundary::none && i < offsets.size(); ++i)
      std::fill(keys.begin() + offsets[i - 1], keys.begin() + offsets[i], static_cast<int>(i));
    for (const bool exclusive : {false, true}) {
      scan_options options{.axis = 0, .exclusive = exclusive};
      if (by == boundary::offsets) options.offsets = input_view(offsets);
      if (by == boundary::keys) options.keys = input_view(keys);
      const std::vector<T> expected = by_definition<Op>(values, keys, exclusive);
      for (const char* cap : {"portable", "avx2", "avx512"}) {
        for (const int threads : {1, 5}) {
          set_thread_count(threads);
          std::vector<T> results = values;
          const view<T> output(results.data(), {length, width});
          const view<const T> input(exclusive ? results.data() : values.data(), {length, width});
          cpu::scan(plan_scan(op, input, output, options), best_target(cap));
          EXPECT_EQ(std::memcmp(results.data(), expected.data(), results.size() * sizeof(T)), 0)
              << name(op) << " of (" << length << ", " << width << "), boundary " << static_cast<int>(by)
              << (exclusive ? ", exclusive in place, " : ", ") << cap << ", " << threads << " threads";
        }
      }
    }
  }
  set_thread_count(0);
}

TEST(Scans, ChunksAndTilesLeaveTheTreeAsItIs) {
  for (const int64_t width : {1, 2, 17, 1030, 50000}) {
    const int64_t length = 400001 / width;
    check_scans<ops::sum<float>>(scan_op::sum, length, width);
    check_scans<ops::sum<double>>(scan_op::sum, length / 2, width);
  }
}

TEST(Scans, CarriesCrossChunksAndTiles) {
  for (const int64_t width : {1, 2, 17}) {
    check_scans<ops::max<float>>(scan_op::max, 300001 / width, width);
    check_scans<ops::sum<std::int32_t>>(scan_op::sum, 300001 / width, width);
  }
}

TEST(Scans, AnOutputThatGoesPastTheCachesHasTheCanonicalNan) {
  std::vector<float> values(tuning::streamed_bytes / sizeof(float));
  values[5] = infinity<float>;
  values[6] = -infinity<float>;
  std::vector<float> results(values.size());
  cpu::scan(plan_scan(scan_op::sum, values, results, {}));
  for (const float result : {results[6], results.back()})
    EXPECT_EQ(bit_cast<std::uint32_t>(result), bit_cast<std::uint32_t>(quiet_nan<float>));
}

// The kernels look for NaNs only where a segment's last result is not finite, or is a product of zero. Here a
// NaN in the middle is followed by an infinity or a zero.
TEST(Scans, ANanThatLaterResultsLoseIsCanonical) {
  constexpr float huge = 3e38F;
  const std::pair<scan_op, std::vector<float>> cases[] = {
      {scan_op::sum, {huge, huge, 0, 0, -huge, 0, -huge, huge}},
      {scan_op::prod, {0, 1, 1, 1, 1e30F, 1, 1e30F, 1e-30F}}};
  for (const auto& [op, start] : cases) {
    for (const int64_t length : {8, 21, 64, 5000}) {
      for (const int64_t width : {1, 5, 64}) {
        std::vector<float> values(length * width, 1);
        for (int64_t i = 0; i < 8; ++i) values[i * width + width - 1] = start[i];
        for (const char* cap : {"portable", "avx2", "avx512"}) {
          std::vector<float> results(values.size());
          cpu::scan(plan_scan(op, view<const float>(values.data(), {length, width}),
                              view<float>(results.data(), {length, width}), {.axis = 0}),
                    best_target(cap));
          EXPECT_EQ(bit_cast<std::uint32_t>(results[7 * width - 1]),
                    bit_cast<std::uint32_t>(quiet_nan<float>))
              << name(op) << " of (" << length << ", " << width << "), " << cap;
          EXPECT_FALSE(is_nan(results.back()));
        }
      }
    }
  }
}

TEST(Scans, ANanInAnyOneShortRowIsCanonical) {
  constexpr int64_t rows = 40;
  for (int64_t length = 2; length <= 70; ++length) {
    std::vector<float> values(rows * length, 1);
    const int64_t last = (length % rows + 1) * length - 1;
    values[last] = -quiet_nan<float>;
    for (const char* cap : {"portable", "avx2", "avx512"}) {
      std::vector<float> results(values.size());
      cpu::scan(plan_scan(scan_op::sum, view<const float>(values.data(), {rows, length}),
                          view<float>(results.data(), {rows, length}), {.axis = 1}),
                best_target(cap));
      EXPECT_EQ(bit_cast<std::uint32_t>(results[last]), bit_cast<std::uint32_t>(quiet_nan<float>))
          << length << ", " << cap;
    }
  }
}

TEST(Compaction, GroupsOfPlacesWithAndWithoutGaps) {
  constexpr int64_t rows = 3;
  constexpr int64_t length = 20011;
  std::minstd_rand random(3);
  std::vector<std::uint8_t> values(rows * (length + 1));
  for (std::uint8_t& value : values) value = static_cast<std::uint8_t>(random());
  for (const unsigned dropped_in_1000 : {0, 20, 995}) {
    std::vector<std::uint8_t> mask(rows * length);
    std::vector<std::uint8_t> kept;
    for (int64_t i = 0; i < rows * length; ++i) {
      mask[i] = random() % 1000 < dropped_in_1000 ? 0 : 1 << i % 8;
      if (mask[i] != 0) kept.push_back(values[i + i / length]);
    }
    std::vector<std::uint8_t> output(kept.size());
    int64_t count = 0;
    select(plan_select(view<const std::uint8_t>(values.data(), {rows, length}, {length + 1, 1}),
                       input_view(mask.data(), dtype::boolean, {rows, length}), output,
                       view<int64_t>(&count, {}), {}));
    EXPECT_EQ(count, std::ssize(kept));
    EXPECT_TRUE(output == kept) << dropped_in_1000;
  }
}

TEST(Compaction, TasksKeepTheirOrderAndStopAtTheCapacity) {
  constexpr int64_t length = 400003;
  const std::vector<float> values = random_floats(length);
  std::vector<std::uint8_t> mask(length);
  std::vector<float> kept;
  std::vector<int64_t> offsets = {0};
  for (int64_t i = 0; i < length; ++i) {
    mask[i] = values[i] > 0 ? 1 << i % 8 : 0;
    if (values[i] > 0) kept.push_back(values[i]);
    if (i + 1 == length || (values[i] > 0) != (values[i + 1] > 0)) offsets.push_back(i + 1);
  }
  const input_view bools(mask.data(), dtype::boolean, {length});
  int64_t count = 0;
  const view<int64_t> counted(&count, {});
  // The output's last element lies outside its view.
  const auto check = [&]<class T>(std::vector<T> expected, int64_t capacity, const auto& run) {
    std::vector<T> output(capacity + 1, -1);
    run(view<T>(output.data(), {capacity}));
    expected.resize(capacity, -1);
    expected.push_back(-1);
    EXPECT_TRUE(output == expected) << "capacity " << capacity;
  };
  set_thread_count(5);
  for (const int64_t capacity : {int64_t{0}, length / 4, length}) {
    check(kept, capacity,
          [&](const output_view& output) { select(plan_select(values, bools, output, counted, {})); });
    EXPECT_EQ(count, std::ssize(kept));
    check(offsets, capacity,
          [&](const output_view& output) { run_offsets(plan_run_offsets(bools, output, counted, {})); });
    EXPECT_EQ(count, std::ssize(offsets) - 1);
  }
  set_thread_count(0);
}

}  // namespace
}  // namespace warpfold::detail::cpu
