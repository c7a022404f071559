// The plan of a staged scan, on random layouts: its tiles and chunks cover the array, and each element of a
// tile has a place of its own in shared memory, within a run that is copied to or from its place in the
// array.
#include <gtest/gtest.h>

#include <map>

#include "unit/random_problem.hpp"

namespace warpfold::detail {
namespace {

using work_type = staged_scan_work;

// `first` is the address of the tile's first element.
void expect_copied_right(const tile_copy& copy, const staged_scan_work& work, std::int64_t first,
                         bool is_output) {
  const int* const size = work.tile_extents;
  int run_bytes = copy.element_bytes;
  for (int i = 0; i < tile_dimensions; ++i)
    run_bytes += copy.within_run[i] ? (size[i] - 1) * copy.shared_steps[i] : 0;
  if (is_output) {
    ASSERT_EQ(copy.runs * run_bytes, size[0] * size[1] * size[2] * copy.element_bytes)
        << "a gap must not be written";
  }

  std::map<int, std::int64_t> vectors;  // From shared memory to global memory.
  const auto start = static_cast<int>(first % 16);
  for (int run = 0; run < copy.runs; ++run) {
    const auto [outer, inner] = copy.inner_runs.divide(run);
    const int shared = start + inner * copy.shared_steps[copy.inner] + outer * copy.shared_steps[copy.outer];
    const std::int64_t global =
        first + inner * copy.global_steps[copy.inner] + outer * copy.global_steps[copy.outer];
    ASSERT_EQ(shared % 16, global % 16);
    ASSERT_TRUE(!copy.is_aligned || shared % 16 == 0);
    for (int into = -(shared % 16); into < run_bytes; into += 16) {
      ASSERT_TRUE(vectors.emplace(shared + into, global + into).second) << "two runs overlap";
      ASSERT_LE(shared + into + 16, copy.shared_bytes);
      ASSERT_GE(global + into, first - copy.reach_before);
      ASSERT_LE(global + into + 16, first + copy.reach_after);
    }
  }
  for (int element = 0; element < size[0] * size[1] * size[2]; element += 7) {
    int shared = start;
    std::int64_t global = first;
    for (int i = 0, rest = element; i < tile_dimensions; rest /= size[i++]) {
      shared += rest % size[i] * copy.shared_steps[i];
      global += rest % size[i] * copy.global_steps[i];
    }
    ASSERT_EQ(vectors.at(shared & -16) + shared % 16, global);
  }
}

void expect_covered(const staged_scan_work& work, const scan_problem& problem) {
  const int positions = work.tile_extents[work_type::positions];
  EXPECT_GE(std::int64_t{work.splits} * work.split_length, problem.along().extent);
  EXPECT_EQ(work.split_length % positions, 0);
  EXPECT_GE(work.chunks * work.chunk_length, positions);
  if (work.input_is_packed || work.output_is_packed) {
    EXPECT_EQ(work.chunk_length % staged_scan_batch, 0);
  }
  if (problem.kernels.regroups) return;
  EXPECT_EQ(work.chunk_length, 1 << work.chunk_shift) << "a chunk must be a subtree";
  EXPECT_TRUE(work.chunks == 1 || work.chunks * work.sequences.value() <= staged_scan_threads);
  if (positions == problem.along().extent) return;
  EXPECT_EQ(positions, work.chunks * work.chunk_length);
  EXPECT_EQ(positions, 1 << work.tile_shift) << "a tile must be a subtree";
  EXPECT_TRUE(work.splits == 1 || work.split_length == floor_power(work.split_length));
  EXPECT_LE(work.sequences.value(), staged_scan_threads) << "a thread carries one sequence";
}

TEST(StagedScanPlan, CoversTheArrayAndCopiesEachTileRight) {
  int staged = 0;
  for (int seed = 0; seed < 6000 && !HasFailure(); ++seed) {
    random_problem random(seed, 28, true);
    const operand_array& input = random.arrays[operand::input];
    const operand_array output =
        describe_output(input.data + 8 - reinterpret_cast<std::uintptr_t>(input.data) % 8,
                        random.one_of({random.element_bytes, 8}));
    const scan_problem problem = {
        random.shape,
        input,
        output,
        nullptr,
        false,
        {kernels_of<kernel_kind::scan_staged, kernel_kind::scan_strided>, 8, 8, 8, 8, !random.chance(4)}};
    const gpu_scan_plan plan = plan_gpu_scan(problem, {random.one_of({2, 132})});
    const auto* const work = std::get_if<staged_scan_work>(&plan.work);
    if (work == nullptr) continue;
    ++staged;
    SCOPED_TRACE(testing::Message() << "seed " << seed << ": " << to_string(plan, random.shape));
    expect_covered(*work, problem);

    // The second tile along each dimension, where there is one.
    const auto second_tile = [&](const tile_copy& copy, const operand_array& array) {
      auto first = static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(array.data));
      for (int i = 0; i < tile_dimensions; ++i)
        first += work->tile_extents[i] < work->extents[i] ? work->tile_extents[i] * copy.global_steps[i] : 0;
      return first;
    };
    expect_copied_right(work->input, *work, second_tile(work->input, input), false);
    expect_copied_right(work->output, *work, second_tile(work->output, output), true);
  }
  EXPECT_GT(staged, 1000);
}

}  // namespace
}  // namespace warpfold::detail
