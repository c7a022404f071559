// Reductions of a whole contiguous array.
#include "support/fixture.hpp"

namespace warpfold::test {
namespace {

WARPFOLD_SUITE(Flat);

TEST_P(Flat, EverySignature) {
  for (const signature types : all_signatures()) {
    for (const int64_t size : {1, 2, 7, 64, 333, 4099, 40'001}) check(types, {.input = dense({size})});
  }
}

TEST_P(Flat, EverySignatureWithValuesLeftOut) {
  for (const signature types : all_signatures()) {
    for (const int64_t size : {3, 333, 20'011}) {
      check(types, {.input = dense({size}), .where = dense({size})});
      if (is_float(types.input)) check(types, {.input = dense({size}), .skip_nan = true});
    }
  }
}

TEST_P(Flat, EveryOperationAndTypeOverManyTiles) {
  for (const signature types : default_signatures())
    check(types, {.input = dense({300'000 + random().below(99'999)})});
}

TEST_P(Flat, EverySizeUpTo1100) {
  for (int64_t size = 0; size <= 1100; ++size) sweep({.input = dense({size})});
}

TEST_P(Flat, SizesAroundPowersOfTwo) {
  for (int power = 10; power <= 22; ++power) {
    for (const int64_t step : {-1, 0, 1})
      sweep({.input = dense({(int64_t{1} << power) + step})}, power <= 17 ? 8 : 1);
  }
}

// The set bits of a size are the subtrees on the tree's right edge.
TEST_P(Flat, SizesWithRaggedRightEdges) {
  for (int power = 10; power <= 21; ++power) {
    const int64_t base = int64_t{1} << power;
    for (const int64_t size : {base + base / 2, base + base / 3, (base + random().below(base)) | 1})
      sweep({.input = dense({size})});
  }
}

TEST_P(Flat, EveryMisalignment) {
  constexpr int widest_vector_bytes = 64;
  for (const dtype type : all_dtypes) {
    for (int64_t shift = 1; shift < widest_vector_bytes / size_of(type); ++shift) {
      for (const int64_t size : {5, 300, 17'001}) {
        const layout input = dense({size}).shifted(shift);
        const layout other = dense({size}).shifted(random().below(16));
        const auto with = [&](reduction op) { return signature{op, type, result_types(op, type)[0]}; };
        check(with(reduction::sum), {.input = input});
        check(with(reduction::dot), {.input = input, .partner = other});
        check(with(reduction::argmax), {.input = input, .where = other});
      }
    }
  }
}

TEST_P(Flat, EveryOperationAndTypeMisaligned) {
  for (const signature types : default_signatures()) check(types, {.input = dense({33'333}).shifted(1)});
}

// Random data hides one lost value from an operation that a single value decides.
TEST_P(Flat, OneValueDecidesWhereverItLies) {
  constexpr int64_t size = (1 << 17) + 3;
  for (const dtype type : {dtype::boolean, dtype::int16, dtype::bfloat16, dtype::float32, dtype::uint64}) {
    for (int64_t edge = 1; edge < size; edge *= 2) {
      for (const int64_t index : {edge - 1, edge, size - edge}) {
        array zeros = filled(type, dense({size}), 0);
        zeros.set(index, encode(type, 1));
        expect_result({reduction::argmax, zeros}, {static_cast<number>(index)});
        expect_result({reduction::minmax, zeros}, {0, 1});
        expect_result({reduction::any, zeros}, {1});
        expect_result({reduction::norm, zeros}, {1});
        array ones = filled(type, dense({size}), 1);
        ones.set(index, 0);
        expect_result({reduction::argmin, ones}, {static_cast<number>(index)});
        expect_result({reduction::all, ones}, {0});
      }
    }
  }
}

}  // namespace
}  // namespace warpfold::test
