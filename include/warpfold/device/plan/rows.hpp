// The plan for softmax, the norms and cross_entropy.
//
// A team of threads takes a row: a few neighbouring lanes in each of one or more warps, which may lie in
// several blocks of a cluster. Each warp has a subtree of the row, and its lanes take that subtree's vectors
// in turn. If the team's registers hold the row, it is read once. Otherwise each step reads it again, a tile
// at a time.
#pragma once

#include <cstdint>
#include <cstdlib>

#include "warpfold/device/plan/indexer.hpp"
#include "warpfold/device/plan/partials.hpp"
#include "warpfold/ops/rows/call.hpp"

namespace warpfold::detail {

// What a kernel is compiled for.
struct row_kernel_shape {
  int vectors;  // The most that a thread has of each array. They are of 16 bytes.
  int warps;    // The most in a block.
};

// In a plain call every array is whole aligned vectors of one type, and there is no mask. These operations
// have a kernel for such calls alone, which is 7% to 50% faster on an H200 where memory is not the limit.
constexpr bool has_plain_row_kernel(row_operation operation, int element_bytes) {
  using enum row_operation;
  return element_bytes < 8 && operation != cross_entropy && operation != softmax_backward &&
         operation != log_softmax_backward;
}

// About 32 registers of a thread hold the row. The largest block has all of a multiprocessor's, so with 32,
// 24 or 16 warps a thread has 64, 80 or 128.
constexpr row_kernel_shape row_kernel_shape_for(row_operation operation, int element_bytes,
                                                kernel_kind kind) {
  using enum row_operation;
  if (kind == kernel_kind::streamed_rows) return {4, 16};
  if (operation == norm_backward) return {element_bytes == 2 ? 2 : 4, 16};
  if (operation == norm && kind == kernel_kind::held_rows) return {8, element_bytes == 8 ? 16 : 24};
  const bool has_two_arrays = operation == softmax_backward || operation == log_softmax_backward;
  const bool widens = element_bytes == 2 && operation != cross_entropy;
  return {has_two_arrays || widens ? 4 : 8, element_bytes == 8 ? 16 : 32};
}

// A lane folds up to this many of the warps' totals.
inline constexpr int row_totals_per_lane = 8;

// Shared memory starts with two of cluster.cuh's mailboxes.
inline constexpr int row_mailbox_bytes = 16;

// At this many rows a team, the partials of a norm's two gradients are within the limit on the workspace.
inline constexpr int max_rows_per_team = 256;

enum class row_access : std::uint8_t {
  elements,  // Any type and stride.
  shifted,   // Contiguous, but a row need not start or end with an aligned vector.
  aligned,
};

struct row_operand_plan {
  row_access access;
  int element_bytes;
  // The bounds of the whole array. A shifted load may include other rows' values, but it stays between these.
  const unsigned char* begin;
  const unsigned char* end;
  std::int64_t row_bytes;  // From one row to the next, if there is one kept axis.
};

struct row_teams {
  int lane_bits;             // The logarithm of a team's lanes in each warp.
  int vectors;               // Of each lane. It is a power of two.
  int warps;                 // Of a team, in all its blocks.
  divider<int> block_warps;  // Of a team, in one block.
  divider<int> blocks;       // Of a team.
  int crews;                 // In a block. A crew is the teams that share their warps.
  int spacing_bits;          // The logarithm of the distance between the numbers of a crew's teams.

  // The table in which a team's warps leave their totals. Both of its extents are powers of two.
  int slot_row_bits;
  int slot_columns;
  int table_slots;  // For all the teams of a block.
};

struct team_work {
  row_settings settings;
  row_arrays arrays;
  row_operand_plan operands[row_operands];
  row_teams teams;
  int rows_per_team;
  bool prefetches;  // Whether a team prefetches its next row.
  basic_indexer<row_offsets> index;

  [[nodiscard]] WARPFOLD_INLINE const row_operand_plan& plan_of(row_operand which) const {
    return operands[static_cast<int>(which)];
  }
};

struct gpu_row_plan : kernel_plan {
  dtype vector_type;  // The kernel's. An array of another type is read and written by elements.
  team_work work;
  partials_plan column_partials[2];  // For held rows.
  workspace_array statistics;        // For the column sums of streamed rows.
};

class row_planner {
 public:
  row_planner(const row_call& call, const target_gpu& gpu, int max_cluster_blocks)
      : call_(call),
        gpu_(gpu),
        tuning_(gpu.tuning),
        max_cluster_blocks_(static_cast<int>(lesser<std::int64_t>(max_cluster_blocks, gpu.multiprocessors))),
        rows_(index_count(call.shape.kept)),
        length_(call.shape.along().extent) {}

