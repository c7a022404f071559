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
              std::int64_t first_output, const placed_tile& tile)
      : arrays_(problem.arrays),
        work_(work),
        index_(index),
        first_output_(first_output),
        tile_(tile),
        origins_(work.totals_offset) {}

  // Stages one operand. It fails if a copy leaves the operands' memory, or overwrites another's.
  bool stage(operand which) {
    const staging& plan = work_.staged[which];
    const int span = plan.run_bytes(tile_.extents);
    switch (plan.method) {
      case copy_method::one_run: return copy_runs(which, span, span);
      case copy_method::run_per_chunk:
        return copy_runs(which, static_cast<int>(plan.runs.global_pitch), span);
      case copy_method::runs: return copy_runs(which, span, span * plan.runs.count(tile_.extents));
      case copy_method::gather_elements: return gather_elements(which);
      case copy_method::gather_vectors: return gather_vectors(which);
    }
    return false;
  }

  // Whether the kernel reads each element's own bytes, and with the alignment that its vectorised loads need.
  [[nodiscard]] bool is_read_right(operand which) const {
    const staging& plan = work_.staged[which];
    return for_each_element([&](int row, int position, int column) {
      for (int inner = 0; inner < work_.inner; ++inner) {
        const int at = shared_offset(which, row, position, column) + inner * plan.inner_step;
        const bool starts_chunk = position % (1 << tile_.extents.chunk_shift) == 0;
        if (plan.packed && starts_chunk && at % 16 != 0) return false;
        const int last = arrays_[which].element_bytes - 1;
        const std::intptr_t from = address(which, row, position, column, inner);
        if (at < 0 || at + last >= std::ssize(origins_) || origins_[at] != from ||
            origins_[at + last] != from + last)
          return false;
      }
      return true;
    });
  }

 private:
  template <class Holds>
  [[nodiscard]] bool for_each_element(const Holds& holds) const {
    const tile_extents& extents = tile_.extents;
    for (int row = 0; row < extents.rows; ++row) {
      for (int i = 0; i < extents.positions * extents.columns; ++i) {
        if (!holds(row, i / extents.columns, i % extents.columns)) return false;
      }
    }
    return true;
  }

  // By the layout itself, and so apart from the plan's strides.
  [[nodiscard]] std::intptr_t address(operand which, int row, int position, int column, int inner = 0) const {
    const offset_set at = index_.output(first_output_ + work_.output_number(row, column)) +
                          index_.position((tile_.first_position + position) * work_.inner + inner);
    return reinterpret_cast<std::intptr_t>(arrays_[which].data) +
           component(at, which) * arrays_[which].element_bytes;
  }

  [[nodiscard]] int shared_offset(operand which, int row, int position, int column) const {
    const staging& plan = work_.staged[which];
    const auto skew = static_cast<int>(plan.is_gathered() ? 0 : address(which, 0, 0, 0) % 16);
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
    for (int group = 0; group < plan.groups.count(tile_.extents); ++group) {
      for (int run = 0; run * run_bytes < total_bytes; ++run) {
        const std::intptr_t from = first + group * plan.groups.global_pitch + run * plan.runs.global_pitch;
        const std::int64_t to =
            plan.offset + first % 16 + group * plan.groups.shared_pitch + run * plan.runs.shared_pitch;
        const auto skew = static_cast<int>(from % 16);
        const bool is_foreseen = plan.method == copy_method::one_run || skew <= plan.slack;
        const int bytes = round_up(skew + lesser(run_bytes, total_bytes - run * run_bytes), 16);
        if (!is_foreseen || to % 16 != skew || !copy(to - skew, from - skew, bytes)) return false;
      }
    }
    return true;
  }

  // Visits the units of a gather as the threads do.
  template <class Holds>
  [[nodiscard]] bool for_each_unit(operand which, const gather_order& order, const Holds& holds) const {
    const staging& plan = work_.staged[which];
    const tile_extents& extents = tile_.extents;
    const int first_line =
        plan.has_position_map ? order.first_line(static_cast<int>(tile_.first_position)) : 0;
    for (int unit = 0; unit < order.count() * gather_batch; ++unit) {
      const gather_place first = order.place(unit / gather_batch, first_line);
      const int position = first.position + unit % gather_batch * order.step();
      const int column = first.across * plan.gather_columns;
      if (position < 0 || position >= extents.positions || column >= extents.columns) continue;
      for (int row = first.row; row < extents.rows; row += order.row_groups()) {
        if (!holds(shared_offset(which, row, position, column), address(which, row, position, column)))
          return false;
      }
    }
    return true;
  }

  bool gather_elements(operand which) {
    const staging& plan = work_.staged[which];
    return for_each_unit(which, plan.orders[0], [&](int to, std::intptr_t from) {
      return (from | to) % plan.gather_load_bytes == 0 && copy(to, from, plan.gather_bytes);
    });
  }

  // Each vector is filled from the run that it starts in, and the runs that start later then mend theirs.
  bool gather_vectors(operand which) {
    const staging& plan = work_.staged[which];
    const auto fill = [&](int to, std::intptr_t from) { return to % 16 == 0 && copy(to, from, 16); };
    const auto mend = [&](int to, std::intptr_t from) {
      if (to % 16 == 0) return true;
      std::fill_n(&origins_[to], 16 - to % 16, 0);
      return copy(to, from, 16 - to % 16);
    };
    return for_each_unit(which, plan.orders[0], fill) &&
           (plan.orders[1].count() == 0 || for_each_unit(which, plan.orders[1], mend));
  }

  const operands& arrays_;
  const tile_work& work_;
  const indexer& index_;
  std::int64_t first_output_;
  placed_tile tile_;
  std::vector<std::intptr_t> origins_;  // The global address of each byte of shared memory, or 0.
};

