// Timing and checking one reduction on the GPU.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "gpu/rig.hpp"

namespace bench {

struct reduction_case {
  std::string group;
  warpfold::reduction op = warpfold::reduction::sum;
  warpfold::dtype type = warpfold::dtype::float32;
  warpfold::extents shape;
  warpfold::axis_list axes = warpfold::axis_list::all();
  std::string label = {};   // In place of the shape and axes.
  bool transposed = false;  // The two axes are stored the other way round.
  int skew = 0;             // Elements by which the input is misaligned.
  bool where = false;       // A random mask of the input's shape.
  bool skip_nan = false;    // A tenth of the values are NaN.
  bool exact = false;
  distribution floats = {};
  const std::vector<std::int32_t>* offsets = nullptr;
  // CUB's way to the same result, from the input and the offsets into rig::peer_outputs.
  std::function<void(const float*, const std::int32_t*)> peer = nullptr;
  std::string peer_name = "CUB";
};

// Adds a row. The answer must have the CPU's bits, and the peer's must be near it.
void measure(report& out, rig& gpu_rig, const reduction_case& work);

}  // namespace bench