  gpu_row_plan plan() {
    gpu_row_plan plan = {
        {},
        {},
        {call_.settings, call_.arrays, {}, {}, 1, false, basic_indexer<row_offsets>(call_.shape)},
        {},
        {}};
    team_work& work = plan.work;
    const dtype arithmetic = call_.is_double ? dtype::float64 : dtype::float32;
    const dtype input = call_.arrays[row_operand::input].type;
    const bool is_uniform = is_contiguous(row_operand::input, input) &&
                            is_contiguous(row_operand::gradient, input) &&
                            is_contiguous(row_operand::output, input);
    plan.vector_type = is_uniform && !call_.is_double ? input : arithmetic;
    plan_operands(plan);
    plan.kind = is_plain(plan) ? kernel_kind::plain_rows : kernel_kind::held_rows;
    const bool is_held = rows_ > 0 && ((rows_are_adjacent() && hold_adjacent_rows(plan)) ||
                                       (!streams_adjacent_rows() && hold(plan)));
    if (!is_held) {
      plan.kind = kernel_kind::streamed_rows;
      plan.vector_type = arithmetic;
      work.teams = streaming_teams();
      plan_operands(plan);
    }
    if (call_.sums_columns()) plan_column_sums(plan, size_of(arithmetic));
    work.prefetches = work.rows_per_team > 1 && call_.shape.kept.size() == 1;

    // Rows that are eight apart are aligned alike.
    row_teams& teams = work.teams;
    const int crew_teams = warp_size >> teams.lane_bits;
    const auto is_shifted = [&](row_operand which) {
      return work.plan_of(which).access == row_access::shifted;
    };
    if (crew_teams > 1 && (is_shifted(row_operand::input) || is_shifted(row_operand::output)) &&
        !rows_are_adjacent())
      teams.spacing_bits = 3;
    const auto crews =
        round_up<std::int64_t>(ceil_div<std::int64_t>(team_count(work), crew_teams), 1 << teams.spacing_bits);
    // Two exchanges each have up to two tables.
    const int shared_bytes =
        teams.warps > 1 ? row_mailbox_bytes + 4 * teams.table_slots * size_of(arithmetic) : 0;
    plan.grid = {ceil_div<std::int64_t>(crews, teams.crews) * teams.blocks.value(),
                 teams.crews * teams.block_warps.value() * warp_size, shared_bytes, teams.blocks.value()};
    return plan;
  }

 private:
  [[nodiscard]] std::int64_t team_count(const team_work& work) const {
    return ceil_div<std::int64_t>(rows_, work.rows_per_team);
  }

  // A cross-entropy's targets, its loss and the gradient of that.
  [[nodiscard]] bool has_one_value_a_row(row_operand which) const {
    return which == row_operand::target ||
           (call_.operation == row_operation::cross_entropy && which == row_operand::output) ||
           (call_.operation == row_operation::cross_entropy_backward && which == row_operand::gradient);
  }

  [[nodiscard]] bool is_contiguous(row_operand which, dtype type) const {
    const row_array& array = call_.arrays[which];
    return has_one_value_a_row(which) || !array.exists() ||
           (array.type == type && (length_ <= 1 || component(call_.shape.along().stride, which) == 1));
  }

  [[nodiscard]] bool is_plain(const gpu_row_plan& plan) const {
    for (int i = 0; i < row_operands; ++i) {
      const auto which = static_cast<row_operand>(i);
      const row_array& array = call_.arrays[which];
      if (array.exists() && !has_one_value_a_row(which) &&
          (array.type != plan.vector_type || plan.work.operands[i].access != row_access::aligned))
        return false;
    }
    return has_plain_row_kernel(call_.operation, size_of(plan.vector_type));
  }

  // Whether the rows run down the columns of a matrix. A warp then takes several of them, with few lanes
  // each.
  [[nodiscard]] bool rows_are_adjacent() const {
    const per_axis<row_axis>& kept = call_.shape.kept;
    return std::abs(call_.shape.along().stride.input) > 1 && !kept.empty() &&
           std::abs(kept.back().stride.input) == 1;
  }

  // Where such rows are too long to hold so, reading them again is faster than loads that do not coalesce.
  // That needs enough of them to occupy the GPU, and no column sums, which streamed rows make slowly.
  [[nodiscard]] bool streams_adjacent_rows() const {
    return rows_are_adjacent() && rows_ >= 2 * gpu_.multiprocessors && !call_.sums_columns();
  }

