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
  // Runs that are neighbours in memory.
  struct strip {
    offset_set first_run;
    std::int64_t runs;
  };

  void fold_in_order(std::byte* pack) const;
  void fold_runs(std::int64_t first, std::int64_t count) const;
  template <class Word>
  void fold_permuted() const;
  template <class Visit>
  void for_each_permuted_strip(const Visit& visit) const;

  void lead_in(const strip& from, std::byte* carry) const;
  void sweep(const strip& from) const;
  [[nodiscard]] skewed_group group_of(const strip& from, std::int64_t shift) const;
  void fold_group(const skewed_group& group) const;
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
  std::int64_t permuted_runs_;
  int state_bytes_;
  std::int64_t carry_pitch_;
  std::byte* subtrees_;
  std::byte* carry_;
  std::byte* spare_carry_;
  std::int64_t* indices_;  // Of the first value of each run of a strip, counted from the tile's.
  std::uint8_t* starts_;   // For a skewed_group.
  std::byte* leads_;       // Where runs are permuted, the carry into each, in the order of the tree.
  std::byte* read_buffer_;
};

}  // namespace warpfold::detail::cpu
