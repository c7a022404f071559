// An accumulator as bytes.
#include <string>

#include "exact/fixture.hpp"
#include "support/refusal.hpp"

namespace warpfold::test {
namespace {

using ExactStoredForm = accumulator_test;
INSTANTIATE_TEST_SUITE_P(, ExactStoredForm, testing::Values(device_id::cpu(), device_id::cuda()),
                         device_suffix);

using bytes = std::vector<std::byte>;

// Version 1 of the float32 moments of 1.5, -2^100 and 2^-149, built from the documented layout with rational
// arithmetic. Every later release must read it.
constexpr std::string_view golden_hex =
    "574645580100030c03000000000000000800000001000000000000000000000000000000000030000000000000000000"
    "000000fe0000000000000000000000000100000000000000000000000000000000000000000000000000000000000000"
    "000000000009000000000000000000000000000000000000000000000000040000000000000000000000000000000000"
    "65f6badd";

bytes golden() {
  bytes form;
  for (std::size_t i = 0; i < golden_hex.size(); i += 2)
    form.push_back(static_cast<std::byte>(std::stoi(std::string(golden_hex.substr(i, 2)), nullptr, 16)));
  return form;
}

// With one byte changed, and the checksum made to match.
bytes golden_with(std::size_t offset, int value) {
  bytes form = golden();
  form[offset] = static_cast<std::byte>(value);
  std::uint32_t hash = 0x811c9dc5;
  for (std::size_t i = 0; i + 4 < form.size(); ++i)
    hash = (hash ^ static_cast<std::uint32_t>(form[i])) * 0x01000193;
  for (std::size_t i = 0; i < 4; ++i) form[form.size() - 4 + i] = static_cast<std::byte>(hash >> (8 * i));
  return form;
}

TEST_P(ExactStoredForm, IsTheCommittedOne) {
  EXPECT_EQ(holding(array_of(dtype::float32, {1.5, -0x1p100, 0x1p-149}), exact_kind::moments).to_bytes(),
            golden());
  ExactSum loaded = ExactSum::from_bytes(golden(), device());
  EXPECT_EQ(loaded.kind(), exact_kind::moments);
  EXPECT_EQ(loaded.dtype(), dtype::float32);
  EXPECT_EQ(loaded.count(), 3);
  loaded.add(upload(array_of(dtype::float32, {0x1p100, -1.5})));
  EXPECT_EQ(loaded.result<float>(), 0x1p-149F);
}

TEST_P(ExactStoredForm, HasTheDocumentedSizes) {
  const auto expect_limbs = [&](dtype type, int64_t values, int64_t products) {
    for (const auto& [kind, limbs] : {std::pair{exact_kind::sums, values},
                                      {exact_kind::products, products},
                                      {exact_kind::moments, values + products}}) {
      EXPECT_EQ(ExactSum::word_count(type, kind), 6 + limbs);
      EXPECT_EQ(empty(type, kind).to_bytes().size(), 24 + 4 * limbs);
    }
  };
  for (const dtype type : {dtype::float16, dtype::bfloat16, dtype::float32}) expect_limbs(type, 11, 20);
  for (const dtype type : {dtype::boolean, dtype::int8, dtype::uint64}) expect_limbs(type, 5, 7);
  expect_limbs(dtype::float64, 68, 134);
}

TEST_P(ExactStoredForm, RestoresTheWordsAndIsTheSameOnTheCpu) {
  for (const exact_kind kind : exact_kinds) {
    for (const dtype type : all_dtypes) {
      std::vector<array> inputs = {hard_values(type, dense({3000}), random()), array(type, dense({0})),
                                   array_of(type, {0, 0})};
      if (is_float(type)) {
        for (const number special : {inf, -inf, nan}) inputs.push_back(array_of(type, {-1, special, -inf}));
        for (const number other : {-0.0L, -1.0L}) inputs.push_back(array_of(type, {-0.0L, other}));
      }
      for (array& values : inputs) {
        const ExactSum original = holding(values, kind);
        ExactSum restored = holding(array_of(type, {1}), kind);
        restored.load(original.to_bytes());
        EXPECT_EQ(words_of(restored), words_of(original)) << name(type);

        ExactSum on_cpu(type, kind);
        on_cpu.add(values.view_at(values.bytes().data(), device_id::cpu()));
        EXPECT_EQ(on_cpu.to_bytes(), original.to_bytes()) << name(type);
      }
      EXPECT_EQ(empty(type, kind).to_bytes(), holding(inputs[1], kind).to_bytes());
    }
  }
}

TEST_P(ExactStoredForm, AnyFaultIsRefusedByName) {
  ExactSum total = holding(array_of(dtype::float32, {7}), exact_kind::moments);
  const std::vector<int64_t> before = words_of(total);
  const auto refused = [&](const bytes& form, std::initializer_list<std::string_view> words) {
    return throws([&] { total.load(form); }, WF_INVALID_ARGUMENT, words);
  };
  const bytes whole = golden();
  for (std::size_t i = 0; i < whole.size(); ++i) {
    EXPECT_TRUE(refused({whole.begin(), whole.begin() + i}, {"truncated"})) << i;
    bytes flipped = whole;
    flipped[i] ^= std::byte{0x10};
    EXPECT_TRUE(refused(flipped, {"the stored state"})) << i;
  }
  bytes longer = whole;
  longer.push_back({});
  EXPECT_TRUE(refused(longer, {"149 bytes", "148"}));
  EXPECT_TRUE(refused(golden_with(0, 'X'), {"not an exact accumulator"}));
  EXPECT_TRUE(refused(golden_with(4, 3), {"unknown version 3"}));
  EXPECT_TRUE(refused(golden_with(6, 5), {"corrupt", "kind 5"}));
  EXPECT_TRUE(refused(golden_with(7, 0), {"corrupt", "dtype 0"}));
  EXPECT_TRUE(refused(golden_with(15, 0x80), {"corrupt", "count"}));
  for (const int flags : {0, 9, 24}) EXPECT_TRUE(refused(golden_with(16, flags), {"corrupt", "flags"}));

  EXPECT_TRUE(throws([&] { total.load(empty(dtype::float16, exact_kind::moments).to_bytes()); },
                     WF_UNSUPPORTED_TYPE, {"stored state", "moments of float16", "moments of float32"}));
  EXPECT_TRUE(throws([&] { total.load(empty(dtype::float32).to_bytes()); }, WF_UNSUPPORTED_TYPE,
                     {"sums of float32"}));
  EXPECT_TRUE(throws([&] { return ExactSum::from_bytes(golden_with(5, 1), device()); }, WF_INVALID_ARGUMENT,
                     {"version 257"}));
  EXPECT_EQ(words_of(total), before);
}

}  // namespace
}  // namespace warpfold::test
