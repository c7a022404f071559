// Reduces a tile of interleaved runs where it lies. The skewed kernel makes a subtree of each `skewed_rows`
// values, in the order of memory. Only those subtrees are then put in the order of the tree.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/reduce/job.hpp"
#include "cpu/reduce/tiling.hpp"

namespace warpfold::detail::cpu {

class skewed_tile {
 public:
  // The tile is `values` of the one output whose offsets are `origin`.
  skewed_tile(const job& call, const tiling& tiles, const offset_set& origin, const index_range& values,
              std::byte* buffer);

  // In whole cache lines.
  [[nodiscard]] static std::int64_t buffer_bytes(const job& call, const tiling& tiles);

  // Leaves one row pack.
  void fold(std::byte* pack) const;

 private:
  void fold_runs(std::int64_t first, std::int64_t count) const;
  void point_at(skewed_group& group, const offset_set& first_run, std::int64_t row) const;
  template <class Word>
  void put_in_order(const skewed_group& group, std::int64_t row) const;
  void fold_alone(std::int64_t first, std::byte* pack) const;

  const job& call_;
  offset_set origin_;
  index_range values_;
  axis_span run_axes_;
  axis_span row_axes_;
  std::int64_t period_;
  int state_bytes_;
  std::int64_t carry_pitch_;
  std::byte* subtrees_;
  std::byte* carries_;
  std::byte* read_buffer_;
};

}  // namespace warpfold::detail::cpu
