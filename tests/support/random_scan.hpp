// From the shape of a scan or a compaction to a whole call, with types and data drawn at random.
#pragma once

#include <optional>
#include <vector>

#include "support/random.hpp"
#include "support/scan_call.hpp"

namespace warpfold::test {

// A scan without its operation, types, mode and data.
struct scan_geometry {
  layout input;
  int axis = 0;
  std::optional<std::vector<int64_t>> segments = std::nullopt;  // Their lengths.
  bool by_keys = false;                                         // Else offsets cut the segments.
  dtype cut_type = dtype::int64;                                // Of the offsets or the keys.
  int64_t cut_stride = 1;
  int64_t output_shift = 0;
  bool scrambles_output = false;
};

// Segments of these lengths over dense rows of shape `features`.
scan_geometry cut_by_offsets(const std::vector<int64_t>& lengths, const extents& features = {},
                             dtype type = dtype::int64);
scan_geometry cut_by_keys(const std::vector<int64_t>& lengths, const extents& features = {},
                          dtype type = dtype::int32);

// Runs of these lengths. Neighbouring runs differ in one bit, so a comparison that misses a bit joins them.
array random_keys(dtype type, const std::vector<int64_t>& lengths, int64_t stride, random_source& random);

// Any axis, strides and segments, over at most about `most` values.
scan_geometry random_scan_geometry(int64_t most, random_source& random);

signature random_scan_signature(random_source& random);

// Segments turn `include_initial` into `exclusive`. Types or strides that rule out `in_place` drop it.
scan_call random_scan(signature types, scan_mode mode, const scan_geometry& shape, random_source& random);

// Values of any bits, a mask that lies as they do, and room for them all.
select_call random_select(dtype type, const layout& where, double density, random_source& random);

// Calls in which everything is drawn from the seed, over at most about `most` values.
scan_call arbitrary_scan(uint64_t seed, int64_t most);
select_call arbitrary_select(uint64_t seed, int64_t most);
run_offsets_call arbitrary_run_offsets(uint64_t seed, int64_t most);

}  // namespace warpfold::test
