#include "arrays/region.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace warpfold::cli {

axis_order storage_order(int rank, bool column_major) {
  axis_order order;
  for (int i = 0; i < rank; ++i) order.push_back(column_major ? rank - 1 - i : i);
  return order;
}

std::int64_t value_count(const extents& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies{});
}

region whole(const extents& shape) {
  region all = {shape, shape};
  std::ranges::fill(all.begin, 0);
  return all;
}

extents slab_shape(const extents& shape, const axis_order& order, std::int64_t max_values) {
  extents slab = shape;
  std::int64_t room = max_values;
  for (int i = order.size() - 1; i >= 0; --i) {
    std::int64_t& extent = slab[order[i]];
    if (extent > room) extent = static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(room));
    room /= extent;
  }
  return slab;
}

void for_each_tile(const extents& shape, const extents& tile, const axis_order& order,
                   const std::function<void(const region&)>& visit) {
  region bounds = whole(shape);
  for (bool more = value_count(shape) > 0; more;) {
    for (const int axis : order) bounds.shape[axis] = std::min(tile[axis], shape[axis] - bounds.begin[axis]);
    visit(bounds);
    more = false;
    for (int i = order.size() - 1; i >= 0 && !more; --i) {
      const int axis = order[i];
      bounds.begin[axis] += bounds.shape[axis];
      more = bounds.begin[axis] < shape[axis];
      if (!more) bounds.begin[axis] = 0;
    }
  }
}

}  // namespace warpfold::cli
