// The plans for device/groups: reading labels, counting them, and sorting by them.
#pragma once

#include <cstdint>

#include "warpfold/core/dtype.hpp"
#include "warpfold/device/plan/kernel_plan.hpp"
#include "warpfold/exact/format.hpp"

namespace warpfold::detail {

// The kernels know a value by its key: the number of its group, or the number of groups if it is in none.
struct label_source {
  const unsigned char* data;
  dtype type;
  std::int64_t length;
  bool is_contiguous;  // Otherwise an indexer locates each label.
  std::uint32_t groups;

  // With edges, the labels are the bins of the values in `data`.
  const unsigned char* edges = nullptr;
  std::int64_t edge_stride = 0;
  dtype edge_type = {};
  bool compares_integers = false;

  // Edges are compared as floats if those hold every value.
  [[nodiscard]] bool compares_floats() const { return size_of(type) <= 2 || type == dtype::float32; }

  // The shared memory for the edges, or 0 if they stay in global memory. It comes first.
  [[nodiscard]] int edge_bytes() const {
    return edges == nullptr || groups > max_shared_bins
               ? 0
               : round_up(static_cast<int>(groups) * (compares_floats() ? 4 : 8), 16);
  }

  static constexpr std::uint32_t max_shared_bins = 4096;
};

inline label_source describe_labels(const void* data, dtype type, const layout& shape, std::int64_t groups) {
  if (groups >= UINT32_MAX) {
    fail(status::invalid_argument, "group_count is ", groups, ", but a GPU takes at most ", UINT32_MAX - 1,
         "; split the labels' range among several calls");
  }
  const bool is_contiguous = shape.reduced.size() == 1 && shape.reduced[0].stride.input == 1;
  return {static_cast<const unsigned char*>(data), type, index_count(shape.reduced), is_contiguous,
          static_cast<std::uint32_t>(groups)};
}

inline constexpr int label_threads = 512;
inline constexpr int labels_per_batch = 8;

// A few blocks on each multiprocessor take the labels in turn, so that each prepares its shared memory only
// once.
inline grid_shape label_grid(const label_source& labels, int shared_bytes, const target_gpu& gpu) {
  const auto useful = ceil_div<std::int64_t>(labels.length, label_threads * labels_per_batch);
  const std::int64_t least = (labels.length >> 31) + 1;  // A block counts in 32 bits.
  return {greater(lesser(useful, 2 * gpu.multiprocessors), least), label_threads,
          labels.edge_bytes() + shared_bytes};
}

// The bytes of shared memory that a block's table may take.
inline int table_room(const label_source& labels) { return max_opt_in_shared_bytes - labels.edge_bytes(); }

// A table of `cells` 32-bit cells has this many copies, up to one for each lane, which then has a bank to
// itself.
inline int table_copies(std::int64_t cells, int room) {
  return 4 * cells > room ? 0 : lesser(floor_power(static_cast<int>(room / (4 * cells))), warp_size);
}

// For groups/count.cuh.
struct gpu_count_plan : kernel_plan {
  static constexpr int cache_slots = 4096;

  int counters_offset;
  int copies;  // Of a counter for each key. If there is no room for one, a cache has counters for some keys.
};

inline gpu_count_plan plan_gpu_count(const label_source& labels, const target_gpu& gpu) {
  gpu_count_plan plan{};
  const std::int64_t keys = std::int64_t{labels.groups} + 1;
  plan.kind = kernel_kind::count_labels;
  plan.counters_offset = labels.edge_bytes();
  plan.copies = table_copies(keys, table_room(labels));
  plan.grid = label_grid(
      labels, 4 * static_cast<int>(plan.copies > 0 ? keys * plan.copies : 2 * plan.cache_slots), gpu);
  return plan;
}

// For groups/exact_sums.cuh.
struct gpu_exact_groups_plan : kernel_plan {
  // A cell can take this many digits of 16 bits.
  static constexpr int digits_per_cell = 1 << 15;

  int copies;  // Of the table, or 0 if the groups are too many for it.
  int block_length;
  workspace_array words;
};

inline gpu_exact_groups_plan plan_gpu_exact_groups(const label_source& labels, dtype type,
                                                   const target_gpu& gpu) {
  gpu_exact_groups_plan plan{};
  const std::int64_t words = std::int64_t{labels.groups} * exact::format_of(exact_kind::sums, type).words();
  plan.kind = kernel_kind::exact_groups;
  plan.copies = table_copies(2 * words, table_room(labels));
  if (plan.copies == 0) return plan;
  constexpr int step = label_threads * labels_per_batch;
  const auto share = round_up<std::int64_t>(labels.length / (8 * gpu.multiprocessors) + 1, step);
  plan.block_length = static_cast<int>(lesser<std::int64_t>(share, plan.digits_per_cell * plan.copies));
  plan.grid = {labels.length / plan.block_length + 1, label_threads,
               static_cast<int>(8 * words * plan.copies)};
  plan.words = plan.workspace.reserve(workspace_region::zeroed, 8 * words);
  return plan;
}

// What the sort carries along with each key: the value's position, or else its row if that has at most 8
// bytes.
struct sort_payload {
  int bytes;  // Of an item: 4 or 8.
  const unsigned char* rows = nullptr;
  int row_bytes = 0;
  std::int64_t row_stride = 0;  // In bytes.

  static sort_payload positions(std::int64_t length) { return {length > INT32_MAX ? 8 : 4}; }

  // Whether the sort can read the rows where they are, and so needs no copy to start from.
  [[nodiscard]] bool is_read_in_place() const {
    return row_bytes == 4 && row_stride == 4 && reinterpret_cast<std::uintptr_t>(rows) % 4 == 0;
  }
};

struct sort_plan {
  sort_payload payload;
  int key_bytes;
  int key_bits;
  grid_shape key_grid;
  workspace_array keys[2];
  workspace_array items[2];  // The first is absent if the rows are read in place.
  workspace_array scratch;
  std::int64_t scratch_bytes;
};

// The outcome of a sort, in its workspace.
struct sorted_labels {
  std::int64_t length;
  const void* keys;
  int key_bytes;
  const void* items;
  int item_bytes;

  [[nodiscard]] WARPFOLD_INLINE index_array positions() const { return {items, 1, item_bytes == 8}; }
};

struct group_outputs {
  index_output order;
  index_output offsets;
  index_output counts;  // It may be absent.
};

constexpr int key_bytes_for(std::uint32_t groups) { return groups <= UINT16_MAX ? 2 : 4; }

// `scratch_bytes(plan)` says what the radix sort itself needs.
template <class ScratchBytes>
sort_plan plan_sort(const label_source& labels, const sort_payload& payload,
                    const ScratchBytes& scratch_bytes, const target_gpu& gpu, workspace_layout& workspace) {
  sort_plan plan{};
  plan.payload = payload;
  plan.key_bytes = key_bytes_for(labels.groups);
  plan.key_bits = greater(log2_of(std::int64_t{labels.groups} + 1), 1);
  plan.key_grid = label_grid(labels, 0, gpu);
  const auto reserve = [&](std::int64_t bytes) { return workspace.reserve(workspace_region::data, bytes); };
  for (int i = 0; i < 2; ++i) {
    plan.keys[i] = reserve(labels.length * plan.key_bytes);
    plan.items[i] = reserve(i == 0 && payload.is_read_in_place() ? 0 : labels.length * payload.bytes);
  }
  plan.scratch_bytes = labels.length > 0 ? scratch_bytes(plan) : 0;
  plan.scratch = reserve(plan.scratch_bytes);
  return plan;
}

}  // namespace warpfold::detail
