// bincount and histogram. A block counts in shared memory, and adds its counts to the output at the end.
// Integers add up to the same total in any order, so atomic additions are repeatable.
#pragma once

#include <cstdint>

#include "warpfold/device/groups/labels.cuh"
#include "warpfold/device/load/vectors.cuh"
#include "warpfold/device/plan/segments.hpp"
#include "warpfold/warp/shuffle.cuh"

namespace warpfold::detail {

struct count_table {
  index_output totals;  // int64
  std::uint32_t groups;
  int offset;
  int copies;

  static constexpr int slots = gpu_count_plan::cache_slots;

  // Every thread must call, and a barrier must follow.
  WARPFOLD_DEVICE void clear() const {
    WARPFOLD_ROLLED
    for (std::uint32_t i = threadIdx.x; i < (copies > 0 ? (groups + 1) * copies : 2 * slots);
         i += label_threads)
      cells()[i] = 0;
  }

  WARPFOLD_DEVICE void add(std::uint32_t key) const {
    copies > 0 ? add_to_copy(key) : add_through_cache(key);
  }

  // In bytes, the counter's address takes one instruction.
  WARPFOLD_DEVICE void add_to_copy(std::uint32_t key) const {
    const int own_column = offset + 4 * (lane_index() & (copies - 1));
    atomicAdd(dynamic_shared<std::uint32_t>(own_column + static_cast<int>(key) * (4 * copies)), 1);
  }

  // Every thread must call, after a barrier.
  WARPFOLD_DEVICE void flush() const {
    WARPFOLD_ROLLED
    for (std::uint32_t i = threadIdx.x; i < (copies > 0 ? groups : slots); i += label_threads) {
      std::uint32_t count = copies > 0 ? 0 : cells()[i];
      WARPFOLD_ROLLED
      for (int copy = 0; copy < copies; ++copy) count += cells()[i * copies + ((i + copy) & (copies - 1))];
      if (count != 0) add_to_total(copies > 0 ? i : cells()[slots + i] - 1, count);
    }
  }

  [[nodiscard]] WARPFOLD_DEVICE std::uint32_t* cells() const { return dynamic_shared<std::uint32_t>(offset); }

  WARPFOLD_DEVICE void add_to_total(std::uint32_t key, std::uint32_t count) const {
    atomicAdd(static_cast<unsigned long long*>(totals.data) + key * totals.stride, count);
  }

  // A slot belongs to the first key that asks for it, which is nearly always the commonest. So the additions
  // that go straight to the output seldom meet at one address.
  __device__ __noinline__ void add_through_cache(std::uint32_t key) const {
    if (key == groups) return;
    const std::uint32_t slot = key * 0x9e3779b1U >> (32 - log2_of(+slots));
    const std::uint32_t owner = atomicCAS(cells() + slots + slot, 0, key + 1);
    if (owner == 0 || owner == key + 1) {
      atomicAdd(cells() + slot, 1);
    } else {
      add_to_total(key, 1);
    }
  }
};

// Counts the labels of whole, aligned vectors, with 64 bytes in flight for each thread.
template <class T, class Labeller>
WARPFOLD_DEVICE void count_vectors(const Labeller& labeller, const count_table& table, const uint4* vectors,
                                   std::int64_t count) {
  constexpr int at_once = 4;
  constexpr int per_vector = 16 / sizeof(T);
  constexpr int together = lesser(per_vector, 4);
  constexpr std::int64_t step = label_threads * at_once;
  WARPFOLD_ROLLED
  for (std::int64_t first = blockIdx.x * step + threadIdx.x; first < count; first += gridDim.x * step) {
    const label_batch batch = {first, count};
    raw_vector<T, per_vector> loaded[at_once];
    WARPFOLD_UNROLL
    for (int i = 0; i < at_once; ++i) ptx::load_16_bytes(loaded[i].words, vectors + batch[i]);
    WARPFOLD_ROLLED
    for (int i = 0; i < at_once && batch.has(i); ++i) {
      WARPFOLD_UNROLL
      for (int start = 0; start < per_vector; start += together) {
        T values[together];
        WARPFOLD_UNROLL
        for (int j = 0; j < together; ++j) values[j] = loaded[0][start + j];
        std::uint32_t keys[together];
        labeller.find(values, keys);
        WARPFOLD_UNROLL
        for (const std::uint32_t key : keys) table.add_to_copy(key);
      }
      WARPFOLD_UNROLL
      for (int later = 1; later < at_once; ++later) loaded[later - 1] = loaded[later];
    }
  }
}

template <class Labeller>
__global__ void __launch_bounds__(label_threads, 2)
    count_labels_kernel(const __grid_constant__ label_source labels, const __grid_constant__ indexer index,
                        const __grid_constant__ count_table table) {
  table.clear();
  ptx::follow_previous_kernel();
  const Labeller labeller(labels, table.offset);
  __syncthreads();

  // The body is whole vectors. What comes before and after it is read a label at a time, as are other layouts
  // and the labels that go through the cache.
  index_range<std::int64_t> body = {0, 0};
  if (table.copies > 0 && labels.is_contiguous && contains(Labeller::common_types, labels.type)) {
    const any_elements<typename Labeller::value, Labeller::common_types> elements(labels.type);
    elements.visit([&]<class T>(std::type_identity<T>) {
      constexpr int per_vector = 16 / sizeof(T);
      body.start = lesser<std::int64_t>((16 - misalignment(labels.data)) % 16 / sizeof(T), labels.length);
      const std::int64_t vectors = (labels.length - body.start) / per_vector;
      body.stop = body.start + vectors * per_vector;
      count_vectors<T>(labeller, table, reinterpret_cast<const uint4*>(labels.data + body.start * sizeof(T)),
                       vectors);
    });
  }
  WARPFOLD_ROLLED
  for (int side = 0; side < 2; ++side) {
    for_each_label_batch(side == 0 ? 0 : body.stop, side == 0 ? body.start : labels.length,
                         [&](const label_batch& batch) {
                           std::uint32_t keys[labels_per_batch];
                           read_keys(labeller, labels, index, batch, keys);
                           WARPFOLD_UNROLL
                           for (int j = 0; j < labels_per_batch; ++j)
                             table.add(batch.has(j) ? keys[j] : labels.groups);
                         });
  }
  __syncthreads();
  table.flush();
}

// It is a template only so that a header may define it.
template <class Output>
__global__ void clear_counts_kernel(const Output counts, std::int64_t length) {
  ptx::follow_previous_kernel();
  if (grid_rank() < length) counts.set(grid_rank(), 0);
}

template <class Labeller>
void launch_count(const gpu_count_plan& plan, const label_source& labels, const indexer& index,
                  const index_output& counts, cudaStream_t stream) {
  launch<clear_counts_kernel<index_output>>(thread_for_each(labels.groups), stream, counts, labels.groups);
  launch<count_labels_kernel<Labeller>>(
      plan.grid, stream, labels, index,
      count_table{counts, labels.groups, plan.counters_offset, plan.copies});
}

}  // namespace warpfold::detail
