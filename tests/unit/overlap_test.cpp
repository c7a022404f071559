// The overlap checks, against listing every byte.
#include "api/checks/overlap.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "support/layout.hpp"
#include "support/refusal.hpp"

namespace warpfold::test {
namespace {

alignas(8) constexpr std::array<char, 4096> memory{};

struct placed {
  dtype type;
  layout where;

  [[nodiscard]] input_view view() const {
    return {&memory.at(where.origin() * size_of(type)), type, where.shape, where.strides};
  }

  [[nodiscard]] std::set<int64_t> bytes() const {
    std::set<int64_t> all;
    for (const int64_t place : where.places()) {
      for (int byte = 0; byte < size_of(type); ++byte) all.insert(place * size_of(type) + byte);
    }
    return all;
  }
};

placed random_array(random_source& random) {
  placed result{random.pick({dtype::int8, dtype::int16, dtype::int32}), {}};
  result.where.shift = random.below(12);
  for (int left = random.below(4); left > 0; --left) {
    result.where.shape.push_back(random.below(5));
    result.where.strides.push_back(random.below(41) - 20);
  }
  return result;
}

bool are_refused(const input_view& a, const input_view& b) {
  return throws([&] { detail::require_apart(a, "a", b, "b"); }, WF_INVALID_ARGUMENT, {"a overlaps b"});
}

bool is_refused(const input_view& a) {
  return throws([&] { detail::require_distinct_elements(a, "a"); }, WF_INVALID_ARGUMENT,
                {"a overlaps itself"});
}

TEST(Overlap, TwoArraysAreRefusedExactlyWhenTheyShareAByte) {
  random_source random(1);
  for (int repeat = 0; repeat < 10'000; ++repeat) {
    const placed a = random_array(random);
    const placed b = random_array(random);
    const std::set<int64_t> of_b = b.bytes();
    const bool shared = std::ranges::any_of(a.bytes(), [&](int64_t byte) { return of_b.contains(byte); });
    ASSERT_EQ(are_refused(a.view(), b.view()), shared) << name(a.type) << ' ' << to_string(a.where) << '\n'
                                                       << name(b.type) << ' ' << to_string(b.where);
  }
}

TEST(Overlap, ColumnsOfATallTableAreApart) {
  const input_view table(memory.data(), dtype::float32, {1'000'000'000, 8});  // Never read.
  EXPECT_FALSE(are_refused(table.slice(1, 7, 8), table.slice(1, 0, 7)));
  EXPECT_TRUE(are_refused(table.slice(1, 6, 7), table.slice(1, 0, 7)));
}

TEST(Overlap, AnOutputWhoseElementsCollideIsRefused) {
  random_source random(2);
  int collisions = 0;
  for (int repeat = 0; repeat < 10'000; ++repeat) {
    const placed a = random_array(random);
    if (std::ssize(a.bytes()) == a.where.size() * size_of(a.type)) continue;
    ++collisions;
    ASSERT_TRUE(is_refused(a.view())) << to_string(a.where);
  }
  EXPECT_GT(collisions, 100);
}

TEST(Overlap, AnySliceOfADenseOutputIsAccepted) {
  random_source random(3);
  for (int repeat = 0; repeat < 1000; ++repeat) {
    const placed a{dtype::int32, scrambled({3, 1, 4, 5}, random)};
    ASSERT_FALSE(is_refused(a.view())) << to_string(a.where);
  }
}

}  // namespace
}  // namespace warpfold::test
