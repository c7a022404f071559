// The widening load: elements whose type is a run-time value, converted to one Value as they are read. One
// kernel then serves many input types, at the price of a uniform branch for each batch.
#pragma once

#include <concepts>
#include <cstdint>

#include "warpfold/core/storage.hpp"
#include "warpfold/device/load/runs.cuh"
#include "warpfold/ops/operator.hpp"

namespace warpfold::detail {

// Every branch is compiled into every read of every kernel. So only Types get a branch, integers that differ
// only in sign share one, and only the Vectorised types get vectorised loads as well as scalar ones.
template <class Value, dtype_set Types, dtype_set Vectorised = Types>
class any_elements {
 public:
  using value = Value;

  // The types that are cheaper to work on as they are than as a Value.
  static constexpr dtype_set cheaper_types =
      Types & (types_of_size<1> | types_of_size<2> |
               types_of_size<4>)&(sizeof(Value) == 8 || std::integral<Value> ? every_type : 0);

  // `flipped_bits` are flipped in each 64-bit integer before it is converted.
  WARPFOLD_INLINE explicit any_elements(dtype type, std::uint64_t flipped_bits = 0)
      : type_(type),
        max_byte_(type == dtype::boolean ? 1 : 255),
        sign_bit_(contains(narrow_signed_types, type) ? 1U << (8 * traits_of(type).bytes - 1) : 0),
        flipped_bits_(flipped_bits) {}

  [[nodiscard]] WARPFOLD_INLINE dtype type() const { return type_; }

  // Whether a value has the same bytes as its element.
  [[nodiscard]] bool are_verbatim() const {
    return contains(types_stored_as<Value>, type_) && flipped_bits_ == 0;
  }

  template <int N, int Runs, class Run>
  WARPFOLD_DEVICE void read(Value* values, const Run& run) const {
    static_assert((narrow_floats | narrow_integers | wide_types) == Types, "a dtype has no widening load");
    if constexpr (narrow_floats != 0) {
      if (narrow_floats == Types || contains(narrow_floats, type_))
        return read_narrow_floats<N, Runs>(values, run);
    }
    if constexpr (narrow_integers != 0) {
      if (wide_types == 0 || contains(narrow_integers, type_))
        return read_narrow_integers<N, Runs>(values, run);
    }
    if constexpr (wide_types != 0) read_wide<N, Runs>(values, run);
  }

  // Calls `use(std::type_identity<T>{})` with the elements' own type, which must be one of Some. uint64 is
  // read as int64, through `flipped`.
  template <dtype_set Some = Types, class Use>
  WARPFOLD_DEVICE void visit(const Use& use) const {
    visit_among<Some, Use, float, bfloat16, float16, std::uint8_t, std::int8_t, stored_bool, std::int16_t,
                std::uint16_t, std::int32_t, std::uint32_t, double, std::int64_t>(use);
  }

  template <class T>
  [[nodiscard]] WARPFOLD_DEVICE T flipped(T element) const {
    if constexpr (std::same_as<T, std::int64_t>) element ^= static_cast<T>(flipped_bits_);
    return element;
  }

 private:
  template <class T>
  static constexpr dtype_set types_read_as =
      std::same_as<T, std::int64_t>
          ? types_stored_as<std::int64_t>
          : set_of(dtype_of<std::conditional_t<std::same_as<T, stored_bool>, bool, T>>);

  template <dtype_set Some, class Use, class T, class... Later>
  WARPFOLD_DEVICE void visit_among(const Use& use) const {
    constexpr dtype_set own = Some & types_read_as<T>;
    constexpr dtype_set others = Some & ~own;
    static_assert(others == 0 || sizeof...(Later) > 0, "a dtype is missing from any_elements::visit");
    if constexpr (own != 0) {
      if (others == 0 || contains(own, type_)) return use(std::type_identity<T>{});
    }
    if constexpr (others != 0) visit_among<others, Use, Later...>(use);
  }