  [[nodiscard]] std::int64_t vector_count(int element_bytes) const {
    return greater<std::int64_t>(ceil_div<std::int64_t>(length_, 16 / element_bytes), 1);
  }

  [[nodiscard]] row_teams teams_of(int lanes, int vectors, int warps, int blocks) const {
    const int block_warps = ceil_div(warps, blocks);
    blocks = ceil_div(warps, block_warps);
    const int crews = blocks > 1 ? 1 : greater(tuning_.min_row_block_warps / block_warps, 1);
    const int slots = ceil_power(blocks * block_warps);
    const int slot_rows = greater(slots / lanes, 1);
    return {.lane_bits = log2_of(lanes),
            .vectors = vectors,
            .warps = blocks * block_warps,
            .block_warps = divider<int>(block_warps),
            .blocks = divider<int>(blocks),
            .crews = crews,
            .spacing_bits = 0,
            .slot_row_bits = log2_of(slot_rows),
            .slot_columns = slots / slot_rows,
            .table_slots = crews * slot_rows * warp_size};
  }

  // The blocks of a team that leave the fewest warps of a multiprocessor idle, or 0 if the team is too large.
  // With few rows, more blocks are better, since more multiprocessors then load each row.
  [[nodiscard]] int blocks_for(int warps, int warps_per_sm) const {
    int best = 0;
    std::int64_t best_score = 0;
    for (int blocks = 1;
         blocks <= lesser(max_cluster_blocks_, greater(warps / tuning_.min_row_block_warps, 1)); ++blocks) {
      const int each = ceil_div(warps, blocks);
      if (each > warps_per_sm || blocks * each > row_totals_per_lane * warp_size) continue;
      const std::int64_t resident = warps_per_sm / each;
      const bool is_few = rows_ * blocks <= gpu_.multiprocessors && warps > tuning_.max_row_block_warps;
      const std::int64_t percent = 100 - (blocks > 1 ? tuning_.row_cluster_percent + blocks / 2 : 0) -
                                   (resident == 1 ? tuning_.row_cluster_percent : 0);
      const std::int64_t score = is_few ? 100 * warps_per_sm + blocks : percent * resident * warps / blocks;
      if (score > best_score) {
        best = blocks;
        best_score = score;
      }
    }
    return best;
  }

  // A warp takes as long whether its registers are full or not. So several warps with few lanes each may hold
  // a row better than one or two whole ones, although they must exchange their totals.
  [[nodiscard]] int choose_lanes(std::int64_t count, int vectors) const {
    const auto least = static_cast<int>(ceil_power(lesser<std::int64_t>(count, tuning_.min_row_lanes)));
    const auto warps_with = [&](int lanes) { return ceil_div<std::int64_t>(count, vectors * lanes); };
    const auto cost_of = [&](int lanes) {
      return lanes * warps_with(lanes) * (100 + (warps_with(lanes) > 1 ? tuning_.row_exchange_percent : 0));
    };
    int best = warp_size;
    for (int lanes = warp_size / 2;
         lanes >= least &&
         warps_with(lanes) <= lesser(tuning_.max_narrow_row_warps, row_totals_per_lane * lanes);
         lanes /= 2) {
      if (cost_of(lanes) < cost_of(best)) best = lanes;
    }
    return best;
  }

  // These two return whether the rows fit.
  bool hold(gpu_row_plan& plan) const {
    const int element_bytes = size_of(plan.vector_type);
    const row_kernel_shape kernel = row_kernel_shape_for(call_.operation, element_bytes, plan.kind);
    const std::int64_t count = vector_count(element_bytes);
    int vectors = kernel.vectors;
    const auto warps_with = [&](int each) { return ceil_div<std::int64_t>(count, each * warp_size); };
    if (warps_with(vectors) > lesser(kernel.warps * max_cluster_blocks_, row_totals_per_lane * warp_size))
      return false;
    // A small call gets more threads, unless its kernel computes all their vectors anyway.
    while (plan.kind == kernel_kind::held_rows && vectors > 1 &&
           rows_ * count / vectors < tuning_.row_threads_per_sm * gpu_.multiprocessors &&
           warps_with(vectors / 2) <= lesser(tuning_.max_row_block_warps, kernel.warps)) {
      vectors /= 2;
    }
    const int lanes = choose_lanes(count, vectors);
    const auto warps = static_cast<int>(ceil_div<std::int64_t>(count, vectors * lanes));
    // A lane sends its warp's totals to one block, and a block has one crew.
    const int blocks = lanes == warp_size ? blocks_for(warps, kernel.warps) : 1;
    if (blocks == 0) return false;
    plan.work.teams = teams_of(lanes, vectors, warps, blocks);
    return true;
  }

