// A reduction's files, seen as one array.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "arrays/operands.hpp"
#include "commands/reduce.hpp"
#include "io/source.hpp"

namespace warpfold::cli {

// One file of a data set, or for `dot` one pair of files.
struct shard {
  std::vector<std::unique_ptr<source>> inputs;

  [[nodiscard]] const source::description& info() const { return inputs[0]->info(); }
};

// A region of one shard that is contiguous in storage.
struct chunk {
  const shard& from;
  region in_shard;
  region in_set;               // The same, moved along axis 0 past the earlier shards.
  std::int64_t values_before;  // In all earlier chunks.
};

// The shards are joined along axis 0. Where their shapes do not allow that and the request reduces
// everything, each is flattened in row-major order, and they are joined end to end.
class data_set {
 public:
  // Throws unless the inputs fit together. For dot, the first operand's come first.
  data_set(const reduce_request& request, std::vector<std::unique_ptr<source>> inputs);

  [[nodiscard]] dtype type() const { return shards_[0].info().type; }
  [[nodiscard]] const extents& shape() const { return shape_; }
  [[nodiscard]] const std::vector<shard>& shards() const { return shards_; }
  [[nodiscard]] const source* mask() const { return mask_.get(); }

  // The bytes at one index, in all inputs and the mask together.
  [[nodiscard]] int bytes_per_value() const;
  [[nodiscard]] double bytes() const { return static_cast<double>(value_count(shape_)) * bytes_per_value(); }

  // Visits chunks of at most `max_values` as they are stored. It reads nothing.
  void for_each_chunk(std::int64_t max_values, const std::function<void(const chunk&)>& visit) const;

  // Each array has the chunk's shape, and is contiguous in `order`.
  [[nodiscard]] host_operands read(const chunk& current, const axis_order& order) const;

  // A single shard stays where it is. Several are copied into one array.
  [[nodiscard]] host_operands read_all() const;

 private:
  void join_shapes(bool may_flatten);

  std::vector<shard> shards_;
  std::unique_ptr<source> mask_;
  extents shape_;
  bool flattened_ = false;
};

}  // namespace warpfold::cli
