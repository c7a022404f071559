// Offsets that do not rise from 0 to the length.
#include <algorithm>
#include <numeric>

#include "support/exact_calls.hpp"
#include "support/fixture.hpp"
#include "support/random_scan.hpp"
#include "support/refusal.hpp"

namespace warpfold::test {
namespace {

WARPFOLD_SUITE(CheckOffsets);
WARPFOLD_SUITE_ON(UncheckedOffsets, device_id::cuda());
WARPFOLD_SUITE_ON(UncheckedScanOffsets, device_id::cuda());

TEST_P(CheckOffsets, NamesTheFirstBadOne) {
  constexpr int64_t length = 100'000;
  std::vector<number> rising(length + 1);
  std::iota(rising.begin(), rising.end(), 0);
  device_array memory(device());
  for (const dtype type : {dtype::int32, dtype::int64}) {
    const array good = array_of(type, rising, dense({length + 1}).stepped(0, 2));
    EXPECT_NO_THROW(check_offsets(memory.upload(good), length));
    for (const auto& [index, value] : {std::pair<int64_t, int64_t>{0, 1},
                                       {1, -1},
                                       {70'000, 69'998},
                                       {512, length + 1},
                                       {length, length - 1}}) {
      array bad = good;
      bad.set(2 * index, value);
      if (index < 90'000) bad.set(2 * 90'000, 0);
      const std::string fault = "offsets[" + std::to_string(index) + "] is " + std::to_string(value) + ";";
      EXPECT_TRUE(throws([&] { check_offsets(memory.upload(bad), length); }, WF_INVALID_ARGUMENT, {fault}));
    }
  }
}

TEST_P(CheckOffsets, NoSegmentsNeedNoValues) {
  device_array memory(device());
  const input_view offsets = memory.upload(array_of(dtype::int32, {0}));
  EXPECT_NO_THROW(check_offsets(offsets, 0));
  EXPECT_TRUE(throws([&] { check_offsets(offsets, 5); }, WF_INVALID_ARGUMENT, {"offsets[0]", "end at 5"}));
}

std::vector<std::vector<number>> bad_offsets(int64_t length, dtype type, random_source& random) {
  const number end = length;
  std::vector<std::vector<number>> all = {
      {0, end / 2, end / 4, end},
      {end, 0},
      {-5, 7, end + 5},
      {3, 9},
      {lowest_of(type), highest_of(type), lowest_of(type), highest_of(type)}};
  // Segments that each span the array add up to far more work than it holds.
  std::vector<number> zigzag(301);
  for (std::size_t i = 1; i < zigzag.size(); i += 2) zigzag[i] = end;
  std::vector<number> noise(3001);
  std::ranges::generate(noise, [&] { return random.below(length + 200) - 100; });
  all.insert(all.end(), {zigzag, noise});
  return all;
}

// A fault or a stray write throws. A new stage lets a sanitizer see a stray read too.
TEST_P(UncheckedOffsets, StayInBoundsAndLeaveTheNextCallRight) {
  for (const geometry& shape : {segmented({20, 80}), segmented({1, 150'000}), segmented({9000, 50}, {3}),
                                segmented({9, 500}, {130})}) {
    for (const dtype type : {dtype::int32, dtype::int64}) {
      for (const std::vector<number>& offsets : bad_offsets(shape.input.shape[0], type, random())) {
        const geometry chosen = random().chance(0.3) ? with_values_left_out(shape, random()) : shape;
        call work = random_call(random_signature(chosen, random()), chosen, random());
        work.offsets = array_of(type, offsets);
        ASSERT_NO_THROW(stage(device()).run(work)) << to_string(work);
        check(float32_sum, shape);
      }
    }
  }
}

TEST_P(UncheckedOffsets, DoSoWhenExactToo) {
  for (const geometry& shape : {segmented({20, 80}), segmented({1, 70'000}), segmented({9000, 50}, {3})}) {
    const call good = random_exact_call(float32_sum, {.input = shape.input}, false, random());
    for (const std::vector<number>& offsets : bad_offsets(shape.input.shape[0], dtype::int64, random())) {
      call work = random_exact_call(float32_sum, shape, false, random());
      work.offsets = array_of(dtype::int64, offsets);
      ASSERT_NO_THROW(stage(device()).run(work)) << to_string(work);
      check(good);
    }
  }
}

TEST_P(UncheckedOffsets, DoSoForManyExactSums) {
  const call good =
      random_exact_call(float32_sum, segmented(std::vector<int64_t>(17'000, 5)), true, random());
  for (const int64_t spread : {100, 200'000}) {
    call work = good;
    for (int64_t i = 0; i < work.offsets->where().size(); ++i)
      work.offsets->set(i, 5 * i + random().below(spread) - spread / 2);
    ASSERT_NO_THROW(stage(device()).run(work));
    check(good);
  }
}

TEST_P(UncheckedScanOffsets, StayInBoundsAndLeaveTheNextCallRight) {
  for (const scan_geometry& shape : {cut_by_offsets({20, 80}), cut_by_offsets({1, 70'000}),
                                     cut_by_offsets({9000, 50}, {3}), cut_by_offsets({9, 200}, {130})}) {
    const scan_call good = random_scan(float32_sum, {}, shape, random());
    for (const dtype type : {dtype::int32, dtype::int64}) {
      std::vector<std::vector<number>> all = bad_offsets(shape.input.shape[0], type, random());
      all.push_back({0});
      for (const std::vector<number>& offsets : all) {
        const signature types = random_scan_signature(random());
        scan_call work = random_scan(types, random().pick(all_modes()), shape, random());
        work.offsets = array_of(type, offsets);
        ASSERT_NO_THROW(stage(device()).run(work)) << to_string(work);
        expect(runs_right(good, on_device()));
      }
    }
  }
}

}  // namespace
}  // namespace warpfold::test
