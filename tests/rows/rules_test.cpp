// The rules of docs/rows.md, with results that do not come from the reference.
#include <algorithm>
#include <cmath>

#include "rows/fixture.hpp"
#include "support/random_values.hpp"

namespace warpfold::test {
namespace {

WARPFOLD_ROW_SUITE(RowRules, row_test);

bool are_all_nan(const number_list& values) {
  return std::ranges::all_of(values, [](number value) { return std::isnan(value); });
}

// Rows `first` to `first + rows` of a dense matrix, cut to `length` values.
array corner_of(const array& matrix, int64_t first, int64_t rows, int64_t length) {
  array part(matrix.type(), dense({rows, length}));
  for (int64_t i = 0; i < rows * length; ++i)
    part.set(i, matrix.get((first + i / length) * matrix.where().shape.back() + i % length));
  return part;
}

TEST_P(RowRules, SmallExamples) {
  for (const dtype type : float_dtypes) {
    EXPECT_EQ(results_of(plain_call(softmax, array_of(type, {3, -inf, 3, 3, 3}))),
              (number_list{0.25, 0, 0.25, 0.25, 0.25}));
    EXPECT_EQ(results_of(plain_call(log_softmax, array_of(type, {-inf, 7}))), (number_list{-inf, 0}));

    row_call norm = plain_call(rms_norm, array_of(type, {2, -2, 2, -2}));
    norm.eps = 0;
    norm.weight = array_of(type, {1, 2, 3, 4});
    EXPECT_EQ(results_of(norm), (number_list{1, -2, 3, -4}));
    norm.kind = {layer_norm};
    norm.input = array_of(type, {12, 8, 12, 8});
    norm.bias = array_of(type, {0.5, 0.5, 0, 0});
    EXPECT_EQ(results_of(norm), (number_list{1.5, -1.5, 3, -4}));
  }
}

TEST_P(RowRules, RowsOfOne) {
  const array input = shaped({3, 1}, {-5, 0, 1e30});
  EXPECT_EQ(results_of(plain_call(softmax, input)), number_list(3, 1));
  EXPECT_EQ(results_of(plain_call(log_softmax, input)), number_list(3, 0));
  EXPECT_EQ(results_of(plain_call(layer_norm, input)), number_list(3, 0));
  EXPECT_EQ(results_of({.kind = {cross_entropy},
                        .input = input,
                        .output = {dtype::float32, dense({3})},
                        .targets = int64s({0, 0, 0})}),
            number_list(3, 0));
}

TEST_P(RowRules, NoRowsAndEmptyRows) {
  for (const extents& shape : {extents{0, 5}, extents{3, 0, 300}, extents{4, 0}, extents{0}, extents{0, 0}})
    check_every_kind({dense(shape)});
  const row_call work = draw({layer_norm, true}, {dtype::float32}, {dense({0, 5})});
  for (const int output : {1, 2}) EXPECT_EQ(on_device().run(work)[output], std::vector<uint64_t>(5, 0));
}

TEST_P(RowRules, NanAndInfinitiesActAsInPyTorch) {
  for (const dtype type : float_dtypes) {
    for (const int64_t length : {2, 100, 5000, 70'000}) {
      for (const number special : {nan, inf}) {
        array input = random_floats(type, dense({length}), 1, 0, random());
        input.set(random().below(length), encode(type, special));
        for (const row_function function : {softmax, log_softmax, layer_norm})
          EXPECT_TRUE(are_all_nan(results_of(plain_call(function, input))));
        const number_list scaled = results_of(plain_call(rms_norm, input));
        EXPECT_EQ(std::ranges::count(scaled, 0), std::isnan(special) ? 0 : length - 1);
      }
      for (const row_function function : {softmax, log_softmax})
        EXPECT_TRUE(are_all_nan(results_of(plain_call(function, filled(type, dense({length}), -inf)))));
    }
  }
}

TEST_P(RowRules, SpecialValuesStayInTheirRows) {
  for (const int64_t length : {3, 40, 1025, 9000}) {
    for (const row_kind kind : all_row_kinds) {
      row_call work = draw(kind, {.input = dense({20, length}), .has_mask = random().chance(0.5)});
      sprinkle_special_values(work.input, 0.7 / static_cast<double>(length), random());
      if (work.gradient) sprinkle_special_values(*work.gradient, 0.2 / static_cast<double>(length), random());
      check_rows(work);
    }
  }
}

TEST_P(RowRules, ZerosAndSubnormals) {
  for (const row_kind kind : all_row_kinds) {
    for (const int64_t length : {1, 5, 64, 3000}) {
      for (const number zero : {0.0L, -0.0L}) {
        row_call work = draw(kind, {dense({3, length})});
        if (work.gradient) work.gradient = filled(work.gradient->type(), work.gradient->where(), zero);
        check_rows(work);
        work.input = filled(work.input.type(), work.input.where(), zero);
        check_rows(work);
      }
      // The first gives subnormal exponentials, and the second subnormal inputs.
      for (const double spread : {60.0, 1e-39}) {
        row_call work = draw(kind, {dtype::float32}, {dense({3, length})});
        work.input = random_floats(dtype::float32, work.input.where(), spread, -spread, random());
        check_rows(work);
      }
    }
  }
}

TEST_P(RowRules, MasksOfMinusInfinityAndOfTheLowestFloat) {
  for (const dtype type : float_dtypes) {
    const uint64_t minus_infinity = encode(type, -inf);
    for (const int64_t length : {9, 200, 4099}) {
      row_call work = plain_call(softmax, random_floats(type, dense({4, length}), 5, 0, random()));
      array mask = random_mask(work.input.where(), 0.5, random());
      for (int64_t row = 0; row < 4; ++row) mask.set(row * length + row, 1);
      work.where = mask;
      const number_list expected = results_of(work);
      work.where.reset();
      for (const uint64_t filler : {minus_infinity, minus_infinity - 1}) {
        for (int64_t i = 0; i < 4 * length; ++i) {
          if (mask.get(i) == 0) work.input.set(i, filler);
        }
        EXPECT_EQ(results_of(work), expected);
        check_rows(plain_call(log_softmax, work.input));
      }
    }
    const array lowest = filled(type, dense({8}), decode(type, minus_infinity - 1));
    EXPECT_EQ(results_of(plain_call(softmax, lowest)), number_list(8, 0.125));
  }
}

TEST_P(RowRules, WhatIsLeftOutIsNeverUsed) {
  for (const row_kind kind : all_row_kinds) {
    if (!kind.is_softmax()) continue;
    const number left_out = kind.function == log_softmax && !kind.is_backward ? -inf : 0;
    for (const int64_t length : {1, 6, 130, 5000, 70'001}) {
      row_call work = draw(kind, {.input = dense({3, length}), .has_mask = true});
      array& mask = work.where.value();
      for (int64_t i = 0; i < length; ++i) mask.set(length + i, 0);
      const number_list expected = results_of(work);
      for (int64_t i = 0; i < 3 * length; ++i) {
        if (mask.get(i) != 0) continue;
        ASSERT_EQ(expected[i], left_out);
        work.input.set(i, format_of(work.input.type()).infinity() + i % 2);
        if (work.gradient) work.gradient->set(i, format_of(work.gradient->type()).quiet_nan());
      }
      EXPECT_EQ(results_of(work), expected);
    }
  }
}

TEST_P(RowRules, TrailingPaddingChangesNoBit) {
  for (const row_kind kind : all_row_kinds) {
    if (!kind.is_softmax()) continue;
    for (const auto& [length, whole] : {std::pair{1, 40}, {5, 8}, {31, 1025}, {700, 5000}, {3000, 140'000}}) {
      const dtype type = random().pick({dtype::float32, dtype::float32, dtype::bfloat16, dtype::float64});
      row_call padded_call = draw(kind, {type}, {dense({1, whole})});
      row_call alone = plain_call(kind.function, corner_of(padded_call.input, 0, 1, length));
      alone.kind = kind;
      if (kind.is_backward) alone.gradient = corner_of(padded_call.gradient.value(), 0, 1, length);
      const std::vector<uint64_t> expected = on_device().run(alone)[0];

      array& mask = padded_call.where.emplace(dtype::boolean, dense({whole}));
      std::fill_n(mask.bytes().begin(), length, 1);
      EXPECT_TRUE(std::equal(expected.begin(), expected.end(), on_device().run(padded_call)[0].begin()))
          << to_string(padded_call);
      if (kind.is_backward) continue;
      padded_call.where.reset();
      for (int i = length; i < whole; ++i) padded_call.input.set(i, encode(type, -inf));
      EXPECT_TRUE(std::equal(expected.begin(), expected.end(), on_device().run(padded_call)[0].begin()))
          << to_string(padded_call);
    }
  }
}

TEST_P(RowRules, ARowHasTheSameBitsInAnyBatch) {
  for (const row_kind kind : all_row_kinds) {
    for (const auto& [rows, length] : {std::pair{600, 77}, {150, 2048}, {8, 50'257}}) {
      const row_call batch = draw(kind, {dtype::float32}, {dense({rows, length})});
      const std::vector<uint64_t> all = on_device().run(batch)[0];
      const int row = random().below(rows);
      row_call alone = batch;
      alone.input = corner_of(batch.input, row, 1, length);
      alone.output.where = batch.output.where.rank() == 1 ? dense({1}) : dense({1, length});
      if (batch.targets) alone.targets = array_of_bits(dtype::int64, {batch.targets->get(row)});
      if (batch.gradient) {
        alone.gradient = kind.is_loss() ? array_of_bits(dtype::float32, {batch.gradient->get(row)})
                                        : corner_of(*batch.gradient, row, 1, length);
      }
      const std::vector<uint64_t> own = on_device().run(alone)[0];
      EXPECT_TRUE(std::equal(own.begin(), own.end(), all.begin() + row * std::ssize(own)))
          << to_string(batch);
    }
  }
}

TEST_P(RowRules, TheGradientOfABiasIsTheSumOverTheRows) {
  for (const int64_t rows : {1, 13, 3000}) {
    const row_call work = draw({layer_norm, true}, {dtype::float32}, {dense({rows, 50})});
    const call sums = {.op = reduction::sum, .input = work.gradient.value(), .axes = {0}};
    const std::vector<uint64_t> expected = on_device().run(sums)[0];
    EXPECT_EQ(on_device().run(work)[2], expected);
  }
}

TEST_P(RowRules, AnIgnoredRowHasNoLossAndNoGradient) {
  for (const int64_t ignore_index : {-100, 1}) {
    for (const int64_t length : {2, 3000, 70'000}) {
      row_call work = {.kind = {cross_entropy},
                       .input = filled(dtype::float32, dense({2, length}), nan),
                       .output = {dtype::float32, dense({2})},
                       .targets = filled(dtype::int32, dense({2}), ignore_index),
                       .ignore_index = ignore_index};
      EXPECT_EQ(on_device().run(work)[0], std::vector<uint64_t>(2, 0));
      work.kind.is_backward = true;
      work.gradient = float32s({-1, nan});
      work.output.where = work.input.where();
      EXPECT_EQ(on_device().run(work)[0], std::vector<uint64_t>(2 * length, 0));
    }
  }
}

}  // namespace
}  // namespace warpfold::test