  static constexpr dtype_set narrow_types = types_of_size<1> | types_of_size<2> | types_of_size<4>;
  static constexpr dtype_set narrow_signed_types = narrow_types & types_of_kind<number_kind::signed_integer>;
  static constexpr dtype_set narrow_floats = Types & narrow_types & float_types;
  static constexpr dtype_set narrow_integers = Types & narrow_types & integer_types;
  static constexpr dtype_set wide_types = Types & types_of_size<8> & (float_types | integer_types);

  // Calls `use(j, element)` with the elements in their storage type, which is that of one of Some.
  template <dtype_set Some, int N, int Runs, class Run, class Use>
  WARPFOLD_DEVICE void read_stored(const Run& run, const Use& use) const {
    visit_storage<Some>(type_, [&]<class T>(std::type_identity<T>) {
      read_runs<T, N, Runs, (Vectorised & types_stored_as<T>) != 0>(run, use);
    });
  }

  // The next two convert to 32 bits in each branch, and from there to the Value in shared code.
  template <int N, int Runs, class Run>
  WARPFOLD_DEVICE void read_narrow_floats(Value* values, const Run& run) const {
    float floats[Runs * N];
    read_stored<narrow_floats, N, Runs>(run,
                                        [&](int j, auto element) { floats[j] = convert<float>(element); });
    WARPFOLD_UNROLL
    for (int j = 0; j < Runs * N; ++j) values[j] = convert<Value>(floats[j]);
  }

  template <int N, int Runs, class Run>
  WARPFOLD_DEVICE void read_narrow_integers(Value* values, const Run& run) const {
    std::uint32_t bits[Runs * N];
    read_stored<narrow_integers, N, Runs>(run, [&](int j, auto element) {
      bits[j] = sizeof(element) == 1 ? lesser<std::uint32_t>(element, max_byte_) : element;
    });
    WARPFOLD_UNROLL
    for (int j = 0; j < Runs * N; ++j) {
      if constexpr (std::same_as<Value, double>) {
        // The GPU converts a 64-bit integer slowly. Putting a 32-bit integer in the low word of 2^52 gives
        // their exact sum, so one subtraction converts it.
        values[j] = subtract(above_2_to_the_52(bits[j] ^ sign_bit_), above_2_to_the_52(sign_bit_));
      } else {
        values[j] = convert<Value>(std::int64_t{bits[j] ^ sign_bit_} - sign_bit_);
      }
    }
  }

  WARPFOLD_DEVICE static double above_2_to_the_52(std::uint32_t integer) {
    return bit_cast<double>(0x4330'0000'0000'0000ULL | integer);
  }

  // The three types of 64 bits share their loads.
  template <int N, int Runs, class Run>
  WARPFOLD_DEVICE void read_wide(Value* values, const Run& run) const {
    read_runs<Value, N, Runs>(run, [&](int j, Value element) { values[j] = element; });
    if constexpr (std::same_as<Value, std::int64_t> && contains(Types, dtype::uint64)) {
      WARPFOLD_UNROLL
      for (int j = 0; j < Runs * N; ++j) values[j] ^= static_cast<Value>(flipped_bits_);
    } else if constexpr (std::same_as<Value, double> && (wide_types & integer_types) != 0) {
      if (type_ == dtype::float64) return;
      WARPFOLD_UNROLL
      for (int j = 0; j < Runs * N; ++j) {
        values[j] = type_ == dtype::int64 ? convert<double>(bit_cast<std::int64_t>(values[j]))
                                          : convert<double>(bit_cast<std::uint64_t>(values[j]));
      }
    }
  }

  dtype type_;
  std::uint32_t max_byte_;  // The largest number that a byte can stand for.
  std::uint32_t sign_bit_;  // That of a narrow signed integer, else 0.
  std::uint64_t flipped_bits_;
};

}  // namespace warpfold::detail
