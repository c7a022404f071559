// Groups, windows and bins on both sides of each size at which a back end changes its method. GroupTour is
// short enough for a sanitizer.
#include "groups/fixture.hpp"
#include "support/exact_calls.hpp"
#include "support/random_bins.hpp"
#include "support/random_groups.hpp"

namespace warpfold::test {
namespace {

// Windows of these sizes, anywhere in dense rows.
geometry windowed(int64_t length, const std::vector<int64_t>& sizes, const extents& features,
                  random_source& random) {
  number_list begins;
  number_list ends;
  for (const int64_t size : sizes) {
    begins.push_back(random.pick({int64_t{0}, length - size, random.below(length - size + 1)}));
    ends.push_back(begins.back() + size);
  }
  return {.input = segmented({length}, features).input,
          .windows = window_bounds{int64s(begins), int64s(ends)}};
}

std::vector<int64_t> sizes_at_tile_edges() {
  return {0, 1, 7, 8, 9, 31, 32, 33, 255, 256, 257, 0, 8191, 8192, 8193, 2};
}

WARPFOLD_SUITE(GroupShapes);

TEST_P(GroupShapes, RowsOfEachWidth) {
  for (const int64_t width : {1, 2, 3, 4, 16, 63, 64, 65, 132}) {
    const geometry shape = labelled(labels_of_sizes(sizes_at_tile_edges(), random()), {width});
    sweep(shape);
    check(float32_sum, with_prepared_groups(shape, random()));
    check(float32_sum, windowed(9000, sizes_at_tile_edges(), {width}, random()));
  }
}

// Runs of empty groups lie before, between and after the others, and some are longer than a batch.
TEST_P(GroupShapes, RowsOfMostlyEmptyGroups) {
  std::vector<int64_t> sizes(400);
  for (const int group : {3, 4, 6, 150, 151, 152, 390}) sizes[group] = random().pick({1, 2, 9});
  sizes[7] = 130;
  for (const int64_t width : {1, 2, 16, 100, 1024, 1025}) {
    const geometry shape = labelled(labels_of_sizes(sizes, random()), {width});
    check(float32_sum, shape);
    check(float32_sum, with_values_left_out(shape, random()));
    check({reduction::sum, dtype::float16, dtype::float16}, shape);
    check(float32_sum, windowed(140, sizes, {width}, random()));
  }
}

// Sums and means of aligned float rows have a kernel of their own. With this many groups, a GPU's threads
// each take several, and the offsets are found in two rounds.
TEST_P(GroupShapes, ManyShortGroupsOfAlignedRows) {
  for (const label_spread spread : {label_spread::even, label_spread::zipf}) {
    geometry shape =
        labelled(random_labels(dtype::int32, dense({30'011}), 280'003, spread, random(), 0.1), {16});
    check(float32_sum, shape);
    check({reduction::max, dtype::float32, dtype::float32}, with_prepared_groups(shape, random()));
    shape.gives_empty = spread == label_spread::zipf;
    check({reduction::mean, dtype::bfloat16, dtype::bfloat16}, shape);
  }
}

TEST_P(GroupShapes, AlignedRowsOfEachFloatType) {
  for (const dtype type : {dtype::float16, dtype::bfloat16, dtype::float32}) {
    for (const reduction op : {reduction::sum, reduction::mean}) {
      geometry shape = labelled(labels_of_sizes(sizes_at_tile_edges(), random()), {24});
      check({op, type, type}, shape);
      shape.gives_empty = true;
      check({op, type, type}, with_prepared_groups(shape, random()));
      check({op, type, type}, segmented(sizes_at_tile_edges(), {40}));
    }
  }
}

TEST_P(GroupShapes, EverySignature) {
  const labelling by = labels_of_sizes({0, 1, 9, 300, 40}, random());
  for (const signature types : all_signatures()) {
    check(types, labelled(by));
    check(types, with_values_left_out(labelled(by, {random().pick({3, 16, 64})}), random()));
  }
}

TEST_P(GroupShapes, EachSpreadOverFewAndManyGroups) {
  for (const int64_t count : {1, 12, 255, 256, 257, 4096, 65'536, 65'537, 1'000'003}) {
    for (const label_spread spread : label_spreads) {
      const labelling by = random_labels(random().pick({dtype::int32, dtype::int64}), dense({70'001}), count,
                                         spread, random(), random().pick({0.0, 0.1}));
      check(float32_sum, labelled(by));
      expect(runs_right(dense_group_call(by, dtype::int32), on_device()));
      expect(runs_right(bin_call{.input = by.labels, .output = dense({count})}, on_device()));
    }
  }
}

// A counter of 16 bits would overflow.
TEST_P(GroupShapes, OneGiantGroup) {
  for (const int64_t count : {2, 5000}) {
    const labelling by = {filled(dtype::uint8, dense({3'000'001}), 1), count};
    check(float32_sum, labelled(by));
    expect(runs_right(bin_call{.input = by.labels, .output = dense({count})}, on_device()));
  }
}

TEST_P(GroupShapes, HistogramsOfEveryPairOfTypes) {
  for (const dtype type : all_dtypes) {
    for (const dtype edge_type : all_dtypes) {
      const int64_t bins = random().pick({1, 10, 100});
      const array edges = uniform_edges(edge_type, bins, random().pick({0, -20}), 100);
      const bin_call work = {values_around(edges, type, dense({3001}), random()), edges, dense({bins})};
      expect(runs_right(work, on_device()));
    }
  }
}

TEST_P(GroupShapes, HistogramsOfFewAndManyBins) {
  for (const int64_t bins : {1, 255, 256, 257, 4095, 4096, 4097, 12'289, 65'537, 150'000}) {
    const array edges = uniform_edges(random().pick({dtype::float32, dtype::float64}), bins, -3.3, 4.7);
    const layout where = dense({200'003}).shifted(random().below(4));
    expect(runs_right(bin_call{values_around(edges, dtype::float32, where, random()), edges, dense({bins})},
                      on_device()));
  }
}

WARPFOLD_SUITE_ON(GroupThreads, device_id::cpu());

TEST_P(GroupThreads, TheirNumberChangesNoBit) {
  for (const int64_t count : {12, 30'000, 100'000}) {
    const labelling by =
        random_labels(dtype::int32, dense({400'003}), count, label_spread::zipf, random(), 0.1);
    check_on_any_threads(random_call(float32_sum, labelled(by), random()));
    check_on_any_threads(random_exact_call(float32_sum, labelled(by), true, random()));
  }
  check_on_any_threads(
      random_call(float32_sum, labelled(labels_of_sizes(sizes_at_tile_edges(), random()), {20}), random()));
  check_on_any_threads(
      random_call(float32_sum, windowed(400'003, {5, 400'000, 0, 300'001}, {}, random()), random()));
}

class GroupTour : public device_test {
 protected:
  // Each call has a new stage, whose inputs end where their allocations do.
  template <class Call>
  void check_alone(const Call& work, call_site site = call_site::here()) {
    stage exact(device());
    expect(runs_right(work, exact), site);
  }

  void visit(const geometry& shape, call_site site = call_site::here()) {
    geometry masked = with_values_left_out(shape, random());
    masked.gives_empty = true;
    check_alone(random_call(float32_sum, shape, random()), site);
    check_alone(random_call({reduction::argmax, dtype::int8, dtype::int64}, shape, random()), site);
    check_alone(random_call({reduction::var, dtype::float64, dtype::float64}, masked, random()), site);
    check_alone(random_exact_call(float32_sum, shape, true, random()), site);
    for (const bool exact : {false, true}) {
      call work = random_pair_call({reduction::mean, dtype::bfloat16, dtype::float32, dtype::float32}, masked,
                                   random());
      work.exact = exact;
      check_alone(work, site);
    }
  }
};

INSTANTIATE_TEST_SUITE_P(, GroupTour, testing::Values(device_id::cpu(), device_id::cuda()), device_suffix);

TEST_P(GroupTour, Labels) {
  const labelling by = labels_of_sizes({0, 5, 9001, 0, 256, 1}, random());
  for (const extents& features : {extents{}, {3}, {16}, {68}}) visit(labelled(by, features));
  visit(with_prepared_groups(labelled(by, {2}), random()));
  visit(labelled(random_labels(dtype::int16, dense({301}), 20'000, label_spread::even, random(), 0.2)));
  visit({.input = dense({3, 40, 5, 50}),
         .axes = {1, 3},
         .by = random_labels(dtype::uint8, scrambled({40, 50}, random()), 12, label_spread::zipf, random(),
                             0.2)});
}

TEST_P(GroupTour, WindowsSegmentsAndWholeAxes) {
  for (const extents& features : {extents{}, {3}, {68}})
    visit(windowed(9100, {0, 5, 9001, 256, 1, 300}, features, random()));
  visit({.input = dense({3, 9262}), .axes = {1}, .segments = std::vector<int64_t>{0, 5, 9001, 0, 256}});
  visit({.input = dense({3, 20'001}), .axes = {1}, .partner = dense({20'001})});
}

TEST_P(GroupTour, SortsAndCounts) {
  for (const int64_t count : {12, 3000, 100'000}) {
    for (const layout& where : {dense({33}), dense({50'001}).shifted(1), dense({70, 90}).stored_as({1, 0})}) {
      const labelling by = random_labels(dtype::int32, where, count, label_spread::zipf, random(), 0.1);
      check_alone(dense_group_call(by));
      check_alone(bin_call{.input = by.labels, .output = dense({count})});
      const array edges = uniform_edges(dtype::float64, count, 0, 1);
      bin_call work = {values_around(edges, dtype::float32, where, random()), edges, dense({count})};
      check_alone(work);
      work.weights = hard_values(dtype::float32, where, random());
      work.exact = random().chance(0.5);
      check_alone(work);
    }
  }
}

}  // namespace
}  // namespace warpfold::test
