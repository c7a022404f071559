// The GPU's planners, on random problems: every kind is reached, every plan can be launched, its grid covers
// the problem, and its workspace keeps the limit.
#include <gtest/gtest.h>

#include <set>

#include "unit/random_problem.hpp"
#include "warpfold/device/plan/groups.hpp"
#include "warpfold/device/plan/select.hpp"

namespace warpfold::detail {
namespace {

using enum kernel_kind;
constexpr int problems = 20'000;
constexpr int size_bits = 33;

target_gpu any_gpu(random_problem& random) { return {random.one_of({2, 40, 132})}; }

void expect_launchable(const kernel_plan& plan, const random_problem& random,
                       int shared_limit = max_shared_bytes) {
  EXPECT_GE(plan.grid.blocks, 1);
  EXPECT_GE(plan.grid.threads, 1);
  EXPECT_LE(plan.grid.threads, 256);
  EXPECT_LE(plan.grid.shared_bytes, shared_limit);
  EXPECT_LE(plan.workspace.caller_bytes(), random.workspace_limit());
}

void expect_covered(const row_work& work, const gpu_reduce_plan& plan, const reduce_problem& problem) {
  EXPECT_GE(work.splits.value() * work.split_length, problem.length());
  EXPECT_GE(plan.grid.blocks / work.splits.value() * work.rows_per_block.value(), work.rows.extent);
  if (plan.kind != reduce_rows) return;
  const int state_bytes = problem.kernels.state_bytes;
  const int tile =
      warp_tile_shape_for(problem.element_bytes(), state_bytes, problem.arrays[operand::partner].exists())
          .size();
  const auto tiles = ceil_div<std::int64_t>(lesser(work.split_length, work.length), tile);
  EXPECT_LE(tiles * work.rows_per_block.value(), max_row_tiles(state_bytes));
}

void expect_covered(const column_work& work, const gpu_reduce_plan& /*plan*/, const reduce_problem& problem) {
  EXPECT_GE(std::int64_t{work.column_blocks.value()} * work.columns.value(), problem.outputs());
  EXPECT_GE(work.splits * work.chunks * work.chunk_length, problem.length());
  EXPECT_LE(work.chunk_length, max_column_chunk);
}

void expect_covered(const direct_work& work, const gpu_reduce_plan& plan, const reduce_problem& problem) {
  EXPECT_GE(std::int64_t{work.output_blocks.value()} * work.width.value(), problem.outputs());
  EXPECT_GE(std::int64_t{work.splits} * work.split_items(), work.items);
  EXPECT_LT(std::int64_t{work.splits + 1} * work.split_items(), INT32_MAX) << "items are counted in 32 bits";
  const indexer index(problem.shape);
  const int bytes = problem.element_bytes();
  for (const int output : {0, work.outputs / 3, work.outputs - 1}) {
    EXPECT_EQ(work.first_value(output), index.output(output).input * bytes);
    for (const int position : {0, work.length / 3, work.length - 1}) {
      if (plan.kind == reduce_values) {
        EXPECT_EQ(work.positions(position), index.position(position).input * bytes);
        continue;
      }
      const int run = position / work.run_length;
      EXPECT_EQ(work.positions(run), index.position(work.run_indices(run)).input * bytes);
      EXPECT_EQ(work.positions(run) + bytes,
                index.position(work.run_indices(run) + work.index_step).input * bytes);
      const auto start = reinterpret_cast<std::uintptr_t>(problem.arrays[operand::input].data) +
                         work.first_value(output) + work.positions(run);
      const std::int64_t end = static_cast<std::int64_t>(start % 16) + std::int64_t{work.run_length} * bytes;
      EXPECT_LE(end, std::int64_t{16} * work.vectors_per_run.value()) << "the vectors must cover the run";
      EXPECT_TRUE(work.has_partial_vectors || (start % 16 == 0 && end % 16 == 0));
    }
  }
  if (plan.kind != reduce_values) return;
  EXPECT_EQ(work.items_per_thread, floor_power(work.items_per_thread)) << "a thread must take a subtree";
  EXPECT_LT(work.items_per_thread / direct_value_batch, 1 << direct_stack_depth);
}

// Neighbouring vectors may overlap, but leave no column out, and the last ends with the row.
void expect_covered(const column_extremes_work& work, const gpu_reduce_plan& /*plan*/,
                    const reduce_problem& problem) {
  EXPECT_GE(std::int64_t{work.output_blocks.value()} * work.width.value(), work.outputs);
  EXPECT_GE(std::int64_t{work.splits} * work.split_items(), problem.length());
  const column_vectors& vectors = work.vectors;
  const indexer index(problem.shape);
  const std::int64_t width = problem.shape.kept.back().extent;
  const int per_row = vectors.per_row.value();
  const std::int64_t rows = problem.outputs() / width;
  ASSERT_EQ(work.outputs, rows * per_row);
  for (const std::int64_t row : {rows / 3, rows - 1}) {
    const auto column_of = [&](int vector) {
      const offset_set first = vectors.first_of(static_cast<int>(row * per_row + vector));
      const std::int64_t column = first.input - index.output(row * width).input;
      EXPECT_EQ(first.output, index.output(row * width + column).output);
      return column;
    };
    EXPECT_EQ(column_of(0), 0);
    EXPECT_EQ(column_of(per_row - 1) + vectors.columns, width);
    for (const int vector : {0, per_row / 2, per_row - 1})
      EXPECT_LE(column_of(vector) - column_of(greater(vector - 1, 0)), vectors.columns);
  }
}

void expect_covered(const tile_work& work, const gpu_reduce_plan& plan, const reduce_problem& problem) {
  EXPECT_GE(work.splits.value() * work.split_length * work.inner, problem.length());
  EXPECT_LT(work.split_length / work.tile.positions, 1 << tile_stack_depth);
  EXPECT_LT(lesser(work.tile.positions, 1 << work.tile.chunk_shift), tile_chunk_limit);
  if (work.length <= work.tile.positions) return;
  EXPECT_EQ(work.tile.positions, floor_power(work.tile.positions)) << "a tile must be a subtree";
  EXPECT_LE(work.tile_outputs.value(), plan.grid.threads) << "a thread stacks the totals of one output";
}

void expect_covered(const transposed_work& work, const gpu_reduce_plan& /*plan*/,
                    const reduce_problem& problem) {
  EXPECT_GE(work.ranges_per_row.value() * work.range_length, work.row_length);
  EXPECT_LE(work.range_length, max_subtrees_per_thread << work.subtree_shift);
  const int batch = transposed_batch(problem.kernels.value_bytes);
  EXPECT_LT((1 << work.subtree_shift) / batch, 1 << transposed_stack_depth);
}

void expect_covered(const segment_work& work, const gpu_reduce_plan& plan, const reduce_problem& problem) {
  EXPECT_LE(work.levels.subtree(), max_segment_subtree(problem.kernels.state_bytes));
  if (plan.kind != reduce_segment_tiles) {
    const bool has_vectors = plan.kind == sum_segment_vectors;
    const segment_thread_rows& of_vectors = work.vectors;
    const segment_thread_rows& rows = has_vectors ? of_vectors : work.columns;
    const std::int64_t threads = rows.threads_per_row.value();
    const int each = segment_columns_per_thread(problem.kernels.value_bytes, problem.kernels.state_bytes);
    EXPECT_GE(threads * each, problem.outputs());
    EXPECT_GE(rows.tail_rows * rows.segments_per_thread, problem.segments->count);
    EXPECT_GE(plan.grid.blocks * plan.grid.threads, (rows.tail_rows + work.levels.slots(0)) * threads);
    EXPECT_TRUE(!has_vectors || problem.length() <= 1 << 30) << "it counts in 32 bits";
    return;
  }
  EXPECT_FALSE(problem.map.exists()) << "groups and windows cannot be staged";
  const merge_path& path = work.tiles.path;
  EXPECT_GT(path.tiles * path.tile_length, problem.length() + segment_end_weight * problem.segments->count);
  EXPECT_LT(path.tile_length + work.levels.subtree(), work.tiles.capacity);
  EXPECT_LE(work.tiles.capacity, UINT16_MAX) << "bounds are 16 bits";
}

// The kernels that the library would have for this problem.
kernel_set kinds_for(const random_problem& random) {
  const kernel_set widening = general_kernels | segment_kernels;
  if (random.arrays[operand::mask].exists()) return widening;
  const bool is_float32_sum =
      random.element_bytes == 4 && random.state_bytes == 4 && !random.arrays[operand::partner].exists();
  const bool is_built_in =
      random.element_bytes == floor_power(random.element_bytes) && random.state_bytes <= 40;
  return widening | kernels_of<reduce_rows, reduce_transposed> |
         (is_built_in ? kernels_of<reduce_values> : 0) |
         (is_built_in && random.state_bytes % 8 == 0 ? kernels_of<reduce_vectors> : 0) |
         (random.element_bytes <= 2 && random.state_bytes == 16 && !random.arrays[operand::partner].exists()
              ? kernels_of<reduce_column_extremes>
              : 0) |
         (fits_column_kernel(random.element_bytes, random.state_bytes) ? kernels_of<reduce_columns> : 0) |
         (is_float32_sum ? kernels_of<reduce_packed_columns, sum_segment_vectors> : 0);
}

TEST(GpuPlan, Reductions) {
  std::set<kernel_kind> reached;
  for (int seed = 0; seed < problems && !HasFailure(); ++seed) {
    random_problem random(seed, size_bits);
    const reduce_problem problem = random.reduction(kinds_for(random));
    const gpu_reduce_plan plan = plan_gpu_reduce(problem, any_gpu(random));
    SCOPED_TRACE(testing::Message() << "seed " << seed << ", " << random.element_bytes << " bytes into "
                                    << random.state_bytes << ": " << to_string(plan, random.shape));
    reached.insert(plan.kind);
    EXPECT_TRUE(contains(problem.kernels.kinds, plan.kind));
    expect_launchable(plan, random);
    std::visit([&](const auto& work) { expect_covered(work, plan, problem); }, plan.work);
  }
  EXPECT_EQ(reached, (std::set{reduce_rows, reduce_columns, reduce_packed_columns, reduce_column_extremes,
                               reduce_values, reduce_vectors, reduce_tiles, reduce_transposed,
                               reduce_segment_tiles, reduce_segment_columns, sum_segment_vectors}));
}

TEST(GpuPlan, Scans) {
  std::set<kernel_kind> reached;
  for (int seed = 0; seed < problems && !HasFailure(); ++seed) {
    random_problem random(seed, size_bits, true);
    const int state_bytes = random.one_of({4, 8});
    const bool has_keys = random.segments && random.chance(2);
    const scan_problem problem = {
        .shape = random.shape,
        .input = random.arrays[operand::input],
        .output = describe_output(random.arrays[operand::input].data, random.element_bytes),
        .segments = random.segments && !has_keys ? &*random.segments : nullptr,
        .has_keys = has_keys,
        .kernels = {~kernel_set{0}, state_bytes, state_bytes, state_bytes, state_bytes, !random.chance(4)}};
    const gpu_scan_plan plan = plan_gpu_scan(problem, any_gpu(random));
    SCOPED_TRACE(testing::Message() << "seed " << seed << ", " << random.element_bytes << " bytes into "
                                    << state_bytes << ": " << to_string(plan, random.shape));
    reached.insert(plan.kind);
    expect_launchable(plan, random);
    if (const auto* segmented = std::get_if<segment_scan_plan>(&plan.work)) {
      EXPECT_LE(segmented->work.max_positions, UINT16_MAX) << "bounds are 16 bits";
    } else if (const auto* rows = std::get_if<row_scan_plan>(&plan.work)) {
      EXPECT_TRUE(plan.kind == scan_rows || rows->pipeline.work.deferred_bytes == 0);
    }
  }
  EXPECT_EQ(reached, (std::set{scan_rows, scan_rows_single_wave, scan_strided, scan_staged, scan_by_offsets,
                               scan_by_keys}));
}

TEST(GpuPlan, AScanWithALargeStateKeepsItsOwnLimit) {
  constexpr std::int64_t count = std::int64_t{1} << 30;
  const layout shape = {.reduced = {{count, {.input = 1, .output = 1}}}};
  const operand_array bytes = describe_output(nullptr, 1);
  const segment_offsets offsets = {.count = 1};
  for (int state = 12; state <= 128; state += 4) {
    for (const segment_offsets* segments : {&offsets, static_cast<const segment_offsets*>(nullptr)}) {
      const scan_kernels kernels = {kernels_of<scan_strided, scan_by_offsets>, state, 1, state, state};
      const gpu_scan_plan plan = plan_gpu_scan({shape, bytes, bytes, segments, false, kernels}, {132});
      EXPECT_LE(plan.workspace.caller_bytes(), count / 50 + (16 << 20) + count / 2048 * state * state)
          << state;
    }
  }
}

// The 16 MiB that any call may take hide too many partials unless the input has gigabytes.
TEST(GpuPlan, TilesOfAHugeInputKeepTheirPartialsWithinTheLimit) {
  constexpr std::int64_t width = 32'768;
  constexpr std::int64_t height = 65'536;
  const layout shape = {{{width, strides_of(1, 1)}}, {{height, strides_of(width, 0)}}};
  const char byte = 0;
  for (const int element_bytes : {1, 2, 4}) {
    const operands arrays = {describe_operand(&byte, element_bytes, operand::input, {})};
    for (const int state_bytes : {4, 16, 24, 64}) {
      const gpu_reduce_plan plan =
          plan_gpu_reduce({shape, arrays, nullptr, {general_kernels, state_bytes, 8}}, {132});
      EXPECT_LE(plan.workspace.caller_bytes(), width * height * element_bytes / 50 + (16 << 20))
          << element_bytes << " bytes into " << state_bytes;
    }
  }
}

TEST(GpuPlan, AKindThatIsNotCompiledIsAnError) {
  const random_problem random(1, 10);
  EXPECT_THROW(plan_gpu_reduce(random.reduction(0), {132}), error);
}

TEST(GpuPlan, ExactReductions) {
  std::set<kernel_kind> reached;
  for (int seed = 0; seed < problems && !HasFailure(); ++seed) {
    random_problem random(seed, size_bits);
    if (random.element_bytes != floor_power(random.element_bytes)) continue;
    const auto kind =
        static_cast<exact_kind>(random.one_of({WF_EXACT_SUMS, WF_EXACT_PRODUCTS, WF_EXACT_MOMENTS}));
    const bool is_wide = random.element_bytes == 8;
    random.state_bytes = is_wide ? 24 : 16;
    const bool has_intervals = kind == exact_kind::sums && random.element_bytes > 1;
    const exact_problem problem = {
        random.reduction(has_intervals ? general_kernels | segment_kernels : 0),
        {exact::format_of(kind, is_wide ? dtype::float64 : dtype::float32).words()},
        exact_batch_shape_for(greater(random.element_bytes, 2), false)};
    const gpu_exact_plan plan = plan_gpu_exact(problem, any_gpu(random));
    SCOPED_TRACE(testing::Message() << "seed " << seed << ": " << to_string(plan, random.shape));
    reached.insert(plan.kind);
    expect_launchable(plan, random, max_opt_in_shared_bytes);
    EXPECT_LE(plan.tables.work.groups.count(), problem.table.max_outputs());
  }
  EXPECT_EQ(reached, (std::set{exact_table, exact_interval}));
}

TEST(GpuPlan, ASortKeeps24BytesForEachLabel) {
  for (int seed = 0; seed < problems && !HasFailure(); ++seed) {
    random_problem random(seed, size_bits);
    const std::int64_t length = random.below(std::int64_t{1} << random.below(size_bits));
    const auto groups = static_cast<std::uint32_t>(random.below(std::int64_t{1} << random.below(32)));
    const label_source labels = {nullptr, dtype::int64, length, true, groups};
    workspace_layout workspace;
    const sort_plan plan = plan_sort(
        labels, sort_payload::positions(length), [](const sort_plan&) { return 0; }, any_gpu(random),
        workspace);
    EXPECT_LE(workspace.caller_bytes(), 24 * length + 4096);
    EXPECT_GT(std::int64_t{1} << plan.key_bits, groups) << "the labels outside the groups need a key too";
    EXPECT_LE(plan.key_bits, 8 * plan.key_bytes);
  }
}

TEST(GpuPlan, CountersAndEdgesFitSharedMemory) {
  const unsigned char edge = 0;
  for (const dtype type : {dtype::uint8, dtype::float64}) {
    for (const unsigned char* edges : {&edge, static_cast<const unsigned char*>(nullptr)}) {
      for (std::uint32_t groups = 1; groups < 1 << 30; groups += groups / 8 + 1) {
        const label_source labels = {nullptr, type, std::int64_t{1} << 40, true, groups, edges};
        const gpu_count_plan plan = plan_gpu_count(labels, {2});
        EXPECT_LE(plan.grid.shared_bytes, max_opt_in_shared_bytes) << groups;
        EXPECT_TRUE(plan.copies > 0 || groups > 4096) << groups;
        EXPECT_LT(labels.length / plan.grid.blocks, UINT32_MAX) << "a block counts in 32 bits";
      }
    }
  }
}

TEST(GpuPlan, SelectCoversItsInputWithAWorkspaceFarUnderTheLimit) {
  for (std::int64_t length = 0; length < std::int64_t{1} << size_bits; length = 3 * length + 1) {
    const gpu_select_plan plan = plan_gpu_select(length, 1, false, {132});
    EXPECT_EQ(plan.kind, select);
    EXPECT_GE(plan.grid.blocks * plan.grid.threads * plan.loads_per_warp, length);
    EXPECT_LE(plan.workspace.total_bytes(), length / 400 + 1024);
  }
}

// One segment of 2^30 bytes with a state of 128.
TEST(GpuPlan, ALargeStateGetsALargeSubtree) {
  const layout shape = {.reduced = {{1 << 30, {.input = 1}}}};
  const char byte = 0;
  const operands arrays = {describe_operand(&byte, 1, operand::input, {})};
  const segment_offsets offsets = {.count = 1};
  const gpu_reduce_plan plan = plan_gpu_reduce({shape, arrays, &offsets, {segment_kernels, 128, 128}}, {132});
  EXPECT_EQ(plan.kind, reduce_segment_columns);
  EXPECT_EQ(std::get<segment_work>(plan.work).levels.subtree(), 16'384);
}

// Seven arrays, as the backward pass of a normalisation might have.
struct long_list {
  static constexpr bool is_operand_list = true;
  std::int64_t a, b, c, d, e, f, g;
};

struct long_axis {
  std::int64_t extent;
  long_list stride;
};

TEST(OperandList, MayHaveAnyLength) {
  struct {
    per_axis<long_axis> kept = {{2, {12, 12, 12, 12, 12, 12, 0}}, {3, {4, 4, 4, 4, 4, 4, 1}}};
    per_axis<long_axis> reduced = {{2, {2, 2, 2, 2, 2, 2, 0}}, {2, {1, 1, 1, 1, 1, 1, 0}}};
  } shape;
  merge_axes(shape.kept);
  merge_axes(shape.reduced);
  EXPECT_EQ(shape.kept.size(), 2) << "the last array keeps these apart";
  EXPECT_EQ(shape.reduced.size(), 1);
  const basic_indexer<long_list> index(shape);
  EXPECT_TRUE((index.output(5) + index.position(3) == long_list{23, 23, 23, 23, 23, 23, 2}));
  EXPECT_EQ(field_of<7>(index.output(5), 6), 2);
}

}  // namespace
}  // namespace warpfold::detail
