// The temporary device memory of one call, as the planner lays it out.
#pragma once

#include <cstdint>

#include "warpfold/core/bits.hpp"

namespace warpfold::detail {

// The regions differ in what the kernels expect to find. The first two let a stream use its memory call after
// call without a memset.
enum class workspace_region : std::uint8_t {
  zeroed,  // Zeros, which the kernels restore.
  tagged,  // Zeros, or tile statuses that earlier calls tagged with other epochs.
  data,    // Anything.
};
inline constexpr int workspace_regions = 3;

struct workspace_array {
  workspace_region region = workspace_region::data;
  std::int64_t offset = -1;  // In bytes from the region's start. Negative for an empty array.

  [[nodiscard]] bool exists() const { return offset >= 0; }
};

class workspace_layout {
 public:
  static constexpr std::int64_t alignment = 256;

  workspace_array reserve(workspace_region region, std::int64_t bytes) {
    if (bytes == 0) return {};
    std::int64_t& end = bytes_[static_cast<int>(region)];
    const workspace_array array = {region, end};
    end += round_up(bytes, alignment);
    return array;
  }

  // Makes room for kernels that run after this layout's own, and that use only the data region.
  void share_data_with(const workspace_layout& later) {
    constexpr int data = static_cast<int>(workspace_region::data);
    bytes_[data] = greater(bytes_[data], later.bytes_[data]);
  }

  // For kernels that may not restore the zeroed region, which then cannot be used again without a memset.
  void leave_dirty() { is_left_dirty_ = true; }
  [[nodiscard]] bool is_left_dirty() const { return is_left_dirty_; }

  [[nodiscard]] std::int64_t bytes(workspace_region region) const { return bytes_[static_cast<int>(region)]; }
  [[nodiscard]] std::int64_t total_bytes() const { return bytes_[0] + bytes_[1] + bytes_[2]; }

  // The caller's memory may have any alignment.
  [[nodiscard]] std::int64_t caller_bytes() const {
    return total_bytes() == 0 ? 0 : total_bytes() + alignment - 1;
  }

 private:
  std::int64_t bytes_[workspace_regions] = {};
  bool is_left_dirty_ = false;
};

inline constexpr int input_bytes_per_workspace_byte = 50;

// The most that a call's large arrays may take. The promise is 2% of the input plus 16 MiB. CUDA's pool
// reserves 32 MiB at a time, so a larger limit is rounded down to a multiple of that. One MiB is left for the
// call's small arrays.
inline std::int64_t workspace_budget(std::int64_t input_bytes) {
  constexpr std::int64_t mebibyte = 1 << 20;
  const std::int64_t promised = input_bytes / input_bytes_per_workspace_byte + 16 * mebibyte;
  return (promised < 32 * mebibyte ? promised : promised & -(32 * mebibyte)) - mebibyte;
}

// A tile_status holds each 32-bit word of a state beside a 32-bit epoch.
constexpr std::int64_t status_bytes(int state_bytes) { return 8 * ceil_div(state_bytes, 4); }

}  // namespace warpfold::detail
