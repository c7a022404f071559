#include "arrays/copy.hpp"

#include <algorithm>
#include <cstring>
#include <span>
#include <vector>

namespace warpfold::cli {
namespace {

// One loop of a copy. Its steps are in bytes.
struct loop {
  std::int64_t count;
  std::int64_t from_step;
  std::int64_t to_step;
};

// The fewest nested loops that the layouts allow, outermost first, ordered so that the writes are sequential.
std::vector<loop> plan_loops(const input_view& from, const output_view& to) {
  const int size = size_of(from.dtype());
  axis_order order = storage_order(from.rank());
  std::ranges::sort(order, std::greater{}, [&](int axis) { return to.strides()[axis]; });
  std::vector<loop> loops;
  for (const int axis : order) {
    if (from.shape()[axis] == 1) continue;
    loop next = {from.shape()[axis], from.strides()[axis] * size, to.strides()[axis] * size};
    if (!loops.empty() && loops.back().from_step == next.from_step * next.count &&
        loops.back().to_step == next.to_step * next.count) {
      next.count *= loops.back().count;
      loops.pop_back();
    }
    loops.push_back(next);
  }
  if (loops.empty()) loops.push_back({1, size, size});
  return loops;
}

template <int Size>
void run_loops(std::span<const loop> loops, const std::byte* from, std::byte* to, bool swap_bytes) {
  const auto [count, from_step, to_step] = loops.front();
  if (loops.size() > 1) {
    for (std::int64_t i = 0; i < count; ++i)
      run_loops<Size>(loops.subspan(1), from + i * from_step, to + i * to_step, swap_bytes);
  } else if (swap_bytes) {
    for (std::int64_t i = 0; i < count; ++i)
      std::reverse_copy(from + i * from_step, from + i * from_step + Size, to + i * to_step);
  } else if (from_step == Size && to_step == Size) {
    std::memcpy(to, from, count * Size);
  } else {
    for (std::int64_t i = 0; i < count; ++i) std::memcpy(to + i * to_step, from + i * from_step, Size);
  }
}

}  // namespace

writable_array::writable_array(dtype type, const extents& shape, const axis_order& order)
    : owner(allocate_bytes(packed_bytes(type, shape))),
      values(owner.get(), type, shape, packed_strides(shape, order)) {}

extents packed_strides(const extents& shape, const axis_order& order) {
  extents strides = shape;
  std::int64_t stride = 1;
  for (int i = order.size() - 1; i >= 0; --i) {
    strides[order[i]] = stride;
    stride *= std::max<std::int64_t>(shape[order[i]], 1);
  }
  return strides;
}

void copy_values(const input_view& from, const output_view& to, bool swap_bytes) {
  if (from.size() == 0) return;
  visit_dtype(from.dtype(), [&]<class T>(std::type_identity<T>) {
    run_loops<sizeof(T)>(plan_loops(from, to), static_cast<const std::byte*>(from.data()),
                         static_cast<std::byte*>(to.data()), swap_bytes);
  });
}

host_array packed(const input_view& values, std::shared_ptr<const void> owner, const axis_order& order) {
  const extents strides = packed_strides(values.shape(), order);
  const auto in_place = [&](int axis) {
    return values.shape()[axis] == 1 || values.strides()[axis] == strides[axis];
  };
  if (std::ranges::all_of(order, in_place))
    return {{values.data(), values.dtype(), values.shape(), strides}, std::move(owner)};
  const writable_array copy(values.dtype(), values.shape(), order);
  copy_values(values, copy.values);
  return copy.finished();
}

}  // namespace warpfold::cli
