// Matrix products of every shape and layout, bit for bit against scalar loops.
#include "support/property_fixture.hpp"

namespace warpfold::test {
namespace {

class product_test : public property_test {
 protected:
  // Each call has a stage of its own, so that its inputs end where their allocations do.
  void check_product(const product_call& work, call_site site = call_site::here()) {
    stage fresh(device());
    expect(runs_right(work, fresh), site);
  }

  // Bits 0 and 1 of `transposed` store a and b column by column.
  product_call draw(dtype type, int64_t rows, int64_t inner, int64_t columns, int transposed) {
    const auto stored = [&](const extents& shape, int bit) {
      return (transposed & bit) != 0 ? dense(shape).stored_as({1, 0}) : dense(shape);
    };
    return random_product(type, stored({rows, inner}, 1), stored({inner, columns}, 2), random());
  }

  // float32 shows any change of order, so it comes in every layout. Another type comes in one.
  void check_shape(int64_t rows, int64_t inner, int64_t columns, call_site site = call_site::here()) {
    for (int transposed = 0; transposed < 4; ++transposed)
      check_product(draw(dtype::float32, rows, inner, columns, transposed), site);
    const dtype other = random().pick({dtype::float16, dtype::bfloat16, dtype::float64});
    check_product(draw(other, rows, inner, columns, random().below(4)), site);
  }
};

class MatmulShapes : public product_test {};
class MatmulTour : public product_test {};
INSTANTIATE_TEST_SUITE_P(, MatmulShapes, testing::Values(device_id::cpu(), device_id::cuda()), device_suffix);
INSTANTIATE_TEST_SUITE_P(, MatmulTour, testing::Values(device_id::cpu(), device_id::cuda()), device_suffix);

// A short visit to every kernel, for the sanitizers.
TEST_P(MatmulTour, EachTypeAndTile) {
  for (const dtype type : float_dtypes) {
    for (const int transposed : {1, 2}) {
      check_product(draw(type, 3, 1300, 68, transposed));
      check_product(draw(type, 8, 300, 4100, transposed));
      check_product(draw(type, 40, 261, 67, transposed));
      check_product(draw(type, 132, 260, 136, transposed));
    }
  }
}

TEST_P(MatmulShapes, RowsOnBothSidesOfEachTileEdge) {
  for (const int64_t rows : {1, 4, 5, 6, 7, 8, 9, 12, 13, 32, 33, 48, 49, 64, 65, 127, 128, 129, 512, 513})
    check_shape(rows, 132, 68);
}

TEST_P(MatmulShapes, ColumnsOnBothSidesOfEachTileEdge) {
  for (const int64_t columns : {1, 2, 15, 16, 17, 31, 32, 33, 63, 64, 65, 128, 129, 256, 257}) {
    check_shape(2, 300, columns);
    check_shape(68, 132, columns);
  }
  for (const int64_t columns : {2048, 2049, 4160}) check_shape(7, 140, columns);
}

TEST_P(MatmulShapes, InnerSizesOnBothSidesOfEachRunAndPanel) {
  for (const int64_t inner : {0,   1,   7,   8,   9,   16,  17,  32,  33,   64,   65,  127,
                              128, 129, 256, 257, 384, 385, 640, 896, 1024, 1025, 1700}) {
    check_shape(3, inner, 64);
    check_shape(36, inner, 40);
  }
  for (const int64_t inner : {16, 129, 896}) check_shape(128, inner, 128);
}

TEST_P(MatmulShapes, InnerSizesOnBothSidesOfAFullStack) {
  for (const int64_t inner : {16'384, 16'385}) {
    check_product(draw(dtype::float32, 33, inner, 33, 2));
    check_product(draw(dtype::float32, 65, inner, 65, 1));
  }
  for (const int64_t inner : {131'072, 131'073, 400'000}) check_product(draw(dtype::float32, 2, inner, 3, 2));
}

TEST_P(MatmulShapes, BatchesThatJoinTheRowsOrTheColumnsOrNeither) {
  const auto check_batch = [&](const layout& a, const layout& b) {
    product_call work = random_product(dtype::float32, a, b, random());
    check_product(work);
    work.output = scrambled(work.output.shape, random());
    check_product(work);
  };
  check_batch(dense({5, 3, 9, 130}), dense({130, 20}));
  check_batch(dense({40, 1, 130}), dense({130, 20}));
  check_batch(dense({20, 130}), dense({40, 130, 1}));
  check_batch(dense({5, 3, 9, 130}).stored_as({0, 2, 1, 3}), dense({5, 1, 130, 20}));
  check_batch(dense({2, 1, 68, 64}).flipped(0), dense({3, 64, 72}));
  check_batch(dense({130}), dense({4, 130, 20}));
  check_batch(dense({4, 20, 130}), dense({130}));
  check_batch(dense({300, 3, 3}), dense({300, 3, 3}));
}

TEST_P(MatmulShapes, RandomCalls) {
  check_drawn(arbitrary_product, 1000, 5000);
  check_drawn(arbitrary_product, 60, 500'000);
}

WARPFOLD_SUITE(MatmulLarge);

// These are too large for scalar loops, so one CPU thread is the reference. On a GPU, the last takes several
// launches.
TEST_P(MatmulLarge, AnyThreadsOrGpuGiveTheBitsOfOneThread) {
  std::vector<std::array<int64_t, 3>> shapes = {
      {1, 1000, 5000}, {8, 3000, 777}, {700, 300, 900}, {9000, 70, 40}};
  if (device().kind == device_kind::cuda)
    shapes.insert(shapes.end(), {{2048, 1100, 2048}, {1500, 16'400, 1500}});
  stage cpu(device_id::cpu());
  for (const auto [rows, inner, columns] : shapes) {
    const product_call work =
        random_product(dtype::float32, dense({rows, inner}), dense({inner, columns}), random());
    set_thread_count(1);
    const auto expected = cpu.run(work);
    for (const int threads : {2, 7, 64}) {
      set_thread_count(threads);
      EXPECT_TRUE(on_device().run(work) == expected) << to_string(work) << " on " << threads << " threads";
    }
  }
  set_thread_count(0);
}

}  // namespace
}  // namespace warpfold::test