  bool hold_adjacent_rows(gpu_row_plan& plan) const {
    const int element_bytes = size_of(plan.vector_type);
    const row_kernel_shape kernel = row_kernel_shape_for(call_.operation, element_bytes, plan.kind);
    for (int lanes = 1; lanes <= max_adjacent_lanes; lanes *= 2) {
      const auto warps = ceil_div<std::int64_t>(vector_count(element_bytes), lanes * kernel.vectors);
      if (warps > lesser(lanes * row_totals_per_lane, kernel.warps)) continue;
      plan.work.teams = teams_of(lanes, kernel.vectors, static_cast<int>(warps), 1);
      return true;
    }
    return false;
  }

  // A tile must be a subtree, so the warps number a power of two.
  [[nodiscard]] row_teams streaming_teams() const {
    const row_kernel_shape kernel = row_kernel_shape_for(call_.operation, 0, kernel_kind::streamed_rows);
    if (streams_adjacent_rows()) return teams_of(max_adjacent_lanes, kernel.vectors, kernel.warps, 1);
    const auto blocks = static_cast<int>(floor_power(lesser<std::int64_t>(
        2 * gpu_.multiprocessors / greater<std::int64_t>(rows_, 1), max_cluster_blocks_)));
    return teams_of(warp_size, kernel.vectors, kernel.warps * blocks, blocks);
  }

  void plan_column_sums(gpu_row_plan& plan, int real_bytes) const {
    if (plan.kind == kernel_kind::streamed_rows) {
      plan.statistics = plan.workspace.reserve(workspace_region::data, rows_ * 3 * real_bytes);
      return;
    }
    team_work& work = plan.work;
    const std::int64_t element_bytes =
        size_of(call_.arrays[row_operand::input].type) + size_of(call_.arrays[row_operand::gradient].type);
    const int outputs = call_.columns[0].exists() && call_.columns[1].exists() ? 2 : 1;
    const std::int64_t budget = workspace_budget(rows_ * length_ * element_bytes) / outputs;
    const std::int64_t most_teams =
        tuning_.column_sum_threads_per_sm * gpu_.multiprocessors / (work.teams.warps << work.teams.lane_bits);
    while (work.rows_per_team < max_rows_per_team &&
           (team_count(work) > most_teams || !partials_fit(length_, team_count(work), real_bytes, budget))) {
      work.rows_per_team *= 2;
    }
    for (int i = 0; i < 2; ++i) {
      if (call_.columns[i].exists())
        plan.column_partials[i] = plan_partials(length_, team_count(work), real_bytes, plan.workspace);
    }
  }

  void plan_operands(gpu_row_plan& plan) const {
    for (int i = 0; i < row_operands; ++i) {
      const auto which = static_cast<row_operand>(i);
      const row_array& array = call_.arrays[which];
      if (!array.exists()) continue;
      const int bytes = size_of(array.type);
      row_operand_plan& own = plan.work.operands[i];
      own.element_bytes = bytes;
      own.begin = static_cast<const unsigned char*>(array.data);
      own.end = own.begin + length_ * bytes;
      // A weight may be of its own type, and only its last vector is read by elements.
      const bool is_parameter = which == row_operand::weight || which == row_operand::bias;
      std::uintptr_t skews =
          reinterpret_cast<std::uintptr_t>(array.data) | (is_parameter ? 0 : length_ * bytes);
      for (const row_axis& each : call_.shape.kept) {
        const std::int64_t step = component(each.stride, which) * bytes;
        (step < 0 ? own.begin : own.end) += step * greater<std::int64_t>(each.extent - 1, 0);
        own.row_bytes = step;
        skews |= step;
      }
      own.access = !is_contiguous(which, is_parameter ? array.type : plan.vector_type) ? row_access::elements
                   : skews % 16 == 0                                                   ? row_access::aligned
                                                                                       : row_access::shifted;
    }
  }

  // With more lanes than this, neighbouring rows of float32 would not fill a sector.
  static constexpr int max_adjacent_lanes = 4;

  const row_call& call_;
  const target_gpu& gpu_;
  const tuning_table& tuning_;
  int max_cluster_blocks_;
  std::int64_t rows_;
  std::int64_t length_;
};

inline gpu_row_plan plan_gpu_rows(const row_call& call, const target_gpu& gpu, int max_cluster_blocks) {
  return row_planner(call, gpu, max_cluster_blocks).plan();
}

}  // namespace warpfold::detail
