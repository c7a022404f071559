// Turning a batch of values into digits for the table.
#pragma once

#include <concepts>
#include <cstdint>

#include "warpfold/device/exact/table.cuh"
#include "warpfold/device/load/any_elements.cuh"
#include "warpfold/device/load/source.cuh"
#include "warpfold/exact/terms.hpp"

namespace warpfold::detail {

// A float as sign * magnitude * 2^position, in units of the least subnormal. An infinity or a NaN is treated
// as an ordinary number with the next exponent. That is harmless, because once one is counted the limbs no
// longer matter.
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
    // Subtracting the exponent less one leaves a 1 in the place of the hidden bit, except in a subnormal.
    const int above = greater((top & exponent_mask) - (1 << fraction_bits), 0);
    magnitude = static_cast<std::uint32_t>((top & 0x7fffffff) - above);
    if constexpr (low_bits != 0) magnitude = magnitude << low_bits | static_cast<std::uint32_t>(bits);
    position = above >> fraction_bits;
  }
};

// A float32 as number * 2^(Step * step), in units of the least subnormal. It is computed by the float units,
// because the integer units have half their speed and are busy already. Only the first multiplication can
// round, and it only picks the step.
template <int Step>
struct stepped_float {
  float number;  // A whole number, under 2^(23 + Step).
  int step;

  // The step is chosen as if the value were `Lower` bits smaller, and the number's last `Dropped` bits are
  // left off.
  template <int Lower = 0, int Dropped = 0>
  WARPFOLD_DEVICE static stepped_float of(float value) {
    constexpr std::uint32_t step_bits = (256 - Step) << 23;
    const std::uint32_t exponent = bit_cast<std::uint32_t>(multiply(value, 0.5F / (1 << Lower))) & step_bits;
    const float scaled = multiply(value, bit_cast<float>(bit_cast<std::uint32_t>(0x1p124F) - exponent));
    return {multiply(scaled, 0x1p25F / (1 << Dropped)), static_cast<int>(exponent / (Step << 23))};
  }
};

// As a float32, a 16-bit float ends in at least 13 zeros. With a step that is 3 bits lower, it ends in a
// whole digit of zeros. That digit is dropped, which leaves a number under 2^(10 + Step).
template <int Step>
WARPFOLD_DEVICE stepped_float<Step> stepped_short(float value) {
  return stepped_float<Step>::template of<3, 16>(value);
}

// Converts a whole number under 2^22 in magnitude, without the slow conversion unit.
WARPFOLD_DEVICE int small_integer(float number) {
  constexpr float anchor = 0x1.8p23F;  // Its last bit is worth 1.
  return __float_as_int(add(number, anchor)) - __float_as_int(anchor);
}

// The word that has the sign and the exponent.
WARPFOLD_DEVICE int top_word(float value) { return __float_as_int(value); }
WARPFOLD_DEVICE int top_word(double value) { return __double2hiint(value); }

WARPFOLD_DEVICE int sign_of(int word) { return (word >> 31) | 1; }

// The 32-bit words of a number, lowest first.
template <class Number>
WARPFOLD_DEVICE words_of<Number> parts_of(Number number) {
  return bit_cast<words_of<Number>>(number);
}

// The types that share an exact kernel with `type`: all the integers, both 16-bit floats, or one wider float.
constexpr dtype_set exact_types_with(dtype type) {
  if (!is_float(type)) return integer_types;
  return size_of(type) == 2 ? float_types & types_of_size<2> : set_of(type);
}

// The types that a float64 holds. Pairs of two types, and those of a weighted mean, are widened to that.
inline constexpr dtype_set exact_mixed_types = every_type & ~(integer_types & types_of_size<8>);

// What one thread adds to the table. Types is one of those sets. Products that are not Paired are squares.
// Paired moments are those of a weighted mean: the weights, and their products with the values.
template <dtype_set Types, exact_kind Kind, bool Paired>
class exact_terms {
  using Value = std::conditional_t<Types == integer_types, std::int64_t,
                                   std::conditional_t<contains(Types, dtype::float64), double, float>>;
  // 16-bit floats are read as floats, but take fewer digits.
  static constexpr bool is_short = Types == (float_types & types_of_size<2>);
  static constexpr pairing pairs = Paired ? pairing::partner : pairing::none;

 public:
  static constexpr exact_kind kind = Kind;
  static constexpr bool is_weighted = Paired && Kind == exact_kind::moments;
  static constexpr int widest_bytes = is_short ? 2 : sizeof(Value);
  static constexpr exact_batch_shape batch = exact_batch_shape_for(widest_bytes, Paired);
  static constexpr exact::format format = exact::format_of(Kind, dtype_of<Value>);
  using table = exact_table<format.words()>;
  using element = Value;
  using elements = any_elements<Value, Types, Types == exact_mixed_types ? set_of(dtype::float32) : Types>;
  using input = source<elements, pairs, masking::by_state>;
  using value = typename input::value;

  // The same input, once it is known to be unmasked and of the widest of Types.
  WARPFOLD_DEVICE static auto plain_input(const input& from) {
    if constexpr (is_short) {
      return source<elements, pairs>{{}, from.elements};
    } else {
      return source<typed_elements<Value>, pairs>{};
    }
  }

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
    // A batch of 16-bit floats takes half of the registers, so keeping it until after the additions would
    // spill. Wider floats are examined last, so that their additions can start as each load arrives.
    if constexpr (is_short) examine_all(values);
    WARPFOLD_UNROLL
    for (const value& each : values) add_one(each);
    if constexpr (std::floating_point<Value> && !is_short) examine_all(values);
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

  // A value whose term is -0, which stands in for one that is left out.
  WARPFOLD_DEVICE static value nothing() {
    if constexpr (Paired) {
      return {-Value{}, Value{}};
    } else {
      return -Value{};
    }
  }

  // Records the value's sign, and returns `probe`. That becomes NaN after any infinity or NaN, and after the
  // few largest doubles, whose top word is infinite or NaN when read as a float.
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

  template <int N>
  WARPFOLD_DEVICE void examine_all(const value (&values)[N]) {
    float probe = 0;
    WARPFOLD_UNROLL
    for (const value& each : values) probe = examine(each, probe);
    if (is_nan(probe)) count_specials(values);
  }

  // Shifting a root by a multiple of 8 bits shifts its square by whole digits.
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

  WARPFOLD_DEVICE void add_to_values(const float_parts<double>& x) const {
    const auto [low, high] = parts_of(x.magnitude).word;
    const int shift = x.position & 15;
    const std::uint32_t shifted[] = {low << shift, __funnelshift_l(low, high, shift),
                                     __funnelshift_l(high, 0, shift)};
    cells_.template add<4>(values_word, x.position >> 4, shifted, sign_of(x.top));
  }

  WARPFOLD_DEVICE void add_one(double number) const {
    const float_parts x(number);
    if constexpr (Kind != exact_kind::products) add_to_values(x);
    if constexpr (Kind != exact_kind::sums) {
      const std::uint64_t root = x.magnitude << (x.position & 7);
      cells_.template add<8>(products_word, x.position >> 3, parts_of(uint128{root} * root).word);
    }
  }

  template <std::floating_point Float>
  WARPFOLD_DEVICE void add_one(const value_pair<Float>& pair) const {
    const float_parts x(pair.first);
    const float_parts y(pair.second);
    if constexpr (is_weighted) add_to_values(y);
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
    const int left = small_integer(x.number) << (steps & 1) * 8;  // A step is half a digit.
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
        if constexpr (is_weighted) words |= is_finite(each.second) ? 0 : 1U << exact::word::nan;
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
