// Every call has the reference's bits, on both sides of each change of method.
#include <set>

#include "rows/fixture.hpp"
#include "support/setting.hpp"

namespace warpfold::test {
namespace {

// A GPU changes its method at each power of two.
std::set<int64_t> lengths_around_powers(int least_power, int greatest_power) {
  std::set<int64_t> lengths;
  for (int power = least_power; power <= greatest_power; ++power) {
    const int64_t edge = int64_t{1} << power;
    lengths.insert({edge - 1, edge, edge + 1, edge + 8, edge / 2 * 3});
  }
  return lengths;
}

class length_test : public row_test {
 protected:
  // float32 and bfloat16 have the fast paths. The third call has any types, and perhaps a mask.
  void check_usual_types(row_kind kind, const layout& input) {
    check_rows(draw(kind, {dtype::float32}, {input}));
    check_rows(draw(kind, {dtype::bfloat16}, {input}));
    check_rows(draw(kind, {.input = input, .has_mask = random().chance(0.5), .has_parameters = false}));
  }

  void check_short_rows(row_kind kind) {
    for (const int64_t length : lengths_around_powers(1, 8))
      check_usual_types(kind, dense({200 + random().below(200), length}));
    for (const int64_t length : lengths_around_powers(9, 14))
      check_usual_types(kind, dense({length < 4000 ? 37 : 5, length}));
  }

