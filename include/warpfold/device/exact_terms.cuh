// Turning a batch of values into pieces for the table.
#pragma once

#include <concepts>
#include <cstdint>

#include "warpfold/device/exact_elements.cuh"
#include "warpfold/device/exact_table.cuh"
#include "warpfold/exact/terms.hpp"

namespace warpfold::detail {

// sign * magnitude * 2^position least subnormals. An infinity or a NaN is taken for one more binade: once one
// has been counted, the limbs no longer matter.
template <class Float>
struct float_parts {
  static constexpr int fraction_bits = sizeof(Float) == 4 ? 23 : 20;  // Of the top word.
  static constexpr int exponent_mask = 0x7fffffff >> fraction_bits << fraction_bits;

  wrapping<Float> magnitude;
  int position;
  int top;  // The word that has the sign bit.

  WARPFOLD_DEVICE explicit float_parts(Float value) {
    constexpr int low_bits = 8 * sizeof(Float) - 32;
    const auto bits = bit_cast<wrapping<Float>>(value);
    top = static_cast<int>(bits >> low_bits);
    // Taking one less than the exponent away leaves the hidden bit behind.
    const int above = greater((top & exponent_mask) - (1 << fraction_bits), 0);
    magnitude = static_cast<std::uint32_t>((top & 0x7fffffff) - above);
    if constexpr (low_bits != 0) magnitude = magnitude << low_bits | static_cast<std::uint32_t>(bits);
    position = above >> fraction_bits;
  }
};

// A float32 as number * 2^(Step * step) least subnormals, by way of the float units: the integer ones have
// half their speed, and enough to do. No multiplication rounds but the first, which only picks the step.
template <int Step>
struct stepped_float {
  float number;  // A whole one, under 2^(23 + Step).
  int step;

  // With a step that is chosen `Lower` bits lower, and the number's last `Dropped` bits left off.
  template <int Lower = 0, int Dropped = 0>
  WARPFOLD_DEVICE static stepped_float of(float value) {
    constexpr std::uint32_t step_bits = (256 - Step) << 23;
    const std::uint32_t exponent = bit_cast<std::uint32_t>(multiply(value, 0.5F / (1 << Lower))) & step_bits;
    const float scaled = multiply(value, bit_cast<float>(bit_cast<std::uint32_t>(0x1p124F) - exponent));
    return {multiply(scaled, 0x1p25F / (1 << Dropped)), static_cast<int>(exponent / (Step << 23))};
  }
};

// A 16-bit float ends in 13 zeros as a float32. From a step that is 3 bits lower it ends in a whole row of
// them, and without that its number is under 2^(10 + Step).
template <int Step>
WARPFOLD_DEVICE stepped_float<Step> stepped_short(float value) {
  return stepped_float<Step>::template of<3, 16>(value);
}

// A whole number under 2^22 in magnitude, without the slow unit that converts.
WARPFOLD_DEVICE int small_integer(float number) {
  constexpr float anchor = 0x1.8p23F;  // Its last bit is worth 1.
  return __float_as_int(add(number, anchor)) - __float_as_int(anchor);
}

// The word that has the sign and the exponent.
WARPFOLD_DEVICE int top_word(float value) { return __float_as_int(value); }
WARPFOLD_DEVICE int top_word(double value) { return __double2hiint(value); }

WARPFOLD_DEVICE int sign_of(int word) { return (word >> 31) | 1; }

// The 32-bit parts of a number, lowest first.
template <class Number>
WARPFOLD_DEVICE words_of<Number> parts_of(Number number) {
  return bit_cast<words_of<Number>>(number);
}

// What one thread adds to the table. `Kind` products without `Paired` are squares.
template <class Widest, exact_kind Kind, bool Paired>
class exact_terms {
  using Value = typename exact_elements<Widest>::value;
  static constexpr bool is_short = std::same_as<Widest, short_float>;

 public:
  static constexpr exact::format format = exact::format_of(Kind, dtype_of<Value>);
  using table = exact_table<format.words()>;
  using input = source<exact_elements<Widest>, Paired, true>;
  using value = typename input::value;

  WARPFOLD_DEVICE exact_terms(const table& cells, dtype type)
      : cells_(cells), signed_(type != dtype::uint64) {}

  // Bit j of `kept` says whether value j counts.
  template <int N>
  WARPFOLD_DEVICE void add(value (&values)[N], std::uint32_t kept) {
    constexpr std::uint32_t all = (std::uint64_t{1} << N) - 1;
    count_ += N;
    if ((kept & all) != all) {
      count_ -= __popc(~kept & all);
      WARPFOLD_UNROLL
      for (int j = 0; j < N; ++j) values[j] = pick((kept >> j & 1) != 0, values[j], nothing());
    }
    WARPFOLD_UNROLL
    for (const value& each : values) add_one(each);
    if constexpr (std::floating_point<Value>) {
      float probe = 0;
      WARPFOLD_UNROLL
      for (const value& each : values) probe = examine(each, probe);
      if (is_nan(probe)) count_specials(values);
    }
  }

  // Puts the counters in the table too.
  WARPFOLD_DEVICE void finish() const {
    const bool squares = Kind == exact_kind::products && !Paired;
    cells_.count(exact::word::count, count_);
    cells_.count(exact::word::not_minus_zero, (squares ? count_ > 0 : signs_ >= 0) ? 1 : 0);
  }

 private:
  static constexpr int values_word = format.values.first;
  static constexpr int products_word = format.products.first;

  // Its term is -0.
  WARPFOLD_DEVICE static value nothing() {
    if constexpr (Paired) {
      return {-Value{}, Value{}};
    } else {
      return -Value{};
    }
  }

