// The arrays of a call, as a list of any length.
//
// A kind of call declares its operands as a struct with one std::int64_t for each array, inputs first. The
// struct holds an offset or a stride in each. Its fields are read by name, and the code that merges, sorts
// and indexes axes works on the whole list.
#pragma once

#include <cstdint>
#include <utility>

#include "warpfold/core/bits.hpp"

namespace warpfold::detail {

template <class List>
concept operand_list = List::is_operand_list;

template <operand_list List>
inline constexpr int operand_count = sizeof(List) / sizeof(std::int64_t);

template <operand_list List>
struct operand_fields {
  std::int64_t each[operand_count<List>];
};

template <operand_list List, int... Index>
WARPFOLD_INLINE List scaled_sum(const List& a, const List& b, std::int64_t scale,
                                std::integer_sequence<int, Index...> /*all*/) {
  const auto first = bit_cast<operand_fields<List>>(a);
  const auto second = bit_cast<operand_fields<List>>(b);
  return {(first.each[Index] + second.each[Index] * scale)...};
}

template <operand_list List>
WARPFOLD_INLINE List operator+(const List& a, const List& b) {
  return scaled_sum(a, b, 1, std::make_integer_sequence<int, operand_count<List>>{});
}

template <operand_list List>
WARPFOLD_INLINE List operator*(const List& list, std::int64_t steps) {
  return scaled_sum(List{}, list, steps, std::make_integer_sequence<int, operand_count<List>>{});
}

template <operand_list List>
bool operator==(const List& a, const List& b) {
  return memcmp(&a, &b, sizeof(List)) == 0;
}

// Field `index`, which is below Count. It is a chain of selections, because a run-time subscript would move
// the list from registers to local memory.
template <int Count, operand_list List>
WARPFOLD_INLINE std::int64_t field_of(const List& list, int index) {
  static_assert(Count <= operand_count<List>);
  const std::int64_t last = bit_cast<operand_fields<List>>(list).each[Count - 1];
  if constexpr (Count == 1) {
    return last;
  } else {
    return index == Count - 1 ? last : field_of<Count - 1>(list, index);
  }
}

}  // namespace warpfold::detail
