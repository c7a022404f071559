// Choosing a device, and moving arrays to it and back.
#pragma once

#include <functional>
#include <optional>
#include <vector>
#include <warpfold/warpfold.hpp>

#include "arrays/host_array.hpp"

namespace warpfold::cli {

struct device_request {
  std::optional<device_id> device;
  std::optional<int> threads;
};

// The first GPU, or the CPU where there is none.
device_id default_device();

// Holds the arrays of one computation on its device. On the CPU nothing is copied.
class staging {
 public:
  // Throws if the device is absent: no other ever takes its place.
  explicit staging(const device_request& request);

  [[nodiscard]] device_id device() const { return device_; }

  // Gives `array` on the device. The view is valid until `clear` is called or this object is destroyed.
  input_view place(const host_array& array);
  void clear();

  // Has `compute` fill a row-major array on the device, waits, and returns that array on the CPU.
  host_array collect(dtype type, const extents& shape,
                     const std::function<void(const output_view&)>& compute) const;

 private:
  [[nodiscard]] buffer allocate(std::size_t bytes) const;

  device_id device_;
  std::vector<std::shared_ptr<const void>> borrowed_;
  std::vector<buffer> buffers_;
};

}  // namespace warpfold::cli
