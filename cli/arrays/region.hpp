// Rectangular regions of an array.
#pragma once

#include <cstdint>
#include <functional>
#include <warpfold/warpfold.hpp>

namespace warpfold::cli {

struct region {
  extents begin;
  extents shape;
};

// Axes from the slowest in memory to the fastest.
using axis_order = per_axis<int>;

axis_order storage_order(int rank, bool column_major = false);

// The shape must be one that `packed_bytes` accepts.
std::int64_t value_count(const extents& shape);

region whole(const extents& shape);

template <class T>
view<T> slice(view<T> array, const region& bounds) {
  for (int axis = 0; axis < array.rank(); ++axis)
    array = array.slice(axis, bounds.begin[axis], bounds.begin[axis] + bounds.shape[axis]);
  return array;
}

// What NumPy calls array[index].
template <class T>
view<T> row(const view<T>& array, std::int64_t index) {
  extents shape = array.shape();
  extents strides = array.strides();
  shape.erase(0);
  strides.erase(0);
  return {array.slice(0, index, index + 1).data(), array.dtype(), shape, strides, array.device()};
}

// The shape of a large region of at most `max_values` that is contiguous in an array stored in `order`. The
// one axis that it covers only partly gets a power of two as its extent. The array must not be empty.
extents slab_shape(const extents& shape, const axis_order& order, std::int64_t max_values);

// Covers an array with tiles of the shape `tile`, smaller at its edges, and visits them in `order`.
void for_each_tile(const extents& shape, const extents& tile, const axis_order& order,
                   const std::function<void(const region&)>& visit);

}  // namespace warpfold::cli