TEST(StagingPlan, EveryReadFindsItsValueInWhatWasStaged) {
  std::set<copy_method> reached;
  int with_inner_axes = 0;
  int with_groups = 0;
  int transposed = 0;
  for (int seed = 0; seed < 6000; ++seed) {
    random_problem random(seed, 24);
    if (random.segments) continue;
    const gpu_reduce_plan plan = plan_gpu_reduce(random.reduction(general_kernels), {132});
    const auto& work = std::get<tile_work>(plan.work);
    const indexer index(random.shape);
    with_inner_axes += work.inner > 1 ? 1 : 0;
    with_groups += work.staged[operand::input].groups.count(work.tile) > 1 ? 1 : 0;
    transposed += work.staged[operand::input].chunk_padding % 16 != 0 ? 1 : 0;

    // Half of the time this is the very last tile, which is cut short along every axis.
    const bool is_last = random.chance(2);
    const auto number = static_cast<int>(is_last ? plan.grid.blocks - 1 : random.below(plan.grid.blocks));
    const tile_block block(work, index, number);
    placed_tile tile = block.first_tile;
    const auto tiles = ceil_div<std::int64_t>(block.end_position - tile.first_position, work.tile.positions);
    tile.first_position += (is_last ? tiles - 1 : random.below(tiles)) * work.tile.positions;
    tile.extents.positions =
        static_cast<int>(lesser<std::int64_t>(block.end_position - tile.first_position, work.tile.positions));

    staged_tile model(random, work, index, block.first_output, tile);
    for (const operand which : {operand::input, operand::partner, operand::mask}) {
      if (!random.arrays[which].exists()) continue;
      reached.insert(work.staged[which].method);
      ASSERT_TRUE(model.stage(which) && model.is_read_right(which))
          << "seed " << seed << ", operand " << static_cast<int>(which) << ", method "
          << static_cast<int>(work.staged[which].method) << ": " << to_string(plan, random.shape);
    }
  }
  EXPECT_EQ(reached.size(), 5);
  EXPECT_GT(with_inner_axes, 0);
  EXPECT_GT(with_groups, 0);
  EXPECT_GT(transposed, 0);
}

TEST(StagingPlan, TheBlocksWriteEachResultOnce) {
  int in_output_order = 0;
  int merged = 0;
  for (int seed = 0; seed < 3000; ++seed) {
    const random_problem random(seed, 16);
    if (random.segments) continue;
    const gpu_reduce_plan plan = plan_gpu_reduce(random.reduction(general_kernels), {2});
    const auto& work = std::get<tile_work>(plan.work);
    const indexer index(random.shape);
    in_output_order += work.column_outputs > 1 ? 1 : 0;
    merged += work.merges_axes ? 1 : 0;
    std::vector<int> visits(index.outputs());
    for (int number = 0; number < plan.grid.blocks; ++number) {
      const tile_block block(work, index, number);
      const tile_extents& tile = block.first_tile.extents;
      for (int i = 0; i < tile.rows * tile.columns; ++i) {
        const int row = i / tile.columns;
        const std::int64_t output = block.first_output + work.output_number(row, i % tile.columns);
        ++visits.at(output);
        ASSERT_EQ(block.results(work, index, row, i % tile.columns).output, index.output(output).output)
            << seed;
      }
    }
    ASSERT_EQ(std::ranges::count(visits, work.splits.value()), index.outputs()) << seed;
  }
  EXPECT_GT(in_output_order, 0);
  EXPECT_GT(merged, 0);
}

}  // namespace
}  // namespace warpfold::detail
