// A borrowed strided array.
#pragma once

#include <cstddef>
#include <cstdint>
#include <ranges>
#include <string>
#include <string_view>
#include <type_traits>

#include "warpfold/core/device_id.hpp"
#include "warpfold/core/dtype.hpp"
#include "warpfold/core/per_axis.hpp"

namespace warpfold {

using extents = per_axis<std::int64_t>;

// Such as "(3, 4)".
inline std::string to_string(const extents& shape) {
  std::string text = "(";
  for (const std::int64_t extent : shape) text += (text.size() > 1 ? ", " : "") + std::to_string(extent);
  return text + ")";
}

namespace detail {

// The number of elements in an array of this shape. `role` names the array in an error.
inline std::int64_t checked_size(const extents& shape, std::string_view role) {
  std::int64_t size = 1;  // Of the non-empty axes, so that strides are safe to compute too.
  bool empty = false;
  for (const std::int64_t extent : shape) {
    if (extent < 0)
      fail(status::invalid_argument, role, " has the negative extent ", extent, "; use 0 or more");
    empty = empty || extent == 0;
    if (extent > 0 && __builtin_mul_overflow(size, extent, &size)) {
      fail(status::invalid_argument, role, " has a shape whose size overflows 64 bits; check its extents");
    }
  }
  return empty ? 0 : size;
}

inline extents row_major_strides(const extents& shape) {
  checked_size(shape, "the view");
  extents strides = shape;
  std::int64_t stride = 1;
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    strides[axis] = stride;
    stride *= greater<std::int64_t>(shape[axis], 1);
  }
  return strides;
}

// `axis` as an index from 0, where negative values count from the last.
inline int checked_axis(std::int64_t axis, int rank) {
  if (axis < -rank || axis >= rank) {
    if (rank == 0) fail(status::invalid_axis, "axis ", axis, " is out of range: the array has no axes");
    fail(status::invalid_axis, "axis ", axis, " is out of range for an array of rank ", rank, "; use ", -rank,
         " to ", rank - 1);
  }
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

template <class Range>
using range_element = std::remove_reference_t<std::ranges::range_reference_t<Range>>;

}  // namespace detail

// Pointer, shape, strides in elements, and device. With T = void or const void the element type is a run-time
// value; every view converts to those.
template <class T>
class view {
 public:
  view(T* data, const extents& shape, device_id device = {})
    requires(!std::is_void_v<T>)
      : view(data, dtype_of<T>, shape, detail::row_major_strides(shape), device, 0) {}
  view(T* data, const extents& shape, const extents& strides, device_id device = {})
    requires(!std::is_void_v<T>)
      : view(data, dtype_of<T>, shape, strides, device, 0) {}
  view(T* data, warpfold::dtype type, const extents& shape, device_id device = {})
    requires std::is_void_v<T>
      : view(data, type, shape, detail::row_major_strides(shape), device, 0) {}
  view(T* data, warpfold::dtype type, const extents& shape, const extents& strides, device_id device = {})
    requires std::is_void_v<T>
      : view(data, type, shape, strides, device, 0) {}

  // A vector, span or array in the CPU's memory.
  template <std::ranges::contiguous_range Range>
    requires std::convertible_to<detail::range_element<Range>*, T*>
  view(Range&& range)  // NOLINT(google-explicit-constructor, bugprone-forwarding-reference-overload)
      : view(std::ranges::data(range), dtype_of<detail::range_element<Range>>,
             {static_cast<std::int64_t>(std::ranges::size(range))}, {1}, {}, 0) {}

  template <class U>
    requires std::convertible_to<U*, T*>
  view(const view<U>& other)  // NOLINT(google-explicit-constructor)
      : view(other.data(), other.dtype(), other.shape(), other.strides(), other.device(), 0) {}

