// The plan for scan/staged.cuh, which scans tiles in shared memory.
//
// A tile's dimensions are the positions, and two kept axes that number its sequences. Among the three are the
// axis that is contiguous in the input and the one that is contiguous in the output. A block takes the tiles
// of its sequences one after another. If that leaves too few blocks, the sequences are split, and a first
// launch finds the total of each split.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <utility>

#include "warpfold/device/plan/offset_map.hpp"
#include "warpfold/device/plan/scan/strided.hpp"
#include "warpfold/device/plan/tile_copy.hpp"

namespace warpfold::detail {

inline constexpr int staged_scan_threads = 128;
inline constexpr int staged_scan_batch = 16;

struct staged_scan_work {
  static constexpr int positions = 0;
  static constexpr int columns = 1;
  static constexpr int rows = 2;

  int extents[tile_dimensions];  // Of the array.
  int tile_extents[tile_dimensions];
  divider<int> tile_columns;
  divider<int> sequences;  // Of a tile.

  // A thread takes one chunk of a sequence. Unless the operator may be regrouped, chunks, tiles and splits
  // are powers of two wherever a sequence has several.
  int chunks;
  int chunk_length;
  int chunk_shift;  // The logarithms of a chunk's and a tile's positions, rounded up.
  int tile_shift;

  // A block's index counts column tiles, then row tiles, then any other kept axes, and last the splits.
  divider<int> column_tiles;
  divider<int> row_tiles;
  divider<int> blocks_per_split;
  int splits;
  int split_length;
  offset_map other_inputs;  // In bytes.
  offset_map other_outputs;

  // Shared memory holds the two tiles, a total for each chunk, and some carries for each sequence.
  tile_copy input;
  tile_copy output;
  int totals_offset;
  int carries_offset;
  bool input_is_packed;  // Whether every batch is contiguous in shared memory, and starts on 16 bytes.
  bool output_is_packed;

  workspace_array split_totals;  // At [block][sequence].
};

class staged_scan_planner {
 public:
  staged_scan_planner(const scan_problem& problem, const target_gpu& gpu)
      : problem_(problem),
        tuning_(gpu.tuning),
        resident_blocks_(gpu.multiprocessors * tuning_.staged_scan_blocks_per_sm),
        sequences_(index_count(problem.shape.kept)),
        others_(problem.shape.kept) {
    axes_[work::positions] = problem.along();
    if (!others_.empty()) axes_[work::columns] = take(others_.size() - 1);
    int densest = others_.size() - 1;
    for (int i = densest - 1; i >= 0; --i) {
      if (std::abs(others_[i].stride.output) < std::abs(others_[densest].stride.output)) densest = i;
    }
    if (densest >= 0) axes_[work::rows] = take(densest);
    for (const side array : {input, output}) order_[array] = memory_order(shape_in(array, {}));
  }

  // Whether each array is contiguous along one of the tile's dimensions, and all indices fit in 32 bits.
  [[nodiscard]] bool is_possible() const {
    for (const side array : {input, output}) {
      const axis& densest = axes_[order_[array][0]];
      if (stride_in(array, densest) != 1 || densest.extent == 1) return false;
    }
    return offset_map::takes(others_) && sequences_ <= INT32_MAX / 2 && length() <= INT32_MAX / 2;
  }

  // Chooses a tile, and says whether it should beat scan_strided, which is bound by its instructions on
  // narrow types.
  [[nodiscard]] bool finds_faster_tile() {
    if (!is_possible()) return false;
    choose_best_tile();
    if (is_small()) {
      // The tree takes several additions a value.
      const int longest = tuning_.max_small_staged_length / (problem_.kernels.regroups ? 1 : 4);
      return best_.extents[work::positions] == length() && (transposes() || length() <= longest);
    }
    return best_.cost < strided_cost() + strided_waste();
  }

  staged_scan_work plan(kernel_plan& plan) {
    staged_scan_work made = lay_out(plan.grid);
    // Padding can take a tile of many short runs past the room that a block has.
    int capacity = values_of(best_.extents);
    while (plan.grid.shared_bytes > lesser(tuning_.staged_scan_bytes * 11 / 8, +max_shared_bytes)) {
      capacity -= greater(capacity / 8, 1);
      best_ = evaluate(capacity, best_.extents[work::columns] * best_.extents[work::rows], best_.splits > 1);
      made = lay_out(plan.grid);
    }
    const std::int64_t totals = (plan.grid.blocks - made.blocks_per_split.value()) * made.sequences.value();
    made.split_totals = plan.workspace.reserve(workspace_region::data, totals * problem_.kernels.state_bytes);
    return made;
  }

