// Scans of flat arrays, and along the axes of strided ones.
#include <algorithm>
#include <numeric>

#include "support/random_values.hpp"
#include "support/scan_fixture.hpp"

namespace warpfold::test {
namespace {

WARPFOLD_SCAN_SUITE(ScanFlat);
WARPFOLD_SCAN_SUITE(ScanAxes);

TEST_P(ScanFlat, EverySignatureInEveryMode) {
  for (const signature types : with_scans(all_signatures())) {
    for (const scan_mode mode : all_modes())
      check_scan(types, mode, {.input = dense({1 + random().below(700)})});
    check_scan(types, random_mode(), {.input = dense({20'001})});
  }
}

TEST_P(ScanFlat, EveryOperationAndTypeOverManyTiles) {
  for (const signature types : with_scans(default_signatures()))
    check_scan(types, random_mode(), {.input = dense({100'000 + random().below(9999)})});
}

TEST_P(ScanFlat, EveryModeOverManyTiles) {
  for (const scan_mode mode : all_modes()) {
    for (const int64_t size : {1 << 16, 600'001}) check_scan(float32_sum, mode, {.input = dense({size})});
  }
}

TEST_P(ScanFlat, EverySizeUpTo300) {
  for (int64_t size = 0; size <= 300; ++size) sweep_scans({.input = dense({size})});
}

TEST_P(ScanFlat, SizesAroundPowersOfTwo) {
  for (int power = 9; power <= 23; ++power) {
    for (const int64_t step : {-1, 0, 1})
      sweep_scans({.input = dense({(int64_t{1} << power) + step})}, power <= 16 ? 4 : power <= 19 ? 1 : 0);
  }
}

// Enough tiles that the totals of their groups have groups of their own.
TEST_P(ScanFlat, EightyMillionValues) {
  if (device().kind == device_kind::cpu) GTEST_SKIP() << "only the GPU's tree of tiles gains a level here";
  check_scan(float32_sum, {}, {.input = dense({(1 << 26) + (1 << 24) + 77})});
}

// Long enough for stores that go past the caches, which must be aligned.
TEST_P(ScanFlat, SixtyFourMebibytesIntoAMisalignedOutput) {
  if (device().kind != device_kind::cpu) GTEST_SKIP() << "only the CPU changes its stores here";
  const signature doubles = {reduction::sum, dtype::float64, dtype::float64};
  check_scan(doubles, {.exclusive = true}, {.input = dense({(1 << 23) + 2}), .output_shift = 1});
  check_scan(doubles, {}, cut_by_offsets({3, 1 << 23, 0, 4001}));
}

TEST_P(ScanFlat, EveryMisalignment) {
  constexpr int widest_vector_bytes = 64;
  for (const dtype type : {dtype::int8, dtype::bfloat16, dtype::float32, dtype::float64}) {
    const signature types = {reduction::sum, type, type};
    for (int64_t shift = 1; shift < widest_vector_bytes / size_of(type); ++shift) {
      const layout aligned = dense({random().pick({5, 300, 17'001, 34'000})});
      check_scan(types, random_mode(), {.input = aligned.shifted(shift)});
      check_scan(types, random_mode(), {.input = aligned, .output_shift = shift});
      check_scan(types, random_mode(), {.input = aligned.shifted(shift), .output_shift = shift});
    }
  }
}

TEST_P(ScanFlat, SteppedReversedAndBroadcast) {
  const layout whole = dense({70'001});
  for (const layout& input : {whole.stepped(0, 3), whole.flipped(0), whole.broadcast(0)}) {
    for (const bool scrambles : {false, true})
      sweep_scans({.input = input, .scrambles_output = scrambles}, 3);
  }
}

TEST_P(ScanAxes, EveryAxisOfEveryPermutationSlicedReversedAndBroadcast) {
  for (const extents& shape :
       {extents{19, 70}, {5, 34, 9}, {8, 16, 32}, {3, 7, 4, 10}, {2, 1, 33, 1}, {3, 0, 5}}) {
    std::vector<int> order(shape.size());
    std::iota(order.begin(), order.end(), 0);
    do {
      const layout whole = dense(shape).stored_as(order);
      for (int axis = 0; axis < shape.size(); ++axis) {
        const int other = random().below(shape.size());
        sweep_scans({.input = whole, .axis = axis});
        for (const layout& input :
             {whole.stepped(other, 2).shifted(1), whole.flipped(other), whole.broadcast(other)})
          sweep_scans({.input = input, .axis = axis - shape.size(), .scrambles_output = true});
      }
    } while (std::ranges::next_permutation(order).found);
  }
}

TEST_P(ScanAxes, EverySignatureAlongRowsAndColumns) {
  for (const signature types : with_scans(all_signatures())) {
    for (const int axis : {0, 1}) check_scan(types, random_mode(), {.input = dense({70, 45}), .axis = axis});
  }
}

// Where the rows are whole aligned words, a GPU takes a word of columns as one value.
TEST_P(ScanAxes, ExtremesOfNarrowTypesDownColumnsOfWholeWords) {
  for (const signature types : with_scans(all_signatures())) {
    if (size_of(types.input) > 2 || (types.op != reduction::min && types.op != reduction::max)) continue;
    for (const scan_mode mode : all_modes()) {
      for (const layout& input : {dense({5, 8}), padded(70, 44, 4), dense({9001, 12})}) {
        scan_call work = random_scan(types, mode, {.input = input}, random());
        if (is_float(types.input)) sprinkle_special_values(work.input, 0.02, random());
        expect(runs_right(work, on_device()));
      }
    }
  }
}

TEST_P(ScanAxes, EveryModeWithNoneOneOrManyValues) {
  for (const scan_mode mode : all_modes()) {
    for (const int64_t length : {0, 1, 1500}) {
      for (const int axis : {0, 1, 2}) {
        extents shape = {3, 5, 4};
        shape[axis] = length;
        check_scan(float32_sum, mode, {.input = dense(shape), .axis = axis});
      }
    }
  }
}

// The rows fill more than one tile, whatever their length.
TEST_P(ScanAxes, EveryRowLengthUpTo300) {
  for (int64_t length = 0; length <= 300; ++length) {
    sweep_scans({.input = dense({18'000 / (length + 1), length}), .axis = 1}, 0);
    sweep_scans({.input = padded(37, length, length % 4), .axis = 1});
  }
}

TEST_P(ScanAxes, RowLengthsAroundPowersOfTwo) {
  for (int64_t length = 512; length <= 1 << 16; length *= 2) {
    for (const int64_t step : {-1, 0, 1})
      sweep_scans({.input = dense({2 + 40'000 / length, length + step}), .axis = 1});
  }
}

TEST_P(ScanAxes, LongRows) {
  for (const layout& input : {dense({2, 600'001}), padded(8, 100'000, 3), dense({40, 50'257})})
    sweep_scans({.input = input, .axis = 1});
}

TEST_P(ScanAxes, EveryWidthUpTo130) {
  for (int64_t width = 2; width <= 130; ++width)
    sweep_scans({.input = dense({18'000 / width + random().below(50), width})});
}

TEST_P(ScanAxes, HeightsAroundPowersOfTwo) {
  for (int64_t height = 2; height <= 1 << 14; height *= 2) {
    for (const int64_t step : {-1, 0, 1}) {
      sweep_scans({.input = dense({height + step, 4})});
      sweep_scans({.input = dense({height + step, 33 + 2000 / height})}, height <= 1024 ? 1 : 0);
    }
  }
}

TEST_P(ScanAxes, TallNarrowAndWideColumns) {
  for (const extents& shape :
       {extents{600'001, 2}, {100'003, 3}, {70'000, 16}, {2100, 300}, {300, 2048}, {3, 100'001}})
    sweep_scans({.input = dense(shape)});
  sweep_scans({.input = dense({5, 9001, 12}), .axis = 1}, 2);
}

// A block then takes tile after tile, and has two on their way at a time.
TEST_P(ScanAxes, MoreTilesThanTheGpuHolds) {
  if (device().kind == device_kind::cpu) GTEST_SKIP() << "the CPU's tiles do not depend on their number";
  constexpr int64_t size = 5'000'000;
  for (const signature types : {float32_sum,
                                {reduction::sum, dtype::bfloat16, dtype::bfloat16},
                                {reduction::sum, dtype::float64, dtype::float64},
                                {reduction::sum, dtype::int32, dtype::int64}}) {
    check_scan(types, {.exclusive = true}, {.input = dense({size + 77})});
    check_scan(types, {}, {.input = dense({5, size / 5}), .axis = 1});
    check_scan(types, random_mode(), {.input = dense({size / 8193 / 10, 81'930}).shifted(1), .axis = 1});
    for (const int64_t width : {3, 33, 129})
      check_scan(types, random_mode(), {.input = dense({size / width, width})});
  }
}

// Boxes of several rows, each with a piece of every one.
TEST_P(ScanAxes, ManyRowsJustPastATile) {
  for (const int64_t length : {4097, 8193, 10'241, 16'385})
    sweep_scans({.input = dense({27, length}), .axis = 1}, 2);
}

TEST_P(ScanAxes, TheMostDimensions) {
  extents shape;
  for (int axis = 0; axis < max_rank; ++axis) shape.push_back(axis % 3 == 1 ? 2 : 1);
  for (const int axis : {0, 1, 16, max_rank - 1})
    sweep_scans({.input = scrambled(shape, random()), .axis = axis, .scrambles_output = true});
}

}  // namespace
}  // namespace warpfold::test
