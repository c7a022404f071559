// The suite's own instruments: the reference is the contract's tree, and the checks can fail.
#include <algorithm>

#include "support/fixture.hpp"
#include "support/reference.hpp"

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
    ASSERT_TRUE(are_right(work, results, cpu));
    results.back()[1] ^= 1;
    EXPECT_FALSE(are_right(work, results, cpu)) << to_string(work);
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

}  // namespace
}  // namespace warpfold::test
