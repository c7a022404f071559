// A model of shared memory for the tile kernel's plan. It copies a tile as the plan says, noting where each
// byte came from, and then checks that every read of the kernel finds the value that it is meant to.
#include <gtest/gtest.h>

#include <set>

#include "unit/random_problem.hpp"

namespace warpfold::detail {
namespace {

class staged_tile {
 public:
  staged_tile(const random_problem& problem, const tile_work& work, const indexer& index,
              const placed_tile& tile)
      : arrays_(problem.arrays), work_(work), index_(index), tile_(tile), origins_(work.totals_offset) {}

  // Stages one operand. It fails if a copy leaves the operands' memory, or overwrites another's.
  bool stage(operand which) {
    const staging& plan = work_.staged[which];
    const tile_extents& extents = tile_.extents;
    const int position_bytes = extents.columns * arrays_[which].element_bytes;
    const int row_bytes = extents.positions * position_bytes;
    switch (plan.method) {
      case copy_method::one_run: return copy_runs(which, extents.rows * row_bytes, extents.rows * row_bytes);
      case copy_method::run_per_row: return copy_runs(which, row_bytes, extents.rows * row_bytes);
      case copy_method::run_per_chunk:
        return copy_runs(which, position_bytes << extents.chunk_shift, row_bytes);
      case copy_method::run_per_position: return copy_runs(which, position_bytes, row_bytes);
      case copy_method::gather: return gather(which);
    }
    return false;
  }

  // Whether the kernel reads each element's own bytes, and with the alignment that its vectorised loads need.
  [[nodiscard]] bool is_read_right(operand which) const {
    const staging& plan = work_.staged[which];
    return for_each_element(1, [&](int row, int position, int column) {
      const int at = shared_offset(which, row, position, column);
      const bool starts_chunk = position % (1 << tile_.extents.chunk_shift) == 0;
      // Rows of a tile that is one run are only as aligned as their length, and so are the loads from them.
      const int alignment = lesser(16, plan.row_step & -plan.row_step);
      if (plan.packed && starts_chunk && at % (tile_.extents.rows > 1 ? alignment : 16) != 0) return false;
      const int last = arrays_[which].element_bytes - 1;
      const std::intptr_t from = address(which, row, position, column);
      return at >= 0 && at + last < std::ssize(origins_) && origins_[at] == from &&
             origins_[at + last] == from + last;
    });
  }

 private:
  template <class Holds>
  [[nodiscard]] bool for_each_element(int step, const Holds& holds) const {
    const tile_extents& extents = tile_.extents;
    for (int row = 0; row < extents.rows; ++row) {
      for (int i = 0; i < extents.positions * extents.columns; i += step) {
        if (!holds(row, i / extents.columns, i % extents.columns)) return false;
      }
    }
    return true;
  }

  [[nodiscard]] std::intptr_t address(operand which, int row, int position, int column) const {
    const offset_set at = tile_.origin + work_.axes.rows.stride * row + work_.axes.columns.stride * column +
                          index_.position(tile_.first_position + position);
    return reinterpret_cast<std::intptr_t>(arrays_[which].data) +
           component(at, which) * arrays_[which].element_bytes;
  }

  [[nodiscard]] int shared_offset(operand which, int row, int position, int column) const {
    const staging& plan = work_.staged[which];
    const auto skew = static_cast<int>(plan.method == copy_method::gather ? 0 : address(which, 0, 0, 0) % 16);
    const int shift = tile_.extents.chunk_shift;
    return plan.offset + skew + row * plan.row_step + (position >> shift) * plan.chunk_step +
           position % (1 << shift) * plan.position_step + column * plan.column_step;
  }

  bool copy(std::int64_t to, std::intptr_t from, int bytes) {
    if (to < 0 || to + bytes > std::ssize(origins_)) return false;
    for (int byte = 0; byte < bytes; ++byte) {
      if (origins_[to + byte] != 0) return false;
      origins_[to + byte] = from + byte;
    }
    return true;
  }

  // Each run is copied as the aligned vectors that cover it.
  bool copy_runs(operand which, int run_bytes, int total_bytes) {
    const staging& plan = work_.staged[which];
    const std::intptr_t first = address(which, 0, 0, 0);
    for (int run = 0; run * run_bytes < total_bytes; ++run) {
      const std::intptr_t from = first + run * plan.global_pitch;
      const std::int64_t to = plan.offset + first % 16 + run * plan.shared_pitch;
      const auto skew = static_cast<int>(from % 16);
      const bool is_foreseen = plan.method == copy_method::one_run || skew <= plan.slack;
      const int bytes = round_up(skew + lesser(run_bytes, total_bytes - run * run_bytes), 16);
      if (!is_foreseen || to % 16 != skew || !copy(to - skew, from - skew, bytes)) return false;
    }
    return true;
  }

  bool gather(operand which) {
    const staging& plan = work_.staged[which];
    return for_each_element(plan.gather_width, [&](int row, int position, int column) {
      const std::intptr_t from = address(which, row, position, column);
      const int to = shared_offset(which, row, position, column);
      return (from | to) % plan.gather_load_bytes == 0 &&
             copy(to, from, plan.gather_width * arrays_[which].element_bytes);
    });
  }

  const operands& arrays_;
  const tile_work& work_;
  const indexer& index_;
  placed_tile tile_;
  std::vector<std::intptr_t> origins_;  // The global address of each byte of shared memory, or 0.
};

TEST(StagingPlan, EveryReadFindsItsValueInWhatWasStaged) {
  std::set<copy_method> reached;
  for (int seed = 0; seed < 3000; ++seed) {
    random_problem random(seed, 24);
    if (random.segments) continue;
    const gpu_reduce_plan plan = plan_gpu_reduce(random.reduction(general_kernels), {132});
    const auto& work = std::get<tile_work>(plan.work);
    const indexer index(random.shape);

    // Half of the time this is the very last tile, which is cut short along every axis.
    const bool is_last = random.chance(2);
    const auto number = static_cast<int>(is_last ? plan.grid.blocks - 1 : random.below(plan.grid.blocks));
    const tile_block block(work, index, number);
    placed_tile tile = block.first_tile;
    const auto tiles = ceil_div<std::int64_t>(block.end_position - tile.first_position, work.tile.positions);
    tile.first_position += (is_last ? tiles - 1 : random.below(tiles)) * work.tile.positions;
    tile.extents.positions =
        static_cast<int>(lesser<std::int64_t>(block.end_position - tile.first_position, work.tile.positions));

    staged_tile model(random, work, index, tile);
    for (const operand which : {operand::input, operand::partner, operand::mask}) {
      if (!random.arrays[which].exists()) continue;
      reached.insert(work.staged[which].method);
      ASSERT_TRUE(model.stage(which) && model.is_read_right(which))
          << "seed " << seed << ", operand " << static_cast<int>(which) << ", method "
          << static_cast<int>(work.staged[which].method) << ": " << to_string(plan, random.shape);
    }
  }
  EXPECT_EQ(reached.size(), 5);
}

}  // namespace
}  // namespace warpfold::detail