 private:
  using work = staged_scan_work;
  using tile_sizes = std::array<int, tile_dimensions>;
  enum side : std::uint8_t { input, output };

  static constexpr int sector_bytes = 32;

  struct candidate {
    tile_sizes extents;
    std::int64_t splits;
    std::int64_t split_length;
    double cost;  // The estimated time of a value, in bytes of equivalent traffic.
  };

  // A slot takes scan_strided twice as many instructions if its state has two words. Then its idle slots show
  // too, except those of whole warps, and except in a medium call, where they hide behind the latency.
  [[nodiscard]] double strided_cost() const {
    const scan_kernels& kernels = problem_.kernels;
    const std::int64_t values = sequences_ * length();
    double instructions = tuning_.strided_scan_cost * (kernels.state_bytes > 4 ? 2 : 1);
    // A word of packed values takes about 40% more instructions. So does a narrow integer that is widened to
    // 64 bits, in a long scan.
    const bool widens_much = kernels.state_bytes > 4 && problem_.input.element_bytes <= 2;
    if (kernels.is_packed || (widens_much && length() > scan_threads_per_block)) instructions *= 1.4;
    if (kernels.state_bytes > 4 && values * value_bytes() > std::int64_t{2} * tuning_.max_medium_bytes) {
      const std::int64_t slots =
          choose_strided_tile(problem_).tiles * scan_threads_per_block * strided_values_per_thread(kernels);
      instructions *= lesser(static_cast<double>(slots) / static_cast<double>(values), 4.0 / 3);
    }
    return greater(instructions, 1.05 * value_bytes());
  }

  // The bytes that scan_strided moves in vain for each value. When it transposes, each store has a sector to
  // itself. When a row of columns is shorter than a sector, it reads one such row at each position, and does
  // not use the neighbouring rows in the same sector.
  [[nodiscard]] double strided_waste() const {
    if (transposes()) return 2 * sector_bytes;
    const std::int64_t width = axes_[work::columns].extent;
    const bool has_short_rows = order_[input][1] == work::rows && order_[input][0] == work::columns &&
                                width * problem_.input.element_bytes < sector_bytes;
    return has_short_rows ? 2.0 * sector_bytes / static_cast<double>(width) : 0;
  }

  // A value's instructions. Each chunk has some of its own, and threads may be left without one.
  [[nodiscard]] double instruction_cost(const tile_sizes& tile) const {
    const int sequences = tile[work::columns] * tile[work::rows];
    const int chunk_length = lesser(chunk_length_for(tile), tile[work::positions]);
    const int chunks = ceil_div(tile[work::positions], chunk_length);
    const double idleness = 1.0 * staged_scan_threads / lesser(sequences * chunks, +staged_scan_threads);
    // The chunks of one sequence start in the same banks if their length is a power of two.
    const double crowding = 1.0 * warp_size / lesser(sequences, +warp_size);
    const double each =
        problem_.kernels.regroups ? tuning_.staged_scan_cost : tuning_.staged_tree_cost * std::sqrt(crowding);
    const double per_chunk = tuning_.staged_chunk_cost + chunks / 2.0;
    return (each * (problem_.output.element_bytes > 4 ? 2 : 1) + per_chunk / chunk_length) * idleness;
  }

  // The shortest chunk that leaves each thread at most one, if the tile has fewer sequences than threads.
  [[nodiscard]] int chunk_length_for(const tile_sizes& tile) const {
    const int wanted = clamp(staged_scan_threads / (tile[work::columns] * tile[work::rows]), 1, 64);
    const int length = round_up(ceil_div(tile[work::positions], wanted), +staged_scan_batch);
    return problem_.kernels.regroups ? length : ceil_power(length);
  }

  static int values_of(const tile_sizes& tile) { return tile[0] * tile[1] * tile[2]; }

  axis take(int index) {
    const axis taken = others_[index];
    others_.erase(index);
    return taken;
  }

