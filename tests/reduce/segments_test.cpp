// Reductions over ragged segments.
#include "support/fixture.hpp"

namespace warpfold::test {
namespace {

WARPFOLD_SUITE(Segments);

geometry with_int32_offsets(geometry shape) {
  shape.offset_type = dtype::int32;
  return shape;
}

TEST_P(Segments, EverySignature) {
  for (const signature types : all_signatures()) {
    check(types, segmented(mixed_lengths()));
    check(types, with_int32_offsets(segmented(mixed_lengths(), {3})));
  }
}

TEST_P(Segments, EveryOperationAndTypeWithValuesLeftOut) {
  for (const signature types : default_signatures()) {
    check(types, with_values_left_out(with_int32_offsets(segmented(mixed_lengths())), random()));
    check(types, with_values_left_out(segmented(mixed_lengths(), {4}), random()));
  }
}

TEST_P(Segments, EveryLengthUpTo300) {
  std::vector<int64_t> lengths;
  for (int64_t length = 0; length <= 300; ++length) lengths.push_back(length);
  for (const signature types : default_signatures()) check(types, segmented(lengths));
}

TEST_P(Segments, LengthsAroundPowersOfTwo) {
  for (int64_t length = 2; length <= 1 << 17; length *= 2) {
    const int draws = length <= 1 << 14 ? 4 : 1;
    sweep(segmented({length - 1, length, length + 1}), draws);
    sweep(with_int32_offsets(segmented({length, length + 1, 0, 3, length - 1})), draws);
    sweep(segmented({1, length + 1, length - 1, length}, {2}));
  }
}

TEST_P(Segments, EqualLengths) {
  for (const int64_t length : {1, 4, 32, 256, 1000, 4096})
    sweep(segmented(std::vector(300'000 / length, length)), 2);
}

TEST_P(Segments, PowerLawLengths) {
  for (const int64_t total : {100, 10'000, 1'000'000}) {
    sweep(segmented(power_law_lengths(total, random())), 2);
    sweep(with_int32_offsets(segmented(power_law_lengths(total / 8, random()), {5})), 2);
  }
}

TEST_P(Segments, OneGiantAmongShortOnes) {
  for (const int place : {0, 123, 399}) {
    std::vector<int64_t> lengths(400, 256);
    lengths[place] = 1'100'003;
    sweep(segmented(lengths), 2);
  }
  sweep(segmented({1'000'001}), 2);
  sweep(segmented({3, 100'001, 7}, {9}), 2);
}

TEST_P(Segments, MostlyEmpty) {
  for (const double share : {0.1, 0.001}) {
    const std::vector<int64_t> lengths = mostly_empty_lengths(100'000, share, random());
    sweep(segmented(lengths), 3);
    sweep(with_int32_offsets(segmented(lengths, {3})));
  }
}

TEST_P(Segments, NoValuesOrNoSegments) {
  for (const signature types : default_signatures()) {
    check(types, segmented({}));
    check(types, segmented({0, 0, 0}));
    check(types, segmented({0, 0}, {5}));
    check(types, segmented({2, 3}, {0}));
  }
}

TEST_P(Segments, EveryFeatureCount) {
  for (int64_t features = 2; features <= 300; ++features) {
    const geometry shape = segmented({3, 0, 1, random().below(40), 17, random().below(300), 0}, {features});
    sweep(features % 2 == 0 ? shape : with_int32_offsets(shape));
  }
  for (const int64_t features : {32, 129, 300}) sweep(segmented(mixed_lengths(), {features}));
}

TEST_P(Segments, AFewFeaturesOverManyTiles) {
  for (const int64_t features : {2, 3, 7, 8, 16, 17, 33, 64}) {
    std::vector<int64_t> lengths = power_law_lengths(4000, random());
    lengths.insert(lengths.begin() + 9, {9001, 0, 256, 767});
    sweep(segmented(lengths, {features}), 3);
  }
}

TEST_P(Segments, StridedValuesOffsetsAndOutputs) {
  for (const extents& features : {extents{}, {6}, {3, 4}}) {
    for (int repeat = 0; repeat < 20; ++repeat) {
      geometry shape = with_scrambled_operands(segmented(mixed_lengths(), features), random());
      shape.input = repeat == 0 ? shape.input.broadcast(0) : scrambled(shape.input.shape, random());
      shape.offset_type = random().pick({dtype::int32, dtype::int64});
      shape.offset_stride = random().pick({1, 3, -1});
      sweep(shape);
    }
  }
}

}  // namespace
}  // namespace warpfold::test