  // Notes the sign. `probe` becomes NaN for any infinity or NaN, and for the few largest doubles.
  WARPFOLD_DEVICE float examine(const value& each, float probe) {
    const auto after = [](int top, float before) { return __fmaf_rn(__int_as_float(top), 0, before); };
    if constexpr (Paired) {
      signs_ &= top_word(each.first) ^ top_word(each.second);
      return after(top_word(each.first), after(top_word(each.second), probe));
    } else {
      signs_ &= top_word(each);
      return after(top_word(each), probe);
    }
  }

  // A square lies on a row's edge if its root is shifted to half of one.
  WARPFOLD_DEVICE void add_one(float number) const {
    if constexpr (Kind != exact_kind::products) {
      const auto x = stepped_float<16>::of(number);
      cells_.template add<3>(values_word, x.step, parts_of(__float2ll_rz(x.number)).word);
    }
    if constexpr (Kind != exact_kind::sums) {
      const auto x = stepped_float<8>::of(number);
      const int root = __float2int_rz(x.number);
      cells_.template add<4>(products_word, x.step, parts_of(std::int64_t{root} * root).word);
    }
  }

  WARPFOLD_DEVICE void add_one(float number) const
    requires is_short
  {
    if constexpr (Kind != exact_kind::products) {
      const auto x = stepped_short<16>(number);
      cells_.template add<2>(values_word, x.step + 1, parts_of(std::int64_t{__float2int_rz(x.number)}).word);
    }
    if constexpr (Kind != exact_kind::sums) {
      const auto x = stepped_short<8>(number);
      const int root = small_integer(x.number);
      cells_.template add<2>(products_word, x.step + 2, parts_of(std::int64_t{root} * root).word);
    }
  }

  WARPFOLD_DEVICE void add_one(double number) const {
    const float_parts x(number);
    if constexpr (Kind != exact_kind::products) {
      const auto [low, high] = parts_of(x.magnitude).word;
      const int shift = x.position & 15;
      const std::uint32_t shifted[] = {low << shift, __funnelshift_l(low, high, shift),
                                       __funnelshift_l(high, 0, shift)};
      cells_.template add<4>(values_word, x.position >> 4, shifted, sign_of(x.top));
    }
    if constexpr (Kind != exact_kind::sums) {
      const std::uint64_t root = x.magnitude << (x.position & 7);
      cells_.template add<8>(products_word, x.position >> 3, parts_of(uint128{root} * root).word);
    }
  }

  template <std::floating_point Float>
  WARPFOLD_DEVICE void add_one(const value_pair<Float>& pair) const {
    const float_parts x(pair.first);
    const float_parts y(pair.second);
    const int position = x.position + y.position;
    const int sign = sign_of(x.top ^ y.top);
    // Each factor has room for half of the shift.
    const auto left = x.magnitude << (position & 8);
    const auto right = y.magnitude << (position & 7);
    if constexpr (sizeof(Value) == 4) {
      cells_.template add<4>(products_word, position >> 4, parts_of(std::uint64_t{left} * right).word, sign);
    } else {
      cells_.template add<8>(products_word, position >> 4, parts_of(uint128{left} * right).word, sign);
    }
  }

  WARPFOLD_DEVICE void add_one(const value_pair<float>& pair) const
    requires is_short
  {
    const auto x = stepped_short<8>(pair.first);
    const auto y = stepped_short<8>(pair.second);
    const int steps = x.step + y.step;
    const int left = small_integer(x.number) << (steps & 1) * 8;  // A step is half a row.
    cells_.template add<3>(products_word, (steps >> 1) + 2,
                           parts_of(std::int64_t{left} * small_integer(y.number)).word);
  }

  WARPFOLD_DEVICE void add_one(std::int64_t number) const {
    const std::uint64_t magnitude = magnitude_of(number);
    if constexpr (Kind != exact_kind::products)
      cells_.template add<4>(values_word, 0, parts_of(magnitude).word, integer_sign(number));
    if constexpr (Kind != exact_kind::sums)
      cells_.template add<8>(products_word, 0, parts_of(uint128{magnitude} * magnitude).word);
  }

  WARPFOLD_DEVICE void add_one(const value_pair<std::int64_t>& pair) const {
    cells_.template add<8>(products_word, 0,
                           parts_of(uint128{magnitude_of(pair.first)} * magnitude_of(pair.second)).word,
                           integer_sign(pair.first ^ pair.second));
  }

  [[nodiscard]] WARPFOLD_DEVICE int integer_sign(std::int64_t number) const {
    return signed_ && number < 0 ? -1 : 1;
  }
  [[nodiscard]] WARPFOLD_DEVICE std::uint64_t magnitude_of(std::int64_t number) const {
    const auto bits = static_cast<std::uint64_t>(number);
    return integer_sign(number) < 0 ? 0 - bits : bits;
  }

  template <int N>
  WARPFOLD_DEVICE void count_specials(const value (&values)[N]) const {
    unsigned words = 0;
    WARPFOLD_UNROLL
    for (const value& each : values) {
      if constexpr (Paired) {
        words |= 1U << exact::product_of(each.first, each.second).special;
      } else {
        words |= 1U << exact::term_of(Kind == exact_kind::products ? fabs(each) : each).special;
      }
    }
    WARPFOLD_UNROLL
    for (int word = exact::word::nan; word <= exact::word::minus_infinity; ++word)
      cells_.count(word, static_cast<int>(words >> word & 1));
  }

  table cells_;
  bool signed_;
  int count_ = 0;
  int signs_ = -1;  // Negative while every term's sign bit is set.
};

}  // namespace warpfold::detail