  [[nodiscard]] std::int64_t length() const { return problem_.along().extent; }
  [[nodiscard]] int value_bytes() const {
    return problem_.input.element_bytes + problem_.output.element_bytes;
  }
  [[nodiscard]] bool transposes() const { return order_[input][0] != order_[output][0]; }
  [[nodiscard]] bool is_small() const { return sequences_ * length() <= tuning_.max_small_values; }
  [[nodiscard]] const operand_array& array_of(side array) const {
    return array == input ? problem_.input : problem_.output;
  }
  static std::int64_t stride_in(side array, const axis& along) {
    return array == input ? along.stride.input : along.stride.output;
  }
  [[nodiscard]] std::int64_t step_in(side array, const axis& along) const {
    return stride_in(array, along) * array_of(array).element_bytes;
  }

  [[nodiscard]] tile_shape shape_in(side array, const tile_sizes& tile) const {
    tile_shape shape;
    for (int i = 0; i < tile_dimensions; ++i) {
      const bool varies_by_lane = i == work::columns || (i == work::rows && tile[work::columns] < warp_size);
      shape[i] = {axes_[i].extent, stride_in(array, axes_[i]), tile[i], varies_by_lane};
    }
    return shape;
  }

  // The bits of an array's address, and of the steps that the tile's own dimensions do not cover.
  [[nodiscard]] std::int64_t outer_alignment(side array) const {
    auto bits = static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(array_of(array).data));
    for (const axis& each : others_) bits |= step_in(array, each);
    return bits;
  }

  // The cost, for each value, of the partial sectors at the ends of a tile's runs, and the dimension to grow
  // to lower it.
  struct end_cost {
    double bytes;
    int dimension;
  };
  [[nodiscard]] end_cost end_cost_in(side array, const tile_sizes& tile) const {
    const std::array<int, tile_dimensions>& order = order_[array];
    std::int64_t values = 1;
    int last = 0;
    for (; last < tile_dimensions; ++last) {
      values *= tile[order[last]];
      if (tile[order[last]] < axes_[order[last]].extent) break;
    }
    last = lesser(last, tile_dimensions - 1);
    std::int64_t bits = outer_alignment(array) | values * array_of(array).element_bytes;
    for (int i = last + 1; i < tile_dimensions; ++i)
      bits |= axes_[order[i]].extent > 1 ? step_in(array, axes_[order[i]]) : 0;
    // A store that covers part of a sector costs a read and a write of it, unless its neighbour follows soon.
    const int bytes = bits % sector_bytes == 0 ? sector_bytes
                      : array == input         ? 2 * sector_bytes
                                               : tuning_.partial_store_bytes;
    return {static_cast<double>(bytes) / static_cast<double>(values), order[last]};
  }

  // Doubles the positions, as far as there is room. Returns whether they grew.
  bool lengthen(tile_sizes& tile, int capacity) const {
    const bool regroups = problem_.kernels.regroups;
    std::int64_t sequences = std::int64_t{tile[work::columns]} * tile[work::rows];
    if (!regroups) sequences = greater(sequences, lesser<std::int64_t>(sequences_, warp_size));
    int& positions = tile[work::positions];
    const auto room = lesser<std::int64_t>(2 * positions, capacity / sequences);
    const std::int64_t grown = room >= length() ? length()
                               : regroups       ? room & -staged_scan_batch
                                                : floor_power(room);
    return grown > std::exchange(positions, static_cast<int>(greater<std::int64_t>(grown, positions)));
  }

  // The same for the columns or the rows.
  bool widen(tile_sizes& tile, int i, int capacity, std::int64_t max_sequences) const {
    // From tile to tile, carries wait in shared memory if the operator may be regrouped, and else in
    // registers.
    const int max_carried = (problem_.kernels.regroups ? 2 : 1) * staged_scan_threads;
    if (tile[work::positions] < length()) max_sequences = lesser<std::int64_t>(max_sequences, max_carried);
    const std::int64_t wanted =
        lesser<std::int64_t>(2 * tile[i], max_sequences / tile[work::columns + work::rows - i]);
    const int others = values_of(tile) / tile[i];
    std::int64_t grown = lesser<std::int64_t>(wanted, capacity / others);
    if (grown >= axes_[i].extent) {
      grown = axes_[i].extent;
    } else if (grown > staged_scan_batch) {
      grown &= -staged_scan_batch;
    } else {
      // A power of two fills both sectors and warps, which is worth a tile that is a little too large.
      grown =
          floor_power(std::min({wanted, axes_[i].extent, std::int64_t{capacity + capacity / 4} / others}));
    }
    return grown > std::exchange(tile[i], static_cast<int>(greater<std::int64_t>(grown, tile[i])));
  }

