// How a tile that is several columns wide, or that is part of a segment, finds its carries.
//
// It works as look_back.cuh does, but with 8 children to a node, so that one thread can read and fold a whole
// carry. Every tile publishes exactly once, whatever it takes its number to be, so bad offsets cannot make
// another tile wait for ever.
#pragma once

#include <cstdint>

#include "warpfold/device/grid/tile_status.cuh"
#include "warpfold/ops/prefixes.hpp"

namespace warpfold::detail {

template <class Op>
class column_look_back {
  using state = state_of<Op>;

 public:
  // `tile` counts along the scan. `statuses` are the tile's own, one for each column, and those of the tile
  // before lie `stride` back. `carries` is shared memory for 2^column_bits states for each bit of `tile`.
  WARPFOLD_DEVICE column_look_back(const Op& op, tile_status<state>* statuses, std::uint32_t epoch,
                                   std::int64_t stride, int tile, int columns, int column_bits,
                                   state* carries)
      : op_(op),
        statuses_(statuses),
        epoch_(epoch),
        stride_(stride),
        tile_(tile),
        columns_(columns),
        column_bits_(column_bits),
        carries_(carries) {}

  // Publishes the largest node that ends with this tile, whose own total is `total_of(column)`. It waits only
  // for carries within that node, or the tiles would form one chain. A tile that ends its sequence need not
  // have a total, since nobody reads its status. Every thread must call.
  template <class TotalOf>
  WARPFOLD_DEVICE void publish(const TotalOf& total_of, bool has_total = true) const {
    const int in_node = has_total ? carries_in_subtree() / level_bits * level_bits : 0;
    if (in_node > 0) read_carries(in_node);
    const int column = static_cast<int>(threadIdx.x);
    if (column < columns_) {
      statuses_[column].publish(has_total ? with_carries(total_of(column), in_node, column) : op_.identity(),
                                epoch_);
    }
    if (in_node > 0) __syncthreads();
  }

  // Every thread must call.
  WARPFOLD_DEVICE void wait_for_carries() const {
    if (tile_ > 0) read_carries(carry_count());
  }

  // The carries, nearest first.
  [[nodiscard]] WARPFOLD_DEVICE int carry_count() const { return __popc(tile_); }
  [[nodiscard]] WARPFOLD_DEVICE state& carry(int rank, int column) const {
    return carries_[(rank << column_bits_) + column];
  }

  // How many carries lie in the largest subtree that ends with this tile.
  [[nodiscard]] WARPFOLD_DEVICE int carries_in_subtree() const { return __ffs(tile_ + 1) - 1; }

  // `total` after it has taken in the nearest `count` carries.
  [[nodiscard]] WARPFOLD_DEVICE state with_carries(state total, int count, int column) const {
    WARPFOLD_ROLLED
    for (int rank = 0; rank < count; ++rank) total = op_.combine(carry(rank, column), total);
    return total;
  }

 private:
  // For a large state the tree is binary, since four would not fit in registers.
  static constexpr int level_bits = sizeof(state) <= 8 ? 3 : 1;
  static constexpr int max_nodes_per_carry = 1 << (level_bits - 1);

  // Reads the nearest `count` carries, and ends with a barrier.
  WARPFOLD_DEVICE void read_carries(int count) const {
    const int column = static_cast<int>(threadIdx.x) & ((1 << column_bits_) - 1);
    WARPFOLD_ROLLED
    for (int rank = static_cast<int>(threadIdx.x) >> column_bits_; rank < count && column < columns_;
         rank += static_cast<int>(blockDim.x) >> column_bits_) {
      int end = tile_;
      WARPFOLD_ROLLED
      for (int nearer = 0; nearer < rank; ++nearer) end &= end - 1;
      carry(rank, column) = subtree_before(end, column);
    }
    __syncthreads();
  }

  // The largest subtree that ends just before tile `end`, from its 1, 2 or 4 nodes.
  [[nodiscard]] WARPFOLD_DEVICE state subtree_before(int end, int column) const {
    const int height = __ffs(end) - 1;
    const int count = 1 << height % level_bits;
    const std::int64_t gap = stride_ << (height - height % level_bits);
    const tile_status<state>* const last = statuses_ - (tile_ - end + 1) * stride_ + column;
    items<state, max_nodes_per_carry> nodes;  // From the right.
    for (bool arrived = false; !arrived;) {
      arrived = true;
      WARPFOLD_UNROLL
      for (int i = 0; i < max_nodes_per_carry; ++i) {
        if (i < count) arrived &= (last - i * gap)->try_read(nodes.item[i], epoch_);
      }
    }
    state total = nodes.item[0];
    if constexpr (max_nodes_per_carry == 4) {
      if (count >= 2) total = op_.combine(nodes.item[1], total);
      if (count == 4) total = op_.combine(op_.combine(nodes.item[3], nodes.item[2]), total);
    }
    return total;
  }

  const Op& op_;
  tile_status<state>* statuses_;
  std::uint32_t epoch_;
  std::int64_t stride_;
  int tile_;
  int columns_;
  int column_bits_;
  state* carries_;
};

}  // namespace warpfold::detail
