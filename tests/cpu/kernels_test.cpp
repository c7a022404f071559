#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cfenv>

#include "cpu/tuning.hpp"
#include "direct_call.hpp"

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace warpfold::detail::cpu {
namespace {

using floats = view<const float>;
constexpr const char* caps[] = {"portable", "avx2", "avx512"};

TEST(Targets, ACapIsHonouredAndAnUnknownOneRefused) {
  EXPECT_STREQ(best_target("portable").name, "portable");
  EXPECT_STREQ(best_target("SSE4").name, "portable");
  EXPECT_STRNE(best_target("avx2").name, "AVX-512");
#ifdef __aarch64__
  EXPECT_EQ(&best_target("neon"), &best_target(nullptr));
#else
  EXPECT_STREQ(best_target("neon").name, "portable");
#endif
  EXPECT_EQ(&best_target(""), &best_target(nullptr));
  EXPECT_THROW(best_target("avx3"), error);
}

// The one operation that tests of the front doors can only hold to a bound.
TEST(Targets, LogsumexpHasTheSameBitsOnEachTargetAndInEachLayout) {
  for (const std::int64_t length : {3, 33, 1000, 70001}) {
    constexpr std::int64_t rows = 19;
    const std::vector<float> values = random_floats(rows * length);
    std::vector<float> transposed(values.size());
    for (std::int64_t i = 0; i < rows * length; ++i) transposed[i % length * rows + i / length] = values[i];
    const floats by_rows(values.data(), {rows, length});
    const auto expected = reduced(reduction::logsumexp, by_rows, {.axes = {1}}, best_target("portable"));
    for (const char* cap : caps) {
      for (const floats& input : {by_rows, floats(transposed.data(), {rows, length}, {1, rows})})
        EXPECT_EQ(reduced(reduction::logsumexp, input, {.axes = {1}}, best_target(cap)), expected) << cap;
    }
  }
}

TEST(Tiles, ATransposedTotalTooLongForAnyTileHasTheBitsOfItsCopy) {
  constexpr std::int64_t runs = 21;
  constexpr std::int64_t period = 70001;
  const std::vector<float> values = random_floats(runs * period);
  std::vector<float> packed(values.size());
  for (std::int64_t i = 0; i < runs * period; ++i) packed[i] = values[i % period * runs + i / period];
  for (const int threads : {1, 5}) {
    set_thread_count(threads);
    for (const reduction op : {reduction::sum, reduction::var, reduction::argmax})
      EXPECT_EQ(reduced(op, floats(values.data(), {runs, period}, {1, runs})), reduced(op, packed))
          << name(op);
  }
  set_thread_count(0);
}

// Only a large input that needs no copy gets large tiles, so a mask that keeps everything forces small ones.
TEST(Tiles, LargeOnesGiveTheBitsOfSmallOnes) {
  const std::vector<float> values = random_floats(tuning::large_input_bytes / 3);
  const bool keep = true;
  for (const std::int64_t length : {1000, 4096, 70001}) {
    const floats input(values.data(), {std::ssize(values) / length, length});
    for (const reduction op : {reduction::sum, reduction::var, reduction::argmax}) {
      for (const int axis : {0, 1}) {
        EXPECT_EQ(reduced(op, input, {.axes = {axis}}),
                  reduced(op, input, {.axes = {axis}, .where = view<const bool>(&keep, {1})}))
            << name(op) << " of length " << length << " along " << axis;
      }
    }
  }
}

// Kernels load whole vectors, and must not leave the array for them.
TEST(Tiles, NothingIsReadPastAnArrayOrInItsGaps) {
  const std::int64_t page = sysconf(_SC_PAGESIZE) / std::int64_t{sizeof(float)};
  const std::size_t page_bytes = page * sizeof(float);
  constexpr std::int64_t rows = 6;
  void* memory = mmap(nullptr, 2 * rows * page_bytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ASSERT_NE(memory, MAP_FAILED);
  auto* start = static_cast<float*>(memory);
  for (std::int64_t row = 0; row < rows; ++row)
    ASSERT_EQ(mprotect(start + (2 * row + 1) * page, page_bytes, PROT_NONE), 0);

  for (const char* cap : caps) {
    for (std::int64_t length = 1; length <= 130; ++length) {
      const std::vector<std::int64_t> offsets = {0, length / 3, length - 1, length};
      reduced(reduction::dot, floats(start + page - length, {length}), {.offsets = input_view(offsets)},
              best_target(cap));
      for (const int axis : {0, 1}) {
        const floats packed(start + page - rows * length, {rows, length});
        const floats gapped(start + page - length, {rows, length}, {2 * page, 1});
        for (const floats& input : {packed, gapped, packed.flip(0)})
          reduced(reduction::dot, input, {.axes = {axis}}, best_target(cap));
        const view<const bool> mask(reinterpret_cast<const bool*>(start + page) - length, {rows, length},
                                    {8 * page, 1});
        for (const reduction op : {reduction::sum, reduction::var})
          reduced(op, gapped, {.axes = {axis}, .where = mask}, best_target(cap));
      }
    }
  }
  munmap(memory, 2 * rows * page_bytes);
}

TEST(FloatEnvironment, TheCallersModesChangeNothingAndAreRestored) {
  std::vector<float> values = random_floats(1 << 20);
  for (float& value : values) value *= 0x1p-128F;
  set_thread_count(3);
  std::fenv_t before;
  std::fegetenv(&before);
  std::fesetround(FE_UPWARD);
  std::feclearexcept(FE_ALL_EXCEPT);
#ifdef __x86_64__
  constexpr unsigned flush_subnormals = 0x8040;
  const unsigned modes = _mm_getcsr() | flush_subnormals;
  _mm_setcsr(modes);
#endif
  const auto disturbed = reduced(reduction::sum, values);
#ifdef __x86_64__
  EXPECT_EQ(_mm_getcsr(), modes);
#endif
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  std::fesetenv(&before);
  set_thread_count(1);
  EXPECT_EQ(disturbed, reduced(reduction::sum, values));
  set_thread_count(0);
}

}  // namespace
}  // namespace warpfold::detail::cpu
