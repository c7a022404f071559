// Shapes that reach each of the CPU's fast paths, on both sides of its edges, against the reference.
#include <gtest/gtest.h>

#include <algorithm>

#include "cpu/kernels.hpp"
#include "cpu/tuning.hpp"
#include "support/random_values.hpp"
#include "support/scan_fixture.hpp"

namespace warpfold::test {
namespace {

namespace tuning = detail::cpu::tuning;
using enum reduction;

WARPFOLD_SUITE_ON(CpuPaths, device_id::cpu());

using CpuScanPaths = scan_test;
INSTANTIATE_TEST_SUITE_P(, CpuScanPaths, testing::Values(device_id::cpu()), device_suffix);

constexpr dtype one_of_each_size[] = {dtype::uint8, dtype::int16, dtype::float32, dtype::int64};
constexpr int64_t vector_sizes[] = {16, 32, 64};

signature with_default_result(reduction op, dtype type) { return {op, type, result_dtype(op, type)}; }

// Those whose kernels read the stored type.
std::vector<signature> associative_signatures() {
  std::vector<signature> all = default_signatures();
  std::erase_if(all, [](signature types) {
    if (types.op == sum || types.op == mean) return is_float(types.input) || size_of(types.input) == 8;
    return !needs_a_value(types.op) && types.op != reduction::all && types.op != any &&
           types.op != count_nonzero;
  });
  return all;
}

// The shortest run of float32 that a sum reads in windows.
constexpr int64_t windowed_period = tuning::min_windowed_run_bytes / 4;

layout transposed(int64_t runs, int64_t period) { return dense({runs, period}).stored_as({1, 0}); }

TEST_P(CpuPaths, RowsAroundAVectorAndABlockOfThem) {
  for (const signature types : associative_signatures()) {
    const int64_t lanes = random().pick(vector_sizes) / size_of(types.input);
    for (const int64_t vectors : {1, 4, 64, 128, 132, 256}) {
      for (const int64_t length : {vectors * lanes - 1, vectors * lanes, vectors * lanes + 1})
        check(types, {.input = padded(3, length, random().below(3)).shifted(1), .axes = {1}});
    }
  }
}

TEST_P(CpuPaths, ARowTooLongForTheCaches) {
  for (const reduction op : {sum, argmax})
    check(with_default_result(op, dtype::float64),
          {.input = dense({tuning::uncached_bytes / 8 + 3}).shifted(1)});
}

TEST_P(CpuPaths, ColumnsAroundAGroupABlockAndAStrip) {
  for (const signature types : associative_signatures()) {
    const int64_t strip = tuning::column_tile_width_bytes / size_of(types.input);
    for (const int64_t height : {2, 3, 7, 8, 9, 127, 128, 129, 257})
      check(types,
            {.input = padded(height, 5 + random().below(140), random().below(3)).shifted(1), .axes = {0}});
    for (const int64_t width : {strip - 1, strip + 1})
      check(types, {.input = padded(11, width, 1).shifted(1), .axes = {0}});
  }
}

// A block's total must not overflow its narrow lanes.
TEST_P(CpuPaths, TotalsOfTheEndsOfEachRange) {
  for (const signature types : associative_signatures()) {
    for (const number value : {lowest_of(types.input), highest_of(types.input)}) {
      for (const int axis : {0, 1})
        check({.op = types.op,
               .input = filled(types.input, axis == 0 ? dense({300, 70}) : dense({2, 17000}), value),
               .axes = {axis}});
    }
  }
}

TEST_P(CpuPaths, ComparisonsOfZerosInfinitiesAndNans) {
  for (const dtype type : float_dtypes) {
    for (const reduction op : {min, max, minmax, argmin, argmax, any, count_nonzero}) {
      for (const int64_t length : {5, 70, 5000}) {
        for (const int axis : {0, 1}) {
          const layout where = axis == 0 ? dense({length, 9}) : dense({9, length});
          call work = random_call({any, type, dtype::boolean}, {.input = where, .axes = {axis}}, random());
          sprinkle_special_values(work.input, 2.0 / static_cast<double>(length), random());
          work.op = op;
          work.result = std::nullopt;
          check(work);
        }
      }
    }
  }
}

// One value decides, and lies before, at or after the end of a block, a tile or a chunk. Another follows it.
TEST_P(CpuPaths, AnEarlyExitKeepsTheFirstValueThatDecides) {
  constexpr int64_t length = 3 * tuning::large_tile_bytes + 5;
  for (const reduction op : {any, reduction::all, max, min, minmax, argmax, argmin}) {
    const bool seeks_true = op == any || op == max || op == argmax;
    for (const int64_t place : {int64_t{0}, int64_t{127}, int64_t{128}, tuning::large_tile_bytes - 1,
                                tuning::large_tile_bytes, length - 1}) {
      call work{.op = op, .input = filled(dtype::boolean, dense({length}).shifted(1), seeks_true ? 0 : 1)};
      for (const int64_t each : {place, place + random().below(length - place)})
        work.input.set(1 + each, seeks_true ? 1 + random().below(255U) : 0);
      check_on_any_threads(work);
    }
  }
}

TEST_P(CpuPaths, AnEarlyExitWaitsForEveryOutput) {
  for (const dtype type : one_of_each_size) {
    for (const reduction op : {any, reduction::all}) {
      const signature types = with_default_result(op, type);
      const int64_t length = tuning::large_tile_bytes / size_of(type) / 2;
      for (const geometry& shape :
           {geometry{dense({length, 6}), {0}}, geometry{dense({length / 500, 6, 500}), {0, 2}}})
        check_on_any_threads(
            {.op = op, .input = random_values(types, shape.input, length / 3, random()), .axes = shape.axes});
    }
  }
}

TEST_P(CpuPaths, TilesThatEndWithTheInnermostReducedAxis) {
  for (const signature types : associative_signatures()) {
    const int64_t run = tuning::tile_bytes / 8 / size_of(types.input) / 3 + random().below(3);
    check(types, {.input = dense({4, 3, run}).shifted(1), .axes = {0, 2}});
    check(types, {.input = dense({3, 2, run / 10, 30}), .axes = {0, 2}});
  }
}

TEST_P(CpuPaths, RunsThatDivideIntoSubtrees) {
  const int64_t least = tuning::min_subtree_in_place_bytes / 4;
  for (const int64_t run : {least / 2, least, 3 * least, 4 * least})
    sweep({.input = dense({23, 5, run}).shifted(1), .axes = {0, 2}}, 6);
  sweep({.input = dense({3, 70, least}), .axes = {0, 2}}, 6);
}

TEST_P(CpuPaths, ManyShortRunsOfEachOutput) {
  for (int64_t run = 2; run <= tuning::short_run + 1; ++run)
    sweep({.input = dense({41, 150, run}).shifted(1), .axes = {0, 2}}, 4);
}

TEST_P(CpuPaths, TallColumnsOfEachArithmeticKernel) {
  for (const dtype type : {dtype::float16, dtype::bfloat16, dtype::float32, dtype::float64, dtype::uint64}) {
    for (const reduction op : {sum, prod, dot}) {
      for (const extents& shape : {extents{63, 1100}, {64, 1027}, {135, 600}, {4099, 17}})
        check(with_default_result(op, type),
              {.input = padded(shape[0], shape[1], 1).shifted(1), .axes = {0}});
    }
  }
}

TEST_P(CpuPaths, TransposesOfEachSizeAroundABlock) {
  for (const dtype type : one_of_each_size) {
    for (const int64_t runs : {2, 3, 4, 5, 8, 15, 16, 17, 33, 70, 300}) {
      for (const int64_t period : {2, 3, 4, 7, 16, 31, 32, 33, 65, 260})
        check(with_default_result(type == dtype::float32 ? var : argmax, type),
              {.input = transposed(runs, period).shifted(1)});
    }
  }
}

TEST_P(CpuPaths, SkewedTilesWithRunsThatStartAnywhere) {
  constexpr int64_t rows = detail::cpu::skewed_rows;
  for (const dtype type : float_dtypes) {
    for (const reduction op : {sum, prod, dot, sum_of_squares}) {
      for (int64_t period = rows - 1 + random().below(2); period <= 2 * rows + 1;
           period += 1 + random().below(3))
        check(with_default_result(op, type),
              {.input = transposed(600 + random().below(1000), period).shifted(1)});
      for (const int64_t runs : {4, 5, 8, 9, 16, 17})
        check(with_default_result(op, type), {.input = transposed(runs, 2100 + random().below(rows))});
    }
  }
}

TEST_P(CpuPaths, SkewedTilesAmongOtherAxes) {
  for (const dtype type : float_dtypes) {
    const signature types = with_default_result(sum, type);
    const layout whole = dense({3, 530 + random().below(9), 7, 5});
    for (const layout& input : {whole.stored_as({0, 3, 2, 1}), whole.stored_as({2, 0, 3, 1}).flipped(2),
                                whole.stored_as({2, 3, 0, 1}).stepped(3, 2)}) {
      check(types, {.input = input});
      check(types, {.input = input, .axes = {1, 2, 3}});
      check(with_default_result(dot, type), {.input = input, .partner = whole.stored_as({3, 2, 0, 1})});
    }
    check_on_any_threads(random_call(types, {.input = transposed(3001, 211)}, random()));
  }
}

TEST_P(CpuPaths, SkewedTilesWhoseRunsComeFromSeveralAxes) {
  for (const dtype type : float_dtypes) {
    for (const reduction op : {sum, prod, dot, norm}) {
      const signature types = with_default_result(op, type);
      for (const extents& shape :
           {extents{2, 5, 2 * 401}, {3, 171, 31}, {3, 171, 32}, {2, 513, 33}, {17, 3, 301}, {31, 9, 47}})
        check(types, {.input = dense(shape).stored_as({2, 1, 0}).shifted(1)});
    }
    const layout whole = dense({3, 5, 2, 29, 37});
    for (const layout& input : {whole.stored_as({4, 0, 3, 1, 2}), whole.stored_as({2, 4, 0, 3, 1}).flipped(2),
                                whole.stored_as({1, 4, 3, 2, 0}).broadcast(1)}) {
      check_on_any_threads(random_call(with_default_result(sum, type), {.input = input}, random()));
      check(with_default_result(sum, type), {.input = input, .axes = {1, 2, 3, 4}});
      check(with_default_result(dot, type), {.input = input, .partner = whole.stored_as({4, 1, 3, 0, 2})});
    }
  }
}

TEST_P(CpuPaths, SkewedRowsThatCompeteForTheCache) {
  for (const dtype type : {dtype::float16, dtype::bfloat16}) {
    for (const reduction op : {sum, dot}) {
      for (const int64_t runs :
           {tuning::staged_row_bytes / 2 - 1, tuning::staged_row_bytes / 2 + 1, int64_t{1500}})
        check(with_default_result(op, type),
              {.input = {{runs, 37}, {1, tuning::competing_row_bytes / 2}, 1}});
    }
  }
}

TEST_P(CpuPaths, WindowsOfRunsFromSeveralAxes) {
  for (const signature types :
       {float32_sum, with_default_result(var, dtype::float64), with_default_result(argmax, dtype::int8)}) {
    const layout whole = dense({3, 2, 5, windowed_period + 3});
    for (const layout& input :
         {whole.stored_as({3, 2, 1, 0}), whole.stored_as({1, 3, 2, 0}), whole.stored_as({2, 3, 1, 0})})
      check_on_any_threads(random_call(types, {.input = input.shifted(1)}, random()));
  }
}

TEST_P(CpuPaths, WindowsOfRunsFromSeveralOutputs) {
  const layout whole = dense({3, 5, 2, windowed_period + 3});
  for (const signature types :
       {float32_sum, with_default_result(dot, dtype::float64), with_default_result(var, dtype::float32),
        with_default_result(argmax, dtype::int64)}) {
    for (const layout& input : {whole.stored_as({3, 2, 1, 0}), whole.stored_as({3, 1, 0, 2}).flipped(1),
                                whole.stored_as({2, 3, 0, 1}).broadcast(2)}) {
      for (const std::vector<int>& axes : {std::vector{1, 2, 3}, {0, 2, 3}, {0, 1, 3}})
        check_on_any_threads(random_call(types, {.input = input.shifted(1), .axes = axes}, random()));
    }
  }
}

// The partials of these kernels are so large that their chunks have no window.
TEST_P(CpuPaths, LongRunsOfNarrowValuesInAnotherOrder) {
  const layout whole = dense({2, 2000, 12, 48});
  for (const dtype type : {dtype::uint8, dtype::int16}) {
    for (const layout& input : {whole.stored_as({3, 1, 0, 2}), whole.stored_as({3, 2, 1, 0})})
      check_on_any_threads(random_call(with_default_result(argmax, type), {.input = input}, random()));
  }
}

// The last axis is the fastest, and the first continues it in memory.
TEST_P(CpuPaths, TotalsOfShortRowsThatLieInAnotherOrder) {
  for (const int64_t row : {2, 3, 8, 9, 31, 32}) {
    for (const int64_t rows : {int64_t{50}, windowed_period / row + 1})
      sweep({.input = dense({13, rows, row}).stored_as({1, 0, 2}).shifted(1)}, 4);
  }
}

TEST_P(CpuPaths, EveryOrderOfFourShortAxes) {
  constexpr int64_t lengths[] = {2, 3, 4, 5, 7, 8, 9, 16, 17, 33};
  std::vector order{0, 1, 2, 3};
  while (std::ranges::next_permutation(order).found) {
    const layout input = dense({random().pick(lengths), random().pick(lengths), random().pick(lengths),
                                random().pick(lengths)})
                             .stored_as(order)
                             .shifted(1);
    sweep({.input = input}, 3);
    sweep({.input = input, .axes = {0, 2, 3}}, 3);
    sweep({.input = input.flipped(1), .axes = {1, 3}}, 3);
  }
}

TEST_P(CpuPaths, ShortOutputsWhoseColumnsLieApart) {
  for (const int64_t outer : {2, 4, 5})
    sweep({.input = dense({16, 700, outer}).stored_as({2, 1, 0}).shifted(1), .axes = {0, 2}}, 6);
}

TEST_P(CpuPaths, OutputsThatLieBetweenTwoReducedAxes) {
  for (const int64_t extent : {tuning::few_columns, tuning::few_columns + 1, int64_t{33}})
    sweep({.input = dense({extent, 9, 300}).stored_as({2, 1, 0}).shifted(1), .axes = {0, 2}}, 6);
  for (const int64_t extent : {2, 3})
    sweep({.input = dense({2, 9, extent, 300}).stored_as({3, 1, 2, 0}).shifted(1), .axes = {0, 2, 3}}, 6);
}

TEST_P(CpuPaths, WindowsOfLongInterleavedRuns) {
  for (const int64_t period : {windowed_period - 1, windowed_period, 2 * windowed_period + 9}) {
    for (const signature types :
         {with_default_result(var, dtype::float32), with_default_result(argmax, dtype::int8),
          with_default_result(var, dtype::int64)})
      check_on_any_threads(random_call(types, {.input = transposed(19, period).shifted(1)}, random()));
    sweep({.input = dense({2, 3, period}).stored_as({0, 2, 1}), .axes = {1, 2}}, 3);
  }
}

TEST_P(CpuPaths, TotalsWhoseFastestAxisIsVeryShort) {
  for (const int64_t extent : {int64_t{2}, tuning::few_columns, tuning::few_columns + 1}) {
    for (const extents& shape : {extents{extent, 300, 70}, {extent, 9, windowed_period + 3}})
      sweep({.input = dense(shape).stored_as({2, 1, 0}).shifted(1)}, 3);
  }
}

TEST_P(CpuPaths, BandsOfResultsThatLieInAnotherOrder) {
  for (const int64_t extent : {tuning::min_banded_extent - 1, tuning::min_banded_extent, int64_t{1100}}) {
    for (const std::vector<int>& order : {std::vector{1, 3, 2, 0}, {3, 2, 1, 0}, {2, 3, 0, 1}})
      sweep({.input = dense({extent, 3, 7, 5}).stored_as(order).shifted(1), .axes = {1}}, 4);
  }
  for (const int64_t extent : {2, 13, 40})
    sweep({.input = dense({3, 5, extent, 35}).stored_as({0, 3, 2, 1}).shifted(1), .axes = {0}}, 4);
  for (const dtype type : one_of_each_size)
    check_on_any_threads(random_call(with_default_result(minmax, type),
                                     {.input = dense({2100, 2, 70}).stored_as({2, 1, 0}), .axes = {1}},
                                     random()));
}

// Only one output in the middle leaves the range of a plain sum of squares.
TEST_P(CpuPaths, ANormGivesUpThePlainSumWhereThatLeavesItsRange) {
  for (const dtype type : {dtype::bfloat16, dtype::float32, dtype::float64}) {
    const float_format format = format_of(type);
    for (const uint64_t bits :
         {uint64_t{0}, uint64_t{3}, format.least_normal(), format.infinity() - 4 * format.least_normal()}) {
      for (const std::vector<int>& order : {std::vector{0, 1}, {1, 0}}) {
        const layout where = dense({3000, 5}).stored_as(order);
        call work = random_call(with_default_result(norm, type), {.input = where, .axes = {1}}, random());
        for (int64_t i = 0; i < 5; ++i) work.input.set(2500 * where.strides[0] + i * where.strides[1], bits);
        check(work);
      }
    }
  }
}

// Such a call tries the plain sum as a whole, and here only its last output leaves the range.
TEST_P(CpuPaths, ANormInChunksOrAgainstMemoryOrderStartsAgain) {
  for (const dtype type : {dtype::bfloat16, dtype::float32, dtype::float64}) {
    const float_format format = format_of(type);
    for (const std::vector<int>& order : {std::vector{0, 1, 2}, {0, 2, 1}}) {
      const layout where = dense({2, 301, 500}).stored_as(order);
      call work = random_call(with_default_result(norm, type), {.input = where, .axes = {1, 2}}, random());
      check_on_any_threads(work);
      work.input.set(where.end() - 1, format.infinity() - 4 * format.least_normal());
      check_on_any_threads(work);
    }
  }
}

TEST_P(CpuPaths, SumsThatLeaveValuesOut) {
  for (const dtype type : float_dtypes) {
    for (const double density : {0.0, 0.003, 0.5}) {
      for (const extents& shape : {extents{3, 4099}, {70, 67}, {1031, 9}}) {
        for (const int axis : {0, 1}) {
          const layout where = padded(shape[0], shape[1], random().below(2)).shifted(1);
          call work = random_call(with_default_result(random().below(2) == 0 ? sum : mean, type),
                                  {.input = where, .axes = {axis}}, random());
          work.where = random_mask(where, density, random());
          check(work);
          sprinkle_nans(work.input, 0.1, random());
          work.skip_nan = true;
          check(work);
          work.where = std::nullopt;
          check(work);
        }
      }
    }
  }
}

TEST_P(CpuPaths, ManyRowsThatEachStopEarly) {
  constexpr int64_t length = tuning::tile_bytes + 5;
  for (const reduction op : {any, argmax}) {
    const signature types = with_default_result(op, dtype::boolean);
    check_on_any_threads({.op = op,
                          .input = random_values(types, padded(35, length, 1).shifted(1), length, random()),
                          .axes = {1}});
  }
}

TEST_P(CpuScanPaths, ResultsThatLieInAnotherOrder) {
  for (const int64_t extent :
       {int64_t{3}, int64_t{20}, tuning::short_scan_axis, tuning::short_scan_axis + 1}) {
    for (const int axis : {0, 1, 2}) {
      sweep_scans({.input = dense({3, extent + 1, 37}).stored_as({2, 1, 0}), .axis = axis}, 2);
      sweep_scans({.input = dense({9, extent, 37}).stored_as({2, 0, 1}).shifted(1), .axis = axis}, 4);
      sweep_scans({.input = dense({extent, 9, 37}).stored_as({2, 1, 0}), .axis = axis}, 4);
    }
  }
}

TEST_P(CpuScanPaths, ResultsThatGoStraightToTheOutput) {
  for (const signature types : with_scans(default_signatures())) {
    if (size_of(types.result) < 4) continue;
    for (const int64_t width :
         {tuning::few_integer_scans, tuning::few_integer_scans + 1, int64_t{63}, int64_t{64}}) {
      for (const int axis : {0, 1})
        check_scan(types, {}, {.input = padded(70, width, 1), .axis = axis, .output_shift = 1});
    }
  }
}

}  // namespace
}  // namespace warpfold::test
