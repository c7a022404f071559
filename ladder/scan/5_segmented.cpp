// warpfold: a segmented scan.
//
// The sum starts again at each of the offsets, which here cut the array into segments of 1 to 2000 values. A
// launch for each segment would cost microseconds each, and a block for each would idle on the short ones.
// The classic cure pairs each value with a flag that says whether it starts a segment, and lets an add ignore
// its left side when its right side has the flag. That operator is associative, so one scan serves them all.
// The library also keeps one tree for each segment, which gives it the bits that it would have alone.
#include <warpfold/warpfold.hpp>

#include "ladder/job.hpp"

namespace ladder {

void scan_segmented(const job& work) {
  constexpr auto gpu = warpfold::device_id::cuda();
  const warpfold::view values(work.values, {work.count}, gpu);
  const warpfold::view offsets(work.offsets, {work.segments + 1}, gpu);
  const warpfold::view prefixes(work.result, {work.count}, gpu);
  warpfold::cumulative_sum(values, prefixes, {.offsets = offsets, .exclusive = true, .stream = work.stream});
}

}  // namespace ladder
