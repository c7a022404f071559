// Where a reduction's values come from. Each format is one implementation.
#pragma once

#include <string>
#include <utility>

#include "arrays/box.hpp"
#include "arrays/host_array.hpp"

namespace warpfold::cli {

// An array that is read one box at a time, and takes no memory between reads.
class source {
 public:
  struct description {
    std::string name;  // For messages.
    dtype type;
    extents shape;
    bool column_major;
  };

  explicit source(description facts) : facts_(std::move(facts)) {}
  source(const source&) = delete;
  source& operator=(const source&) = delete;
  virtual ~source() = default;

  [[nodiscard]] const description& facts() const { return facts_; }

  // The values of `part`, without gaps in `order`. A reduction's first input is asked for each value once,
  // from the first that is stored to the last.
  virtual host_array read(const box& part, const axis_order& order) = 0;

  // Everything, in the order in which it is stored.
  host_array read_all() {
    return read(whole(facts_.shape), storage_order(facts_.shape.size(), facts_.column_major));
  }

 private:
  description facts_;
};

}  // namespace warpfold::cli
