// Reading and writing elements whose type is a run-time value, so that one kernel serves many types.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

#include "warpfold/core/dtype.hpp"

namespace warpfold::detail {

// The types whose elements are held as a T. Integers of one size share the unsigned type of that size.
template <class T>
inline constexpr dtype_set types_stored_as =
    std::integral<T> ? integer_types & types_of_size<sizeof(T)> : set_of(dtype_of<T>);

template <dtype_set Types, class Use, class T, class... Later>
WARPFOLD_INLINE void visit_storage_among(dtype type, const Use& use) {
  constexpr dtype_set own = Types & types_stored_as<T>;
  constexpr dtype_set others = Types & ~own;
  static_assert(others == 0 || sizeof...(Later) > 0, "a dtype has no storage type; add it to visit_storage");
  if constexpr (others == 0) {
    use(std::type_identity<T>{});
  } else if constexpr (own == 0) {
    visit_storage_among<others, Use, Later...>(type, use);
  } else if (contains(own, type)) {
    use(std::type_identity<T>{});
  } else {
    visit_storage_among<others, Use, Later...>(type, use);
  }
}

// Calls `use(std::type_identity<T>{})` with the storage type of `type`, which must be one of Types. Only
// their branches are compiled, and the likeliest are tested first.
template <dtype_set Types, class Use>
WARPFOLD_INLINE void visit_storage(dtype type, const Use& use) {
  static_assert(Types != 0);
  visit_storage_among<Types, Use, float, bfloat16, float16, double, std::uint64_t, std::uint32_t,
                      std::uint16_t, std::uint8_t>(type, use);
}

// An element that has already been rounded or wrapped, in the low bits of a word.
struct element_bits {
  std::uint64_t word;
};

// The unsigned integer with the size of T.
template <class T>
using bits_of = std::conditional_t<sizeof(T) == 1, std::uint8_t,
                                   std::conditional_t<sizeof(T) == 2, std::uint16_t, wrapping<T>>>;

// `value` as an element: rounded once for a float, with the canonical NaN, and wrapped for an integer.
template <class T, class Value>
WARPFOLD_INLINE T to_element(Value value) {
  if constexpr (std::same_as<Value, element_bits>) {
    return bit_cast<T>(static_cast<bits_of<T>>(value.word));
  } else {
    return canonical(convert<T>(value));
  }
}

// The result types that a Value can be stored as.
template <class Value>
inline constexpr dtype_set result_types = std::same_as<Value, element_bits> ? every_type
                                          : std::floating_point<Value>      ? float_types
                                                                            : integer_types;

// A named function object, since a lambda cannot be forced inline and the CPU's kernels are compiled for
// several instruction sets.
template <class Value>
struct element_store {
  void* array;
  std::int64_t index;
  Value value;

  template <class T>
  WARPFOLD_INLINE void operator()(std::type_identity<T> /*storage*/) const {
    static_cast<T*>(array)[index] = to_element<T>(value);
  }
};

// Element `index` of `array` becomes `value`.
template <class Value>
WARPFOLD_INLINE void store_as(dtype type, void* array, std::int64_t index, Value value) {
  visit_storage<result_types<Value>>(type, element_store<Value>{array, index, value});
}

}  // namespace warpfold::detail