  [[nodiscard]] std::int64_t blocks_per_split(const tile_sizes& tile) const {
    return index_count(others_) * ceil_div<std::int64_t>(axes_[work::columns].extent, tile[work::columns]) *
           ceil_div<std::int64_t>(axes_[work::rows].extent, tile[work::rows]);
  }

  [[nodiscard]] candidate evaluate(int capacity, std::int64_t max_sequences, bool may_split) const {
    // Grow the tile where that saves the most.
    tile_sizes tile = {static_cast<int>(lesser<std::int64_t>(length(), staged_scan_batch)), 1, 1};
    // One long sequence would leave half of the threads without a chunk.
    if (!is_small() && !transposes())
      tile[work::columns] =
          static_cast<int>(std::min({axes_[work::columns].extent, max_sequences, std::int64_t{2}}));
    for (bool grew = true; grew;) {
      end_cost ends[] = {end_cost_in(output, tile), end_cost_in(input, tile)};
      if (ends[1].bytes > ends[0].bytes) std::swap(ends[0], ends[1]);
      grew = false;
      for (const int i :
           {ends[0].dimension, ends[1].dimension, +work::positions, +work::columns, +work::rows})
        grew = grew ||
               (i == work::positions ? lengthen(tile, capacity) : widen(tile, i, capacity, max_sequences));
    }
    const bool regroups = problem_.kernels.regroups;
    for (int i = regroups ? work::positions : work::columns; i < tile_dimensions; ++i) {
      const std::int64_t even = ceil_div(axes_[i].extent, ceil_div<std::int64_t>(axes_[i].extent, tile[i]));
      tile[i] =
          static_cast<int>(lesser<std::int64_t>(tile[i], round_up<std::int64_t>(even, staged_scan_batch)));
    }

    const std::int64_t tiles_along = ceil_div<std::int64_t>(length(), tile[work::positions]);
    const std::int64_t across = blocks_per_split(tile);
    const std::int64_t wanted =
        across > resident_blocks_ / 8 ? 3 * resident_blocks_ / across : resident_blocks_ / across;
    const std::int64_t split_tiles =
        may_split ? ceil_div(tiles_along, greater<std::int64_t>(wanted, 1)) : tiles_along;
    const std::int64_t split_length =
        (regroups ? split_tiles : ceil_power(split_tiles)) * tile[work::positions];
    const std::int64_t splits = ceil_div(length(), split_length);

    const double reading = problem_.input.element_bytes + end_cost_in(input, tile).bytes;
    const double moving = reading + problem_.output.element_bytes + end_cost_in(output, tile).bytes;
    const double instructions = instruction_cost(tile);
    // A block waits for each of its tiles, so few blocks or small tiles cannot keep the memory busy.
    const double waves = static_cast<double>(across * splits) / static_cast<double>(resident_blocks_);
    const double waiting = tiles_along == 1 ? 0 : tuning_.staged_tile_cost / (1.0 * values_of(tile));
    // The three costs overlap, though not perfectly.
    const double cost = std::hypot(moving, instructions, waiting) +
                        (splits > 1 ? std::hypot(reading, instructions / 2, waiting) : 0);
    // A last wave that is under two thirds full takes as long as one that is.
    const double full_waves = std::ceil(waves) - 1;
    return {tile, splits, lesser(split_length, length()),
            cost * (full_waves + greater(waves - full_waves, 2.0 / 3)) / waves};
  }

  void choose_best_tile() {
    const int most = tuning_.staged_scan_bytes / value_bytes();
    if (is_small()) {
      const std::int64_t share = sequences_ * length() / resident_blocks_;
      const std::int64_t least =
          length() * (problem_.kernels.regroups ? 1 : lesser<std::int64_t>(sequences_, warp_size));
      best_ = evaluate(
          static_cast<int>(lesser<std::int64_t>(greater(greater<std::int64_t>(share, 512), least), most)),
          staged_scan_threads, false);
      return;
    }
    best_ = evaluate(most, most, false);
    if (blocks_per_split(best_.extents) >= 8 * resident_blocks_) return;
    const auto consider = [&](const candidate& other) { best_ = other.cost < best_.cost ? other : best_; };
    // Splits that follow the tree lose to scan_strided's single pass, unless that would have to transpose.
    if (problem_.kernels.regroups || transposes()) consider(evaluate(most, most, true));
    if (!problem_.kernels.regroups && transposes()) consider(evaluate(most, warp_size, true));
    for (const std::int64_t blocks :
         {resident_blocks_ * 2 / 3, resident_blocks_ * 7 / 8, 3 * resident_blocks_})
      consider(evaluate(most, ceil_div(sequences_, greater<std::int64_t>(blocks, 1)), false));
  }

