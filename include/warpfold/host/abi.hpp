// From the C++ types to those of the C interface.
#pragma once

#include <optional>

#include "warpfold/core/launch_options.hpp"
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

}  // namespace warpfold::detail
