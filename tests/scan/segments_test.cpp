// Scans that restart: at offsets, and where keys change.
#include <numeric>

#include "support/scan_fixture.hpp"

namespace warpfold::test {
namespace {

class ScanSegments : public scan_test {
 protected:
  // With offsets of either width, and with keys of any type.
  void sweep_cuts(const std::vector<int64_t>& lengths, const extents& features = {}, int draws = 1,
                  call_site site = call_site::here()) {
    sweep_scans(cut_by_offsets(lengths, features, random().pick({dtype::int32, dtype::int64})), draws, site);
    sweep_scans(cut_by_keys(lengths, features, random().pick(all_dtypes)), draws, site);
  }
};

INSTANTIATE_TEST_SUITE_P(, ScanSegments, testing::Values(device_id::cpu(), device_id::cuda()), device_suffix);

TEST_P(ScanSegments, EverySignature) {
  for (const signature types : with_scans(all_signatures())) {
    check_scan(types, random_mode(), cut_by_offsets(mixed_lengths()));
    check_scan(types, random_mode(), cut_by_keys(mixed_lengths()));
    check_scan(types, random_mode(), cut_by_offsets({5, 0, 1, 300, 33}, {3}, dtype::int32));
  }
}

TEST_P(ScanSegments, EveryMode) {
  for (const scan_mode mode : all_modes()) {
    for (const extents& features : {extents{}, {3}}) {
      check_scan(float32_sum, mode, cut_by_offsets({0, 3, 40'001, 0, 1, 9000, 0}, features));
      check_scan(float32_sum, mode, cut_by_keys({3, 40'001, 1, 9000}, features));
    }
  }
}

TEST_P(ScanSegments, EveryKeyType) {
  for (const dtype type : all_dtypes) sweep_scans(cut_by_keys(power_law_lengths(20'000, random()), {}, type));
}

TEST_P(ScanSegments, EveryLengthUpTo300) {
  std::vector<int64_t> lengths(301);
  std::iota(lengths.begin(), lengths.end(), 0);
  sweep_cuts(lengths, {}, 6);
  sweep_cuts(lengths, {2});
}

TEST_P(ScanSegments, LengthsAroundPowersOfTwo) {
  for (int64_t length = 2; length <= 1 << 16; length *= 2) {
    sweep_cuts({length - 1, length, length + 1});
    sweep_cuts({length, length + 1, 0, 3, length - 1}, {}, 0);
    sweep_cuts({1, length + 1, length}, {2}, 0);
  }
}

TEST_P(ScanSegments, EqualLengths) {
  for (const int64_t length : {1, 4, 32, 256, 1000, 4096}) {
    sweep_cuts(std::vector(70'000 / length, length));
    sweep_cuts(std::vector(9000 / length, length), {5});
  }
}

TEST_P(ScanSegments, PowerLawLengths) {
  for (const int64_t total : {100, 10'000, 400'000}) {
    sweep_cuts(power_law_lengths(total, random()));
    sweep_cuts(power_law_lengths(total / 8, random()), {5});
  }
}

TEST_P(ScanSegments, OneGiantAmongShortOnes) {
  for (const int place : {0, 123, 199}) {
    std::vector<int64_t> lengths(200, 256);
    lengths[place] = 600'003;
    sweep_cuts(lengths, {}, place == 123 ? 1 : 0);
  }
  sweep_cuts({300'001});
  sweep_cuts({3, 40'001, 7}, {9});
}

TEST_P(ScanSegments, MostlyEmpty) {
  for (const double share : {0.1, 0.001}) {
    const std::vector<int64_t> lengths = mostly_empty_lengths(100'000, share, random());
    sweep_scans(cut_by_offsets(lengths), 3);
    sweep_scans(cut_by_offsets(lengths, {3}, dtype::int32));
  }
}

TEST_P(ScanSegments, NoValuesOrNoSegments) {
  sweep_cuts({});
  sweep_cuts({0, 0, 0});
  sweep_cuts({0, 0}, {5});
  sweep_cuts({2, 3}, {0});
}

TEST_P(ScanSegments, EveryFeatureCountUpTo130) {
  for (int64_t features = 2; features <= 130; ++features)
    sweep_cuts({3, 0, 1, random().below(40), 17, random().below(150), 0}, {features});
  sweep_cuts(mixed_lengths(), {300}, 0);
}

TEST_P(ScanSegments, StridedValuesCutsAndOutputs) {
  for (const extents& features : {extents{}, {6}, {2, 3}}) {
    for (int repeat = 0; repeat < 12; ++repeat) {
      scan_geometry shape =
          cut_by_offsets(mixed_lengths(), features, random().pick({dtype::int32, dtype::int64}));
      shape.input = repeat < 2 ? shape.input.broadcast(0) : scrambled(shape.input.shape, random());
      shape.by_keys = repeat % 2 == 0;
      shape.cut_stride = random().pick({1, 3, -1});
      shape.scrambles_output = true;
      sweep_scans(shape);
    }
  }
}

}  // namespace
}  // namespace warpfold::test
