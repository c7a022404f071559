// Checked scans and compactions in the form that the back ends run.
#pragma once

#include <cstdint>
#include <optional>

#include "builtin/destination.hpp"
#include "warpfold/core/device_id.hpp"
#include "warpfold/core/keys.hpp"
#include "warpfold/core/layout.hpp"
#include "warpfold/core/scan.hpp"

namespace warpfold::detail {

// Back ends know only forward scans, inclusive or exclusive. A reverse scan has its strides, offsets and keys
// turned round. The output is either apart from the input, or each of its elements lies on the input's of the
// same index.
struct scan_plan {
  dtype input_type;
  const void* input;
  destination results;  // Its `op` is the reduction that each element is: sum, prod, min or max.
  bool exclusive;
  layout shape;  // Not empty. Its one reduced axis is the scan's, with a stride in the output too.
  std::optional<segment_offsets> segments;
  key_array keys;  // They exist only without segments.
  device_id device;
  launch_options launch;
};

// Where a compaction's results go.
struct selection_target {
  void* output;
  std::int64_t stride;
  std::int64_t capacity;
  int element_bytes;
  std::int64_t* count;
  device_id device;
  launch_options launch;
};

struct select_plan {
  const void* input;
  const std::uint8_t* mask;
  layout shape;  // No kept axes. The reduced ones are merged, in logical order; one of extent 0 stands alone.
  selection_target target;
};

struct run_offsets_plan {
  key_array keys;
  std::int64_t length;
  selection_target target;  // Of int32 only if `length` fits.
};

// Plans a checked call that is not empty and has no `include_initial`.
scan_plan plan_scan(scan_op op, const input_view& input, const output_view& output,
                    const scan_options& options);

// A cumulative minimum or maximum down the columns of a narrow type, restated as a scan of 32-bit words that
// each hold several columns. That is possible only if both arrays' rows are whole, aligned words.
std::optional<scan_plan> as_scan_of_words(const scan_plan& call);

// These two plan checked calls too. Empty ones still have a count to write.
select_plan plan_select(const input_view& input, const input_view& mask, const output_view& output,
                        const output_view& count, const launch_options& launch);
run_offsets_plan plan_run_offsets(const input_view& keys, const output_view& offsets,
                                  const output_view& count, const launch_options& launch);

}  // namespace warpfold::detail
