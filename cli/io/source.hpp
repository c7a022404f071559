// Where a reduction's values come from. Each format is one implementation.
#pragma once

#include <string>
#include <utility>

#include "arrays/host_array.hpp"
#include "arrays/region.hpp"

namespace warpfold::cli {

// An array that is read one region at a time, and takes no memory between reads.
class source {
 public:
  struct description {
    std::string name;  // For messages.
    dtype type;
    extents shape;
    bool column_major;
  };

  explicit source(description info) : info_(std::move(info)) {}
  source(const source&) = delete;
  source& operator=(const source&) = delete;
  virtual ~source() = default;

  [[nodiscard]] const description& info() const { return info_; }

  // The values within `bounds`, contiguous in `order`. A reduction reads each value of its first input once,
  // in storage order.
  virtual host_array read(const region& bounds, const axis_order& order) = 0;

  // Everything, in the order in which it is stored.
  host_array read_all() {
    return read(whole(info_.shape), storage_order(info_.shape.size(), info_.column_major));
  }

 private:
  description info_;
};

}  // namespace warpfold::cli
