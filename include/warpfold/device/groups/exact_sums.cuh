// Exact sums of single values in a few groups. Their order is free, so nothing is sorted: each value is added
// to its group's rows of a table in shared memory. As in exact/table.cuh, a row holds 16-bit digits.
#pragma once

#include <cstdint>

#include "warpfold/device/exact/reduce.cuh"
#include "warpfold/device/groups/labels.cuh"

namespace warpfold::detail {

struct exact_groups_work {
  int copies;
  int block_length;
  offset_set step;      // From one value to the next, and from one result to the next.
  std::int64_t* words;  // Of each group in turn. They are zeros before and after the call.
};

// Adds a value to the rows of its group, which lie `pitch` cells apart.
template <class Value>
WARPFOLD_DEVICE void add_to_rows(int* rows, int pitch, Value value) {
  const auto term = exact::term_of(value);
  atomicAdd(rows + 2 * exact::word::count * pitch, 1);
  // A negative total shows that some term was not -0, so only the terms with a clear sign are counted.
  const int flag = term.special != 0 ? term.special : term.negative ? 0 : exact::word::not_minus_zero;
  if (flag != 0) atomicAdd(rows + 2 * flag * pitch, 1);
  if (term.special != 0) return;
  int* const first = rows + (2 * exact::header_words + (term.position >> 4)) * pitch;
  const int shift = term.position & 15;
  WARPFOLD_UNROLL
  for (int i = 0; i < (sizeof(Value) == 4 ? 3 : 5); ++i) {
    const auto digit = static_cast<int>(
        (i == 0 ? term.magnitude << shift : term.magnitude >> (16 * (i - 1)) >> (16 - shift)) & 0xffff);
    atomicAdd(first + i * pitch, term.negative ? -digit : digit);
  }
}

template <class Source>
__global__ void __launch_bounds__(label_threads, 2)
    exact_groups_kernel(const __grid_constant__ Source from, const __grid_constant__ label_source labels,
                        const __grid_constant__ indexer index,
                        const __grid_constant__ exact_groups_work work) {
  using value = typename Source::value;
  constexpr int group_words = exact::format_of(exact_kind::sums, dtype_of<value>).words();
  const int words = static_cast<int>(labels.groups) * group_words;
  int* const cells = dynamic_shared<int>(0);
  WARPFOLD_ROLLED
  for (int i = static_cast<int>(threadIdx.x); i < 2 * words * work.copies; i += label_threads) cells[i] = 0;
  ptx::follow_previous_kernel();
  __syncthreads();

  // Add the block's values.
  const integer_labeller<> labeller(labels, 0);
  int* const column = cells + (lane_index() & (work.copies - 1));
  const std::int64_t begin = std::int64_t{blockIdx.x} * work.block_length;
  const std::int64_t end = lesser(begin + work.block_length, labels.length);
  WARPFOLD_ROLLED
  for (label_batch batch = {begin + threadIdx.x, end}; batch.first < end;
       batch.first += label_threads * labels_per_batch) {
    value values[labels_per_batch];
    const auto last = static_cast<int>((end - 1 - batch.first) / label_threads);
    const std::uint32_t kept = from.template read<labels_per_batch>(values, [&](operand which) {
      return clamped_run<strided_run<std::int64_t>>{
          from.runs_from(work.step * batch.first, work.step * label_threads)(which), last};
    });
    std::uint32_t keys[labels_per_batch];
    read_keys(labeller, labels, index, batch, keys);
    WARPFOLD_UNROLL
    for (int j = 0; j < labels_per_batch; ++j) {
      if (j <= last && (kept >> j & 1) != 0 && keys[j] < labels.groups)
        add_to_rows(column + keys[j] * (2 * group_words * work.copies), work.copies, values[j]);
    }
  }
  __syncthreads();

  // Add the table to the words. Each limb passes its upper half on, so that no number of blocks can overflow
  // it.
  auto* const totals = reinterpret_cast<unsigned long long*>(work.words);
  WARPFOLD_ROLLED
  for (int word = static_cast<int>(threadIdx.x); word < words; word += label_threads) {
    std::int64_t total = 0;
    WARPFOLD_ROLLED
    for (int copy = 0; copy < work.copies; ++copy) {
      const int* const cell = cells + 2 * word * work.copies + ((word + copy) & (work.copies - 1));
      total += cell[0] + std::int64_t{cell[work.copies]} * 0x10000;
    }
    const std::int64_t digit = exact::take_digit(total);
    if (digit != 0) atomicAdd(totals + word, digit);
    if (total != 0) atomicAdd(totals + word + 1, total);
  }
}

// A thread rounds one group. It is a template only so that a header may define it.
template <class Target>
__global__ void round_groups_kernel(const exact_groups_work work, std::uint32_t groups, exact::format format,
                                    const __grid_constant__ Target target) {
  ptx::follow_previous_kernel();
  if (grid_rank() >= groups) return;
  std::int64_t* const words = work.words + grid_rank() * format.words();
  store_rounded<false>(words, format, target, grid_rank() * work.step.output);
  for (int i = 0; i < format.words(); ++i) words[i] = 0;
}

}  // namespace warpfold::detail
