// Finds the indices at which a segmented scan restarts, from its offsets or its keys.
#pragma once

#include <cstdint>

#include "cpu/scan/kernels.hpp"
#include "plan/scan_plan.hpp"

namespace warpfold::detail::cpu {

// Lists each i from 1 to `count` at which key `first + i` differs from the one before. Returns how many.
int find_key_changes(const target& simd, const key_array& keys, std::int64_t first, int count,
                     short_index* found);

// The last restart after `first` and up to `last`, which is under the length. 0 if there is none.
std::int64_t last_restart(const scan_plan& plan, std::int64_t first, std::int64_t last);

// Goes through the restarts after some index, from left to right.
class restart_cursor {
 public:
  restart_cursor(const scan_plan& plan, const target& simd, std::int64_t first);

  // Lists each i from 1 to `count` at which the scan restarts at `first + i`, and returns how many. The next
  // call goes on from the last of them, or from `first + count` if there is none.
  int find(std::int64_t first, int count, short_index* found);

 private:
  const scan_plan& plan_;
  const target& simd_;
  std::int64_t next_offset_;
};

}  // namespace warpfold::detail::cpu