  [[nodiscard]] tile_copy plan_copy(side array, int offset) const {
    // Reading a small gap is cheaper than starting another run, but a gap must not be written.
    return plan_tile_copy(shape_in(array, best_.extents), array_of(array).element_bytes,
                          array == input ? 16 : 0, outer_alignment(array), offset, staged_scan_threads);
  }

  static bool is_packed(const tile_copy& copy) {
    return copy.is_aligned && copy.shared_steps[work::positions] == copy.element_bytes &&
           (copy.shared_steps[work::columns] | copy.shared_steps[work::rows]) % 16 == 0;
  }

  // Gives every thread a chunk. Where the operator allows it, neighbouring chunks start an odd number of
  // vectors or words apart, in different banks.
  void choose_chunks(staged_scan_work& made) const {
    const int positions = made.tile_extents[work::positions];
    made.chunk_length = chunk_length_for(best_.extents);
    if (problem_.kernels.regroups && 2 * made.sequences.value() <= staged_scan_threads) {
      const bool is_strided = made.input.shared_steps[work::positions] > 16;
      if (made.input_is_packed || made.output_is_packed) {
        made.chunk_length |= staged_scan_batch;
      } else if (!is_strided && made.sequences.value() < warp_size / 2) {
        made.chunk_length += greater(4 / problem_.input.element_bytes, 1);
      }
    }
    made.chunk_shift = log2_of(made.chunk_length);
    made.tile_shift = log2_of(positions);
    made.chunks = ceil_div(positions, made.chunk_length);
  }

  staged_scan_work lay_out(grid_shape& grid) const {
    const tile_sizes& tile = best_.extents;
    staged_scan_work made{};
    for (int i = 0; i < tile_dimensions; ++i) {
      made.extents[i] = static_cast<int>(axes_[i].extent);
      made.tile_extents[i] = tile[i];
    }
    made.tile_columns = divider<int>(tile[work::columns]);
    made.sequences = divider<int>(tile[work::columns] * tile[work::rows]);
    made.column_tiles = divider<int>(ceil_div(made.extents[work::columns], tile[work::columns]));
    made.row_tiles = divider<int>(ceil_div(made.extents[work::rows], tile[work::rows]));
    made.blocks_per_split = block_divider(blocks_per_split(tile));
    made.split_length = static_cast<int>(round_up<std::int64_t>(best_.split_length, tile[work::positions]));
    made.splits = static_cast<int>(best_.splits);
    made.other_inputs = {others_, [&](const axis& each) { return step_in(input, each); }};
    made.other_outputs = {others_, [&](const axis& each) { return step_in(output, each); }};
    made.input = plan_copy(input, 0);
    made.output = plan_copy(output, made.input.shared_bytes);
    made.input_is_packed = is_packed(made.input);
    made.output_is_packed = is_packed(made.output);
    choose_chunks(made);

    const int states_bytes = made.sequences.value() * problem_.kernels.state_bytes;
    const bool shares_totals = made.chunks > 1 || made.splits > 1;
    const int carries = tile[work::positions] == length() ? 0
                        : problem_.kernels.regroups       ? 2
                        : shares_totals                   ? log2_of(length()) - made.tile_shift
                                                          : 0;
    made.totals_offset = made.input.shared_bytes + made.output.shared_bytes;
    made.carries_offset = made.totals_offset + (shares_totals ? made.chunks * states_bytes : 0);
    grid = {blocks_per_split(tile) * made.splits, staged_scan_threads,
            made.carries_offset + carries * states_bytes};
    return made;
  }

  const scan_problem& problem_;
  const tuning_table& tuning_;
  std::int64_t resident_blocks_;
  std::int64_t sequences_;
  per_axis<axis> others_;
  axis axes_[tile_dimensions] = {{1}, {1}, {1}};
  std::array<int, tile_dimensions> order_[2] = {};
  candidate best_ = {};
};

}  // namespace warpfold::detail
