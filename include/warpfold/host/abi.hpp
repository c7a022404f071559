// From the C++ types to those of the C interface.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "warpfold/core/launch_options.hpp"
#include "warpfold/core/options.hpp"
#include "warpfold/core/view.hpp"
#include "warpfold/warpfold.h"

namespace warpfold::detail {

inline void check(wf_status code) {
  if (code != WF_OK) throw error(static_cast<status>(code), wf_last_error());
}

// For the calls that wait and return their result.
inline void refuse_dry_run(const call_plan* dry_run) {
  if (dry_run != nullptr)
    fail(status::invalid_argument, "dry_run leaves no result to return; call the form that takes an output");
}

inline wf_device to_c(device_id device) { return {static_cast<wf_device_kind>(device.kind), device.index}; }

// The result points into `array`.
template <class T>
wf_array to_c(const view<T>& array) {
  return {const_cast<std::remove_const_t<T>*>(array.data()),
          to_c(array.device()),
          static_cast<wf_dtype>(array.dtype()),
          array.rank(),
          array.shape().data(),
          array.strides().data()};
}

inline std::vector<wf_array> to_c(std::span<const input_view> arrays) {
  std::vector<wf_array> converted;
  converted.reserve(arrays.size());
  for (const input_view& array : arrays) converted.push_back(to_c(array));
  return converted;
}

// An argument that may be absent. It points into the view.
class optional_array {
 public:
  template <class T>
  explicit optional_array(const view<T>* array)
      : array_(array != nullptr ? to_c(*array) : wf_array{}), exists_(array != nullptr) {}
  template <class T>
  explicit optional_array(const std::optional<view<T>>& array) : optional_array(array ? &*array : nullptr) {}

  [[nodiscard]] const wf_array* get() const { return exists_ ? &array_ : nullptr; }

 private:
  wf_array array_;
  bool exists_;
};

// Calls `use(c_options)`, whose pointers are valid until that returns.
template <class Use>
void with_c_options(const reduce_options& options, const Use& use) {
  const optional_array offsets(options.offsets);
  const optional_array where(options.where);
  const optional_array by(options.by);
  const optional_array order(options.groups ? &options.groups->order : nullptr);
  const optional_array group_offsets(options.groups ? &options.groups->offsets : nullptr);
  const wf_groups groups = {order.get(), group_offsets.get()};
  const optional_array begins(options.begins);
  const optional_array ends(options.ends);
  const optional_array weights(options.weights);
  std::optional<input_view> empty_value;
  if (options.empty) empty_value = options.empty->as_view();
  const optional_array empty(empty_value);
  const wf_reduce_options c_options = {.size = sizeof(wf_reduce_options),
                                       .stream = options.stream,
                                       .axes = options.axes.is_all() ? nullptr : options.axes.data(),
                                       .axis_count = options.axes.size(),
                                       .offsets = offsets.get(),
                                       .where = where.get(),
                                       .correction = options.correction,
                                       .flags = (options.skip_nan ? std::uint64_t{WF_SKIP_NAN} : 0) |
                                                (options.exact ? std::uint64_t{WF_EXACT} : 0),
                                       .workspace = options.workspace,
                                       .dry_run = options.dry_run,
                                       .by = by.get(),
                                       .group_count = options.group_count.value_or(0),
                                       .groups = options.groups ? &groups : nullptr,
                                       .begins = begins.get(),
                                       .ends = ends.get(),
                                       .weights = weights.get(),
                                       .empty = empty.get(),
                                       .ord = options.ord != 2 ? &options.ord : nullptr};
  use(c_options);
}

}  // namespace warpfold::detail
