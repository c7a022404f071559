#include "support/layout.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <ranges>

namespace warpfold::test {
namespace {

std::vector<int> row_major_order(int rank) {
  std::vector<int> order(rank);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

}  // namespace

layout layout::stored_as(const std::vector<int>& order) const {
  layout result = *this;
  int64_t stride = 1;
  for (const int axis : std::views::reverse(order)) {
    result.strides[axis] = stride;
    stride *= std::max<int64_t>(shape[axis], 1);
  }
  return result;
}

layout layout::stepped(int axis, int64_t step) const {
  layout result = *this;
  for (int64_t& stride : result.strides) {
    if (std::abs(stride) >= std::abs(strides[axis])) stride *= step;
  }
  return result;
}

layout layout::flipped(int axis) const {
  layout result = *this;
  result.strides[axis] = -strides[axis];
  return result;
}

layout layout::broadcast(int axis) const {
  layout result = *this;
  result.strides[axis] = 0;
  return result;
}

layout layout::shifted(int64_t elements) const { return {shape, strides, shift + elements}; }

layout layout::repeated_to(const extents& whole) const {
  layout result = {whole, {}, shift};
  for (int own = rank() - whole.size(); own < rank(); ++own)
    result.strides.push_back(own < 0 || shape[own] == 1 ? 0 : strides[own]);
  return result;
}

int64_t layout::size() const {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies{});
}

int64_t layout::origin() const {
  if (size() == 0) return shift;
  int64_t place = shift;
  for (int axis = 0; axis < rank(); ++axis) place += std::max<int64_t>(-strides[axis], 0) * (shape[axis] - 1);
  return place;
}

int64_t layout::end() const {
  if (size() == 0) return shift;
  int64_t place = shift + 1;
  for (int axis = 0; axis < rank(); ++axis) place += std::abs(strides[axis]) * (shape[axis] - 1);
  return place;
}

std::vector<int64_t> layout::places() const {
  if (size() == 0) return {};
  std::vector<int64_t> all(size(), origin());
  int64_t done = 1;
  for (int axis = rank() - 1; axis >= 0; --axis) {
    for (int64_t i = done; i < done * shape[axis]; ++i) all[i] = all[i - done] + strides[axis];
    done *= shape[axis];
  }
  return all;
}

layout dense(const extents& shape) { return layout{shape, shape}.stored_as(row_major_order(shape.size())); }

layout padded(int64_t rows, int64_t length, int64_t padding) {
  return {{rows, length}, {length + padding, 1}};
}

layout scrambled(const extents& shape, random_source& random) {
  const int rank = shape.size();
  std::vector<int> order = row_major_order(rank);
  if (random.chance(0.5)) {
    for (int i = 1; i < rank; ++i) std::swap(order[i], order[random.below(i + 1)]);
  }
  layout result = dense(shape).stored_as(order).shifted(random.below(17));
  if (rank > 0 && random.chance(0.5)) {
    const int axis = random.below(rank);
    result = result.stepped(axis, random.pick({2, 3}));
  }
  for (int axis = 0; axis < rank; ++axis) {
    if (random.chance(0.25)) result = result.flipped(axis);
  }
  return result;
}

std::string to_string(const layout& where) {
  return "shape " + warpfold::to_string(where.shape) + " strides " + warpfold::to_string(where.strides) +
         " shift " + std::to_string(where.shift);
}

}  // namespace warpfold::test