  [[nodiscard]] T* data() const { return data_; }
  [[nodiscard]] warpfold::dtype dtype() const { return dtype_; }
  [[nodiscard]] device_id device() const { return device_; }
  [[nodiscard]] const extents& shape() const { return shape_; }
  [[nodiscard]] const extents& strides() const { return strides_; }
  [[nodiscard]] int rank() const { return shape_.size(); }
  [[nodiscard]] std::int64_t size() const { return detail::checked_size(shape_, "the view"); }

  // Every `step`-th index of `axis` from `begin` up to, but without, `end`.
  [[nodiscard]] view slice(int axis, std::int64_t begin, std::int64_t end, std::int64_t step = 1) const {
    axis = detail::checked_axis(axis, rank());
    if (begin < 0 || end < begin || end > shape_[axis] || step < 1) {
      detail::fail(status::invalid_argument, "slice ", begin, ":", end, ":", step,
                   " needs 0 <= begin <= end <= ", shape_[axis],
                   " and a positive step; flip reverses an axis");
    }
    view result = *this;
    result.shape_[axis] = end == begin ? 0 : (end - begin - 1) / step + 1;
    if (result.shape_[axis] > 1) result.strides_[axis] *= step;
    result.advance(begin * strides_[axis]);
    return result;
  }

  // `axis` in reverse.
  [[nodiscard]] view flip(int axis) const {
    axis = detail::checked_axis(axis, rank());
    view result = *this;
    result.strides_[axis] = -strides_[axis];
    result.advance((shape_[axis] - 1) * strides_[axis]);
    return result;
  }

  // Axis i of the result is axis `order[i]` of this view.
  [[nodiscard]] view permute(const per_axis<int>& order) const {
    view result = *this;
    std::uint64_t seen = 0;
    for (int i = 0; i < order.size(); ++i) {
      const int axis = detail::checked_axis(order[i], rank());
      seen |= std::uint64_t{1} << axis;
      result.shape_[i] = shape_[axis];
      result.strides_[i] = strides_[axis];
    }
    if (order.size() != rank() || seen + 1 != std::uint64_t{1} << rank()) {
      detail::fail(status::invalid_axis, "order must name each of the ", rank(), " axes once");
    }
    return result;
  }

  // The same values repeated to fill `shape`, by NumPy's rule. `role` names this view in an error.
  [[nodiscard]] view broadcast_to(const extents& shape, std::string_view role = "the view") const {
    const int added = shape.size() - rank();
    bool fits = added >= 0;
    extents strides;
    for (int axis = 0; fits && axis < shape.size(); ++axis) {
      const bool repeats = axis < added || shape_[axis - added] == 1;
      fits = repeats || shape_[axis - added] == shape[axis];
      strides.push_back(repeats ? 0 : strides_[axis - added]);
    }
    if (!fits) {
      detail::fail(status::invalid_argument, role, " has shape ", to_string(shape_),
                   ", which does not broadcast to ", to_string(shape),
                   "; each extent, counted from the last, must match or be 1");
    }
    return view(data_, dtype_, shape, strides, device_, 0);
  }

 private:
  view(T* data, warpfold::dtype type, const extents& shape, const extents& strides, device_id device,
       int /*any*/)
      : data_(data), dtype_(type), device_(device), shape_(shape), strides_(strides) {
    if (strides.size() != shape.size()) {
      detail::fail(status::invalid_argument, "the view has ", shape.size(), " extents but ", strides.size(),
                   " strides; give one stride an axis");
    }
  }

  void advance(std::int64_t elements) {
    using byte = std::conditional_t<std::is_const_v<T>, const std::byte, std::byte>;
    if (size() > 0) data_ = reinterpret_cast<T*>(reinterpret_cast<byte*>(data_) + elements * size_of(dtype_));
  }

  T* data_;
  warpfold::dtype dtype_;
  device_id device_;
  extents shape_;
  extents strides_;
};

template <std::ranges::contiguous_range Range>
view(Range&&) -> view<detail::range_element<Range>>;

using input_view = view<const void>;
using output_view = view<void>;

}  // namespace warpfold
