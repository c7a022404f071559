// The suite's own instruments: the reference is the contract's tree, and the checks can fail.
#include <algorithm>

#include "support/any_call.hpp"
#include "support/fixture.hpp"
#include "support/random_scan.hpp"
#include "support/random_values.hpp"
#include "support/reference.hpp"
#include "support/scan_reference.hpp"

namespace warpfold::test {
namespace {

// Draws the tree over one letter a value, where '.' is left out.
std::string drawn(std::string_view letters) {
  std::vector<std::optional<std::string>> leaves;
  for (const char letter : letters)
    leaves.push_back(letter == '.' ? std::nullopt : std::optional(std::string{letter}));
  return tree(leaves,
              [](const std::string& left, const std::string& right) { return "(" + left + right + ")"; })
      .value_or("none");
}

TEST(Support, TheTreePairsNeighbours) {
  EXPECT_EQ(drawn(""), "none");
  EXPECT_EQ(drawn("abcde"), "(((ab)(cd))e)");
  EXPECT_EQ(drawn("abcdefg"), "(((ab)(cd))((ef)g))");
  EXPECT_EQ(drawn(".bcd..g"), "((b(cd))g)");
}

TEST(Support, AResultThatIsOffByOneBitIsCaught) {
  random_source random(1);
  stage cpu(device_id::cpu());
  for (const signature types : default_signatures()) {
    const call work = random_call(types, {.input = dense({3, 50}), .axes = {1}}, random);
    auto results = cpu.run(work);
    ASSERT_TRUE(are_right(work, results));
    results.back()[1] ^= 1;
    EXPECT_FALSE(are_right(work, results)) << to_string(work);
  }
}

// Moving every value one place keeps a row's values and changes only the shape of its tree.
TEST(Support, RandomDataRevealsAWrongOrder) {
  constexpr int rows = 40;
  random_source random(2);
  for (const reduction op : {reduction::sum, reduction::prod}) {
    for (const signature types : {signature{op, dtype::float16, dtype::float32},
                                  {op, dtype::float32, dtype::float32},
                                  {op, dtype::float32, dtype::float64}}) {
      int revealed = 0;
      for_each_sample(random_call(types, {.input = dense({rows, 5000}), .axes = {1}}, random),
                      [&](sample row) {
                        const uint64_t right = reference_bits(op, types.result, row);
                        std::ranges::rotate(row.values, row.values.begin() + 1);
                        revealed += reference_bits(op, types.result, row) != right ? 1 : 0;
                      });
      EXPECT_GT(revealed, rows / 4) << name(op) << " of " << name(types.input) << " into "
                                    << name(types.result);
    }
  }
}

TEST(Support, RandomDataNeverGivesAForegoneResult) {
  random_source random(3);
  stage cpu(device_id::cpu());
  for (const signature types : all_signatures()) {
    const std::vector<uint64_t> results =
        cpu.run(random_call(types, {.input = dense({24, 1000}), .axes = {1}}, random)).back();
    EXPECT_LT(std::ranges::count(results, results[0]), 24)
        << name(types.op) << " of " << name(types.input) << " into " << name(types.result);
  }
}

TEST(Support, TheReferenceScanIsTheTreeOverEachPrefix) {
  random_source random(1);
  for (const signature types : with_scans(all_signatures())) {
    scan_call work = random_scan(types, {}, {.input = dense({300})}, random);
    sprinkle_special_values(work.input, 0.002, random);
    const std::vector<uint64_t> scanned = reference_bits(work);
    sample prefix{types.input, {}, {}, {}};
    for (const uint64_t value : work.input.elements()) {
      prefix.values.push_back(value);
      prefix.kept.push_back(1);
      const int64_t last = prefix.count++;
      ASSERT_EQ(scanned[last], reference_bits(types.op, types.result, prefix))
          << to_string(work) << ", at " << last;
    }
  }
}

TEST(Support, AGroupOrABinThatIsOffByOneBitIsCaught) {
  stage cpu(device_id::cpu());
  const auto expect_caught = [&](const auto& work) {
    const std::vector<std::vector<uint64_t>> results = cpu.run(work);
    for (std::size_t output = 0; output < results.size(); ++output) {
      if (results[output].empty()) continue;
      auto spoiled = results;
      spoiled[output].back() ^= 1;
      EXPECT_FALSE(are_right(work, spoiled)) << to_string(work);
    }
  };
  for (uint64_t seed = 0; seed < 300; ++seed)
    std::visit(expect_caught, arbitrary_call_with_groups(seed, 200));
}

TEST(Support, AScanOrACountThatIsOffByOneBitIsCaught) {
  stage cpu(device_id::cpu());
  const auto expect_caught = [&](const auto& work) {
    const std::vector<std::vector<uint64_t>> results = cpu.run(work);
    EXPECT_TRUE(are_right(work, results));
    for (std::size_t output = 0; output < results.size(); ++output) {
      auto spoiled = results;
      spoiled[output].back() ^= 1;
      EXPECT_FALSE(are_right(work, spoiled)) << to_string(work);
    }
  };
  random_source random(1);
  expect_caught(random_scan(float32_sum, {}, {.input = dense({100})}, random));
  expect_caught(random_select(dtype::int32, dense({100}), 0.5, random));
  expect_caught(run_offsets_call{array_of(dtype::int8, {1, 1, 2}), dtype::int32, dense({3})});
}

}  // namespace
}  // namespace warpfold::test
