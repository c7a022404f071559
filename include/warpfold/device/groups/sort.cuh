// A stable sort by label. One kernel narrows the labels to keys, CUB's radix sort orders those on only the
// bits that they need, and a binary search finds where each group starts. This is the one file that uses CUB.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cub/device/device_radix_sort.cuh>

#include "warpfold/device/groups/labels.cuh"
#include "warpfold/device/runtime/run_plan.hpp"

namespace warpfold::detail {

// A row of up to 8 bytes, which may be aligned to less than its size.
WARPFOLD_DEVICE std::uint64_t load_row(const sort_payload& payload, std::int64_t position) {
  const unsigned char* const row = payload.rows + position * payload.row_stride;
  if (payload.row_bytes == 8 && reinterpret_cast<std::uintptr_t>(row) % 8 == 0)
    return *reinterpret_cast<const std::uint64_t*>(row);
  std::uint64_t bits = 0;
  WARPFOLD_UNROLL
  for (int byte = 0; byte < 8; ++byte) {
    if (byte < payload.row_bytes) bits |= std::uint64_t{row[byte]} << (8 * byte);
  }
  return bits;
}

// Writes each position's key and, unless `items` is null, its payload.
template <class Labeller>
__global__ void __launch_bounds__(label_threads, 2)
    make_keys_kernel(const __grid_constant__ label_source labels, const __grid_constant__ indexer index,
                     const __grid_constant__ sort_plan plan, void* keys, void* items) {
  ptx::follow_previous_kernel();
  const Labeller labeller(labels, plan.key_grid.shared_bytes);
  for_each_label_batch(0, labels.length, [&](const label_batch& batch) {
    std::uint32_t found[labels_per_batch];
    read_keys(labeller, labels, index, batch, found);
    WARPFOLD_UNROLL
    for (int j = 0; j < labels_per_batch; ++j) {
      if (!batch.has(j)) break;
      if (plan.key_bytes == 2) {
        static_cast<std::uint16_t*>(keys)[batch[j]] = static_cast<std::uint16_t>(found[j]);
      } else {
        static_cast<std::uint32_t*>(keys)[batch[j]] = found[j];
      }
    }
    if (items == nullptr) return;
    std::uint64_t payloads[labels_per_batch];
    WARPFOLD_UNROLL
    for (int j = 0; j < labels_per_batch; ++j)
      payloads[j] = plan.payload.rows != nullptr ? load_row(plan.payload, batch[j]) : batch[j];
    WARPFOLD_UNROLL
    for (int j = 0; j < labels_per_batch; ++j) {
      if (!batch.has(j)) break;
      index_output{items, 1, plan.payload.bytes == 8}.set(batch[j], static_cast<std::int64_t>(payloads[j]));
    }
  });
}

// Offset i is the number of keys under `first_group` + i. This finds every `step`-th of them. If an earlier
// launch has found every `known_step`-th, the search stays between two of those. It is a template only so
// that a header may define it.
template <class Sorted>
__global__ void find_offsets_kernel(const Sorted sorted, std::int64_t first_group, std::int64_t least_group,
                                    std::int64_t count, int step, int known_step,
                                    const index_output offsets) {
  const std::int64_t i = grid_rank() * step;
  const std::int64_t known = i & -known_step;
  ptx::follow_previous_kernel();
  if (i >= count || (known_step > 0 && i == known)) return;
  const auto group = static_cast<std::uint32_t>(greater(first_group + i, least_group));
  std::int64_t before = known_step > 0 ? offsets[known] : 0;
  const std::int64_t end =
      known_step > 0 && known + known_step < count ? offsets[known + known_step] : sorted.length;
  for (std::int64_t left = end - before; left > 0;) {
    const std::int64_t half = (left + 1) >> 1;
    const std::int64_t probe = before + half - 1;
    const std::uint32_t key = sorted.key_bytes == 2 ? static_cast<const std::uint16_t*>(sorted.keys)[probe]
                                                    : static_cast<const std::uint32_t*>(sorted.keys)[probe];
    before += key < group ? half : 0;
    left = key < group ? left - half : half - 1;
  }
  offsets.set(i, before);
}

// Copies the sorted positions to the caller's order, and the sizes of the groups to the counts if there are
// any.
template <class Sorted>
__global__ void finish_group_kernel(const Sorted sorted, std::int64_t groups, const group_outputs to) {
  const std::int64_t i = grid_rank();
  ptx::follow_previous_kernel();
  if (i < sorted.length) to.order.set(i, sorted.positions()[i]);
  if (i < groups && to.counts.exists()) to.counts.set(i, to.offsets[i + 1] - to.offsets[i]);
}

// With null scratch, CUB only says how many bytes of it the sort needs.
template <class Key, class Item>
sorted_labels sort_pairs(const sort_plan& plan, std::int64_t length, const bound_workspace* memory,
                         std::size_t& bytes) {
  const auto get = [&](const workspace_array& array) {
    return memory != nullptr ? memory->get<std::byte>(array) : nullptr;
  };
  cub::DoubleBuffer<Key> keys(reinterpret_cast<Key*>(get(plan.keys[0])),
                              reinterpret_cast<Key*>(get(plan.keys[1])));
  cub::DoubleBuffer<Item> items(reinterpret_cast<Item*>(get(plan.items[0])),
                                reinterpret_cast<Item*>(get(plan.items[1])));
  cudaStream_t stream = memory != nullptr ? memory->stream : nullptr;
  const relaxed_capture relaxed;
  if (plan.payload.is_read_in_place()) {
    check_cuda(cub::DeviceRadixSort::SortPairs(get(plan.scratch), bytes, keys.Current(), keys.Alternate(),
                                               reinterpret_cast<const Item*>(plan.payload.rows),
                                               items.Alternate(), length, 0, plan.key_bits, stream),
               "sorting labels");
    keys.selector = items.selector = 1;
  } else {
    check_cuda(cub::DeviceRadixSort::SortPairs(get(plan.scratch), bytes, keys, items, length, 0,
                                               plan.key_bits, stream),
               "sorting labels");
  }
  return {length, keys.Current(), sizeof(Key), items.Current(), sizeof(Item)};
}

// These are templates so that nothing is compiled unless it is used. Labeller is that of the labels.
template <class Labeller>
struct label_sorter {
  static sort_plan plan(const label_source& labels, const sort_payload& payload, const target_gpu& gpu,
                        workspace_layout& workspace) {
    const auto scratch_bytes = [&](const sort_plan& planned) {
      std::size_t bytes = 0;
      sorter(planned)(planned, labels.length, nullptr, bytes);
      return static_cast<std::int64_t>(bytes);
    };
    return plan_sort(labels, payload, scratch_bytes, gpu, workspace);
  }

