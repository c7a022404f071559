// Reductions along the axes of strided arrays.
#include <algorithm>
#include <array>
#include <numeric>

#include "support/fixture.hpp"
#include "support/random_values.hpp"

namespace warpfold::test {
namespace {

WARPFOLD_SUITE(Axes);

// Every subset of the axes, with the array stored in every order.
std::vector<geometry> subsets_and_permutations(const extents& shape) {
  std::vector<geometry> all;
  std::vector<int> order(shape.size());
  std::iota(order.begin(), order.end(), 0);
  do {
    for (int subset = 0; subset < 1 << shape.size(); ++subset) {
      axis_list axes;
      for (int axis = 0; axis < shape.size(); ++axis) {
        if ((subset >> axis) % 2 != 0) axes.push_back(axis);
      }
      all.push_back({.input = dense(shape).stored_as(order), .axes = axes});
    }
  } while (std::ranges::next_permutation(order).found);
  return all;
}

TEST_P(Axes, EverySubsetAndPermutation) {
  for (const extents& shape :
       {extents{}, {37}, {19, 70}, {5, 34, 9}, {8, 16, 32}, {3, 7, 4, 18}, {2, 1, 33, 1}, {3, 0, 5}}) {
    for (const geometry& each : subsets_and_permutations(shape)) sweep(each);
  }
}

TEST_P(Axes, EverySubsetAndPermutationSlicedReversedAndBroadcast) {
  for (const extents& shape : {extents{37}, {19, 70}, {5, 34, 9}, {3, 7, 4, 10}}) {
    for (geometry each : subsets_and_permutations(shape)) {
      const layout whole = each.input;
      const int axis = random().below(shape.size());
      for (const layout& input :
           {whole.stepped(axis, 2).shifted(1), whole.flipped(axis), whole.broadcast(axis)}) {
        each.input = input;
        sweep(with_scrambled_operands(each, random()));
      }
    }
  }
}

TEST_P(Axes, EverySignatureAlongRowsAndColumns) {
  for (const signature types : all_signatures()) {
    for (const extents& shape : {extents{301, 5}, {37, 96}, {3, 1030}, {167, 65}}) {
      for (const int axis : {0, 1}) check(types, {.input = dense(shape), .axes = {axis}});
    }
  }
}

TEST_P(Axes, EveryOperationAndTypeAlongRowsAndColumnsWithValuesLeftOut) {
  for (const signature types : default_signatures()) {
    for (const extents& shape : {extents{301, 5}, {37, 96}, {3, 1030}}) {
      for (const int axis : {0, 1})
        check(types, with_values_left_out({.input = dense(shape), .axes = {axis}}, random()));
    }
  }
}

TEST_P(Axes, EveryRowLength) {
  for (int64_t length = 0; length <= 300; ++length) {
    for (const int64_t rows : {1, 2, 33, 130 + random().below(200)})
      sweep({.input = dense({rows, length}), .axes = {1}});
    sweep({.input = padded(2 + random().below(70), length, 1 + random().below(8)), .axes = {1}});
  }
}

TEST_P(Axes, EveryColumnHeight) {
  for (int64_t height = 0; height <= 300; ++height) {
    for (const int64_t width : {2, 32, 3 + random().below(300)})
      sweep({.input = dense({height, width}), .axes = {0}});
    sweep({.input = padded(height, 1 + random().below(70), 1 + random().below(8)), .axes = {0}});
  }
}

TEST_P(Axes, EveryColumnWidth) {
  for (int64_t width = 0; width <= 300; ++width) {
    for (const int64_t height : {1, 7, 65 + random().below(400)})
      sweep({.input = dense({height, width}), .axes = {0}});
    sweep({.input = padded(2 + random().below(70), width, 1 + random().below(8)), .axes = {0}});
  }
}

TEST_P(Axes, EveryBatchSize) {
  for (int64_t batch = 1; batch <= 70; ++batch) {
    sweep({.input = dense({batch, 1000}), .axes = {1}});
    sweep({.input = dense({batch, 45, 12}), .axes = {1}});
  }
}

// The shapes below are large enough that a device shares one output, or one batch, among many workers.
TEST_P(Axes, FewLongRows) {
  for (const extents& shape : {extents{2, 524'288}, {3, 300'001}, {7, 65'537}, {17, 50'257}})
    sweep({.input = dense(shape), .axes = {1}}, 3);
  sweep({.input = padded(5, 100'000, 3).flipped(1), .axes = {1}}, 2);
}

TEST_P(Axes, ManyRows) {
  for (const int64_t length : {2, 3, 4, 16, 33, 128, 511, 1000, 1024, 2049, 4096, 8191}) {
    sweep({.input = dense({700'001 / length, length}), .axes = {1}}, 2);
  }
  sweep({.input = dense({600, 5003}), .axes = {1}});
}

TEST_P(Axes, TallColumns) {
  for (const int64_t width : {2, 3, 4, 7, 16, 33, 64, 100, 256, 1000})
    sweep({.input = dense({700'001 / width, width}), .axes = {0}}, 2);
  sweep({.input = padded(100'003, 5, 3), .axes = {0}}, 2);
  sweep({.input = dense({3, 40'001, 6}), .axes = {1}}, 2);
}

TEST_P(Axes, AFewPackedColumnsAtEveryTileEdgeAndShift) {
  for (const int64_t width : {2, 3, 4}) {
    for (int64_t edge = 1; edge <= 1 << 14; edge *= 2) {
      for (const int64_t height : {edge - 1, edge, edge + 1})
        sweep({.input = dense({height, width}).shifted(random().below(4)), .axes = {0}}, 0);
    }
  }
}

TEST_P(Axes, WideColumns) {
  for (const extents& shape : {extents{2, 300'001}, {3, 131'072}, {33, 20'000}, {129, 4099}, {1025, 2048}}) {
    sweep({.input = dense(shape), .axes = {0}}, 2);
  }
}

// A GPU compares these types several to a register, and stores their results as vectors.
TEST_P(Axes, ExtremesOfNarrowTypesDownColumns) {
  using enum reduction;
  const layout rows = dense({3, 6, 53});
  for (const signature types : default_signatures()) {
    if (size_of(types.input) > 2 || std::ranges::count(std::array{min, max, minmax, all, any}, types.op) == 0)
      continue;
    for (const geometry& shape :
         std::vector<geometry>{{.input = dense({2, 48}), .axes = {0}},
                               {.input = dense({5, 2051}).shifted(1), .axes = {0}},
                               {.input = padded(3001, 64, 16).flipped(0), .axes = {0}},
                               {.input = rows, .axes = {1}},
                               {.input = dense({4, 3, 30, 49}), .axes = {0, 2}},
                               {.input = dense({57, 130, 3}).stored_as({2, 1, 0}), .axes = {1}}}) {
      call work = random_call(types, shape, random());
      check(work);
      if (!is_float(types.input)) continue;
      sprinkle_special_values(work.input, 1.0 / static_cast<double>(shape.values_per_output()), random());
      check(work);
    }
  }
}

// No run of these is a multiple of 16 bytes, so subtrees and vectors start in one run and end in the next.
TEST_P(Axes, TotalsOfSlicesWithRunsOfAnyLength) {
  for (const int64_t run : {2, 9, 37, 365, 9001, 40'003}) {
    for (const dtype type : {dtype::bfloat16, dtype::float32, dtype::float64}) {
      check({reduction::sum, type, type}, {.input = padded(100'000 / run, run, 3)});
      check({reduction::var, type, type}, {.input = dense({20'000 / run + 2, 11, run}), .axes = {0, 2}});
    }
  }
}

TEST_P(Axes, BatchesOfImages) {
  for (const extents& shape : {extents{97, 64, 7, 7}, {13, 19, 56, 56}, {3, 5, 128, 128}}) {
    for (const axis_list& axes : {axis_list{0, 2, 3}, {1}, {2, 3}}) {
      sweep({.input = dense(shape), .axes = axes}, 2);
      sweep({.input = dense(shape).stored_as({0, 2, 3, 1}), .axes = axes});
    }
  }
}

TEST_P(Axes, ImagesOfWholeTilesInAnyArrangement) {
  for (const extents& shape : {extents{5, 3, 1024}, {37, 1, 3072}, {2, 9, 4096}}) {
    const layout whole = dense(shape);
    for (const layout& input :
         {whole, whole.flipped(0), whole.stepped(0, 2), whole.broadcast(0), whole.shifted(1)}) {
      sweep({.input = input, .axes = {0, 2}}, 3);
      check({reduction::dot, dtype::float32, dtype::float32},
            with_scrambled_operands({.input = input, .axes = {0, 2}}, random()));
      check({reduction::dot, dtype::float32, dtype::float32}, {.input = input, .axes = {0, 2}});
    }
  }
}

// The tree runs against memory order, and rows of odd length start anywhere in a subtree.
TEST_P(Axes, TransposedTotals) {
  for (const int64_t rows : {2, 3, 31, 64, 257, 3001}) {
    for (const int64_t columns : {2, 5, 33, 128, 1023, 2051}) {
      if (rows * columns < 4'000'000) sweep({.input = dense({rows, columns}).stored_as({1, 0})});
    }
  }
  sweep({.input = dense({3, 100'003}).stored_as({1, 0})});
  sweep({.input = dense({100'003, 3}).stored_as({1, 0})});
  sweep({.input = dense({3, 301, 403}).stored_as({0, 2, 1}), .axes = {1, 2}});
}

TEST_P(Axes, LongStridedAndBroadcastVectors) {
  const layout whole = dense({300'007});
  for (const layout& input : {whole.flipped(0), whole.stepped(0, 3), whole.broadcast(0)})
    sweep({.input = input}, 3);
}

TEST_P(Axes, HighRank) {
  for (const int rank : {5, 8, 13, 16, max_rank}) {
    for (int repeat = 0; repeat < 6; ++repeat) {
      extents shape;
      axis_list axes;
      for (int axis = 0; axis < rank; ++axis) {
        shape.push_back(rank <= 8 ? 2 + random().below(4)
                                  : 1 + static_cast<int>(rank <= 16 || axis % 2 == 0));
        if (random().chance(0.6)) axes.push_back(axis);
      }
      sweep(with_scrambled_operands({.input = scrambled(shape, random()), .axes = axes}, random()));
    }
  }
}

}  // namespace
}  // namespace warpfold::test
