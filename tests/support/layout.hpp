// Where the elements of an array lie, whatever their type.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "support/number.hpp"
#include "support/random.hpp"
#include "warpfold/core/view.hpp"

namespace warpfold::test {

// Each variation keeps the shape and changes only the memory behind it.
struct layout {
  extents shape;
  extents strides;
  int64_t shift = 0;  // Elements between an aligned address and the lowest one in use.

  // `order` lists the axes from the slowest in memory to the fastest.
  [[nodiscard]] layout stored_as(const std::vector<int>& order) const;
  [[nodiscard]] layout stepped(int axis, int64_t step) const;
  [[nodiscard]] layout flipped(int axis) const;
  [[nodiscard]] layout broadcast(int axis) const;
  [[nodiscard]] layout shifted(int64_t elements) const;

  // The same elements, repeated to fill a shape that this one broadcasts to.
  [[nodiscard]] layout repeated_to(const extents& whole) const;

  [[nodiscard]] int rank() const { return shape.size(); }
  [[nodiscard]] int64_t size() const;
  // Places count elements from the aligned address: that of index (0, 0, ...), and one past the highest.
  [[nodiscard]] int64_t origin() const;
  [[nodiscard]] int64_t end() const;
  // The place of each element, in row-major order.
  [[nodiscard]] std::vector<int64_t> places() const;
};

layout dense(const extents& shape);
layout padded(int64_t rows, int64_t length, int64_t padding);

// Axes in any order and direction, with gaps and a shift. No two elements share a place.
layout scrambled(const extents& shape, random_source& random);

std::string to_string(const layout& where);

}  // namespace warpfold::test
