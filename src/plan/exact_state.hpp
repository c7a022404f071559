// A checked exact accumulator, or a field of them, in the form that the back ends take.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "warpfold/core/view.hpp"
#include "warpfold/exact/field.hpp"

namespace warpfold::detail {

// Room for the words of any one accumulator.
using exact_words = std::array<std::int64_t, exact::most_words>;

struct exact_state {
  std::int64_t* words;
  exact_kind kind;
  dtype type;  // Of the values.
  extents shape;
  device_id device;
  void* stream;

  [[nodiscard]] bool is_single() const { return shape.empty(); }
  [[nodiscard]] std::int64_t cells() const { return checked_size(shape, "the accumulator"); }
  [[nodiscard]] exact::format format() const { return exact::format_of(kind, type); }
  [[nodiscard]] std::int64_t word_count() const { return format().words() * (is_single() ? 1 : cells() + 1); }
  [[nodiscard]] std::size_t size_bytes() const { return word_count() * sizeof(std::int64_t); }

  [[nodiscard]] exact::field field() const { return {is_single() ? nullptr : words, cells(), format()}; }
  [[nodiscard]] std::int64_t* first_cell() const { return words + (is_single() ? 0 : format().words()); }
};

}  // namespace warpfold::detail