  // The reference takes most of the time here, so each length gets one call.
  void check_long_rows(row_kind kind) {
    check_usual_types(kind, dense({3, 50'257}));
    for (const int64_t length : lengths_around_powers(15, 16)) check_usual_types(kind, dense({3, length}));
    bool is_single = random().chance(0.5);
    for (const int64_t length : lengths_around_powers(17, 20)) {
      is_single = !is_single;
      check_rows(draw(kind, {is_single ? dtype::float32 : dtype::bfloat16}, {dense({2, length})}));
    }
    for (const int64_t length : {131'073, 262'144, 600'001})
      check_rows(draw(kind, {dtype::float64}, {.input = dense({2, length}), .has_mask = length % 2 == 1}));
    check_rows(draw(kind, {.input = dense({1, (1 << 22) + 9}), .in_place = overwritten::input}));
  }

  void check_lengths(row_kind kind) {
    check_short_rows(kind);
    check_long_rows(kind);
  }
};

WARPFOLD_ROW_SUITE(RowLengths, length_test);

TEST_P(RowLengths, Softmax) { check_lengths({softmax}); }
TEST_P(RowLengths, SoftmaxBackward) { check_lengths({softmax, true}); }
TEST_P(RowLengths, LogSoftmax) { check_lengths({log_softmax}); }
TEST_P(RowLengths, LogSoftmaxBackward) { check_lengths({log_softmax, true}); }
TEST_P(RowLengths, RmsNorm) { check_lengths({rms_norm}); }
TEST_P(RowLengths, RmsNormBackward) { check_lengths({rms_norm, true}); }
TEST_P(RowLengths, LayerNorm) { check_lengths({layer_norm}); }
TEST_P(RowLengths, LayerNormBackward) { check_lengths({layer_norm, true}); }
TEST_P(RowLengths, CrossEntropy) { check_lengths({cross_entropy}); }
TEST_P(RowLengths, CrossEntropyBackward) { check_lengths({cross_entropy, true}); }

WARPFOLD_ROW_SUITE(RowShapes, row_test);

TEST_P(RowShapes, EveryShortLength) {
  for (int64_t length = 1; length <= 70; ++length)
    check_every_kind({dense({1 + random().below(40), length})});
}

TEST_P(RowShapes, EveryTypeAndUsualMixture) {
  using enum dtype;
  const row_types mixtures[] = {{float16},
                                {bfloat16},
                                {float32},
                                {float64},
                                {.input = bfloat16, .parameter = float32},
                                {.input = float16, .parameter = float32},
                                {.input = bfloat16, .output = float32},
                                {.input = float16, .output = float64},
                                {.input = float32, .output = float64},
                                {.input = float32, .gradient = bfloat16, .parameter = float16},
                                {.input = float32, .parameter = float64},
                                {.input = bfloat16, .parameter_gradient = float32},
                                {.input = float32, .parameter_gradient = float64}};
  for (const row_kind kind : all_row_kinds) {
    for (const extents& shape : {extents{33, 24}, extents{9, 1001}, extents{3, 8192}}) {
      for (const row_types types : mixtures) check_rows(draw(kind, types, {dense(shape)}));
      if (!kind.is_backward) continue;
      check_rows(draw(kind, {.input = float32, .output = bfloat16}, {dense(shape)}));
      check_rows(
          draw(kind, {.input = float64, .output = float16, .parameter_gradient = bfloat16}, {dense(shape)}));
    }
  }
}

TEST_P(RowShapes, MisalignedAndPaddedRows) {
  for (const int64_t length : {8, 63, 128, 1001, 4096, 20'001}) {
    for (const int64_t shift : {1, 2, 7}) {
      const layout input = padded(length < 2000 ? 19 : 3, length, random().pick({0, 1, 8})).shifted(shift);
      check_every_kind({.input = input, .has_mask = shift == 2});
      // The other arrays are then aligned otherwise than the input.
      for (const row_kind kind : all_row_kinds) {
        row_call work = draw(kind, {random().pick({dtype::float32, dtype::bfloat16})}, {input});
        work.output.where = dense(work.output.where.shape).shifted(random().below(4));
        check_rows(work);
      }
    }
  }
}

TEST_P(RowShapes, AnyStrides) {
  for (const extents& shape :
       {extents{50, 5}, extents{7, 3, 130}, extents{2, 3, 2, 1500}, extents{3, 70'001}}) {
    for (int repeat = 0; repeat < 3; ++repeat)
      check_every_kind({.input = scrambled(shape, random()), .has_mask = repeat == 0, .scrambles = true});
    check_every_kind({dense(shape).broadcast(0)});
    check_every_kind({dense(shape).broadcast(shape.size() - 1)});
    check_every_kind({dense(shape).flipped(shape.size() - 1)});
  }
}

TEST_P(RowShapes, SoftmaxAlongOtherAxes) {
  for (const row_kind kind : all_row_kinds) {
    if (!kind.is_softmax()) continue;
    for (const int64_t length : {3, 4, 5, 8, 17, 32, 33, 100, 128, 257, 1000, 1024, 2049, 4096, 10'000}) {
      for (const int64_t width : {int64_t{2}, int64_t{32}, 33 + 30'000 / length}) {
        const row_geometry shape = {
            .input = dense({length, width}), .axis = 0, .has_mask = random().chance(0.3)};
        check_rows(width == 32 ? draw(kind, {dtype::float32}, shape) : draw(kind, shape));
      }
    }
    for (int axis = -4; axis < 4; ++axis)
      check_rows(draw(kind, {.input = dense({5, 21, 6, 40}), .axis = axis, .has_mask = axis < 0}));
    check_rows(draw(kind, {.input = dense({70'001, 3}), .axis = 0}));
  }
}

TEST_P(RowShapes, InPlace) {
  for (const int64_t length : {1, 7, 64, 1001, 4096, 16'385, 140'003}) {
    for (const overwritten below : {overwritten::input, overwritten::gradient}) {
      for (const row_kind kind : all_row_kinds) {
        const dtype type = random().pick(float_dtypes);
        const layout input = dense({length < 2000 ? 70 : 3, length});
        check_rows(draw(kind, {type}, {.input = input, .has_mask = random().chance(0.3), .in_place = below}));
        if (length < 2000)
          check_rows(draw(kind, {type}, {.input = input.stored_as({1, 0}), .in_place = below}));
      }
    }
  }
}

TEST_P(RowShapes, ParameterGradientsOverAnyNumberOfRows) {
  for (const row_function norm : {rms_norm, layer_norm}) {
    for (const int64_t rows :
         {1, 2, 3, 7, 8, 9, 31, 33, 64, 131, 132, 133, 264, 265, 1000, 1024, 1025, 4097}) {
      for (const int64_t length : {5, 64, rows < 300 ? 4096 : 264})
        check_rows(
            draw({norm, true}, {random().pick({dtype::float32, dtype::bfloat16})}, {dense({rows, length})}));
    }
    check_rows(draw({norm, true}, {dense({3, 5, 7, 11, 40}).stored_as({2, 0, 3, 1, 4}).flipped(1)}));
  }
}

TEST_P(RowShapes, ParameterGradientsOfLargeBatches) {
  for (const row_function norm : {rms_norm, layer_norm}) {
    for (const extents& shape : {extents{300'007, 8}, extents{262'144, 3}, extents{3001, 768},
                                 extents{300, 8200}, extents{70, 40'000}, extents{9, 200'001}})
      check_rows(draw({norm, true}, {dtype::float32}, {dense(shape)}));
    check_rows(draw({norm, true}, {.input = dtype::bfloat16, .parameter = dtype::float32},
                    {.input = dense({1100, 2048}), .in_place = overwritten::gradient}));
  }
}

TEST_P(RowShapes, ManyRows) {
  for (const extents& shape : {extents{140'001, 2}, extents{5000, 100}, extents{300, 2056}})
    check_every_kind({dense(shape)});
  for (const row_kind kind : {row_kind{softmax}, row_kind{cross_entropy, true}})
    check_rows(draw(kind, {dtype::bfloat16}, {dense({140, 33'000})}));
}

TEST_P(RowShapes, RandomCalls) {
  const uint64_t first = first_seed(random());
  for (uint64_t seed = first; seed < first + case_count(3000); ++seed) {
    const int64_t most = seed % 50 == 0 ? 600'000 : seed % 4 == 0 ? 40'000 : 1000;
    expect(runs_right(arbitrary_row_call(seed, most), on_device()) << how_to_repeat(seed));
  }
}

using RowThreads = row_test;
INSTANTIATE_TEST_SUITE_P(, RowThreads, testing::Values(device_id::cpu()), device_suffix);

TEST_P(RowThreads, ChangeNoBit) {
  for (const extents& shape :
       {extents{100'003, 5}, extents{1001, 777}, extents{37, 30'000}, extents{7, 140'001}}) {
    for (const row_kind kind : all_row_kinds) {
      const row_call work = draw(kind, {.input = dense(shape), .in_place = overwritten::input});
      const auto expected = reference_bits(work);
      for (const int count : {1, 2, 3, 8, 33}) {
        set_thread_count(count);
        if (on_device().run(work) != expected)
          expect(failure(work, "on " + std::to_string(count) + " threads"));
      }
    }
  }
  set_thread_count(0);
}

}  // namespace
}  // namespace warpfold::test
