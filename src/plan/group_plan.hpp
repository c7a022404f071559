// Labels, and the calls that sort or count them, in the form that the back ends run.
#pragma once

#include <cstdint>
#include <optional>

#include "warpfold/core/launch_options.hpp"
#include "warpfold/core/layout.hpp"
#include "warpfold/core/view.hpp"

namespace warpfold::detail {

// The group_count + 1 edges of a histogram.
struct bin_edges {
  const void* data;
  std::int64_t stride;
  dtype type;
  // Whether values and edges are compared as integers: an int64 holds them all, or both are uint64. Otherwise
  // both become float64.
  bool are_integers;
};

// The group of each position. It is the integer there or, with edges, the bin of the value there.
struct label_plan {
  const void* data;
  dtype type;
  layout shape;  // It has no kept axes, and only input strides.
  std::int64_t group_count;
  std::optional<bin_edges> edges;

  [[nodiscard]] std::int64_t length() const { return index_count(shape.reduced); }
};

struct group_plan {
  label_plan labels;
  index_output order;
  index_output offsets;
  index_output counts;  // It may be absent.
  device_id device;
  launch_options launch;
};

// A bincount or a histogram without weights. There is at least one bin.
struct count_plan {
  label_plan labels;
  index_output counts;  // int64
  device_id device;
  launch_options launch;
};

label_plan plan_labels(const input_view& labels, std::int64_t group_count);
label_plan plan_bins(const input_view& values, const input_view& edges);

}  // namespace warpfold::detail