  static sorted_labels sort(const sort_plan& plan, const label_source& labels, const indexer& index,
                            const bound_workspace& memory) {
    if (labels.length == 0) return {0, nullptr, plan.key_bytes, nullptr, plan.payload.bytes};
    launch<make_keys_kernel<Labeller>>(plan.key_grid, memory.stream, labels, index, plan,
                                       memory.get<void>(plan.keys[0]), memory.get<void>(plan.items[0]));
    auto bytes = static_cast<std::size_t>(plan.scratch_bytes);
    return sorter(plan)(plan, labels.length, &memory, bytes);
  }

  // The groups before `least_group` come out empty.
  static void find_offsets(const sorted_labels& sorted, std::int64_t first_group, std::int64_t least_group,
                           std::int64_t groups, const index_output& offsets, cudaStream_t stream) {
    const auto find = [&](int step, int known_step) {
      launch<find_offsets_kernel<sorted_labels>>(thread_for_each(groups / step + 1), stream, sorted,
                                                 first_group, least_group, groups + 1, step, known_step,
                                                 offsets);
    };
    // More searches than the GPU runs at once are worth shortening.
    const int known_step = groups > 1 << 18 ? 32 : 0;
    if (known_step > 0) find(known_step, 0);
    find(1, known_step);
  }

  // The whole of `group`.
  static void group(const label_source& labels, const layout& shape, const group_outputs& to,
                    const launch_context& context) {
    kernel_plan whole;
    const sort_plan sorting =
        plan(labels, sort_payload::positions(labels.length), current_gpu(), whole.workspace);
    whole.kind = kernel_kind::sort_labels;
    whole.grid = sorting.key_grid;
    run_plan(whole, shape, context, [&](const bound_workspace& memory) {
      const sorted_labels sorted = sort(sorting, labels, indexer(shape), memory);
      find_offsets(sorted, 0, 0, labels.groups, to.offsets, memory.stream);
      const std::int64_t items = greater<std::int64_t>(labels.length, to.counts.exists() ? labels.groups : 0);
      launch<finish_group_kernel<sorted_labels>>(thread_for_each(greater<std::int64_t>(items, 1)),
                                                 memory.stream, sorted, labels.groups, to);
    });
  }

 private:
  static auto sorter(const sort_plan& plan) {
    using std::uint16_t, std::uint32_t, std::uint64_t;
    if (plan.key_bytes == 2)
      return plan.payload.bytes == 4 ? sort_pairs<uint16_t, uint32_t> : sort_pairs<uint16_t, uint64_t>;
    return plan.payload.bytes == 4 ? sort_pairs<uint32_t, uint32_t> : sort_pairs<uint32_t, uint64_t>;
  }
};

}  // namespace warpfold::detail
