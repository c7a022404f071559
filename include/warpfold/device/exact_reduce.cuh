// The kernel of every exact reduction. Blocks add their shares into a table; an output that is split among
// blocks is gathered in scratch, and the block that completes it rounds it, so there is a single launch.
#pragma once

#include <cstdint>

#include "warpfold/device/exact_schedule.cuh"
#include "warpfold/device/exact_stretch.cuh"
#include "warpfold/device/scratch.hpp"
#include "warpfold/exact/round.hpp"

namespace warpfold::detail {

// Where the totals go: rounded into `output`, or if there is a `state`, added to those words.
struct exact_target {
  exact::request wanted;
  void* output;
  std::int64_t* state;
};

// Leaves each share's total in its group's words. Every thread must call, between barriers.
template <class Terms>
WARPFOLD_DEVICE void add_shares(const typename Terms::table& table, const typename Terms::input& from,
                                const indexer& index, lane_groups groups, const exact_share& share) {
  // Every warp has the same shares, so all agree on how often the table fills.
  if (__all_sync(whole_warp, share.length < 0)) return;
  const int capacity = exact_column_capacity << groups.shift;
  for (int done = 0;; done += capacity) {
    const auto count = static_cast<int>(clamp<std::int64_t>(share.positions.length() - done, 0, capacity));
    Terms terms(table, from.elements.type());
    exact_stretch<Terms>(from, index, groups, share.origin, share.positions.start + done, count)
        .add_to(terms);
    terms.finish();
    __syncthreads();
    table.fold(groups, done == 0);
    if (__all_sync(whole_warp, share.positions.length() - done <= capacity)) return;
    __syncthreads();
  }
}

// Adds a share's words to its output's in scratch, whose first word counts the values that have come. The
// group that brings the last takes the total, and leaves zeros. A whole warp must call.
template <int Words>
WARPFOLD_DEVICE bool gather_shares(std::int64_t* words, std::int64_t* slot, lane_groups groups,
                                   const exact_share& share, bool split) {
  auto* const total = reinterpret_cast<unsigned long long*>(slot);
  WARPFOLD_ROLLED
  for (int i = 1 + groups.member(); split && i < Words; i += groups.size()) {
    // Each limb passes its upper half on, so that no number of shares can overflow it. The top limb of a band
    // lies above every piece, and has only what is passed to it.
    std::int64_t amount = words[i];
    if (i >= exact::header_words) amount = static_cast<std::int32_t>(amount);
    if (i > exact::header_words) amount += (words[i - 1] - static_cast<std::int32_t>(words[i - 1])) >> 32;
    if (amount != 0) atomicAdd(total + i, amount);
  }
  __syncwarp();
  const std::int64_t own = share.positions.length();
  bool last = split && groups.member() == 0 && ptx::add_in_order(slot, own) + own == share.length;
  last = __shfl_sync(whole_warp, last, 0, groups.size());
  __syncwarp();
  if (last) {
#pragma unroll 4
    for (int i = groups.member(); i < Words; i += groups.size()) {
      const auto word = static_cast<std::int64_t>(atomicExch(total + i, 0));
      words[i] = i == exact::word::states ? 0 : word;
    }
  }
  __syncwarp();
  return last;
}

// There is one output, so the whole warp calls.
WARPFOLD_DEVICE void add_to_state(std::int64_t* state, std::int64_t* words, const exact::format& format) {
  for (int i = lane_index(); i < format.words(); i += warp_size) words[i] = add(words[i], state[i]);
  __syncwarp();
  if (lane_index() == 0) {
    if (!exact::is_sound(state)) words[exact::word::states] = exact::headroom + 1;
    exact::normalize(words, format);
  }
  __syncwarp();
  for (int i = lane_index(); i < format.words(); i += warp_size) state[i] = words[i];
}

// One warp takes each group's words to where they belong.
template <class Terms>
WARPFOLD_DEVICE void finish_shares(lane_groups groups, const exact_share& share, const exact_target& target,
                                   std::int64_t* slots) {
  constexpr exact::format format = Terms::format;
  std::int64_t* const words = Terms::table::words(groups.own());
  const bool split = share.positions.length() < share.length;
  bool complete = share.positions.length() == share.length;
  if (__any_sync(whole_warp, split))
    complete |=
        gather_shares<format.words()>(words, slots + share.slot * format.words(), groups, share, split);
  if (!complete) return;
  if (target.state != nullptr) {
    add_to_state(target.state, words, format);
  } else if (groups.member() == 0) {
    exact::store_bits(target.wanted.type, target.output, share.origin.output,
                      exact::round_words(words, format, target.wanted));
  }
}

// Does one block of the schedule, for those outputs that `wants(offset)`. It leaves the table empty.
template <class Terms, class Wants>
WARPFOLD_DEVICE void do_rounds(std::int64_t block, const typename Terms::table& table,
                               const typename Terms::input& from, const indexer& index,
                               const exact_schedule& schedule, const exact_target& target,
                               std::int64_t* slots, const Wants& wants) {
  // The first warp plans and finishes each round. The plan waits here, since the other warps have no
  // register to spare, and any spill slows the kernel.
  __shared__ exact_round_state round;
  __shared__ exact_share shares[Terms::table::most_outputs];
  const bool leads = threadIdx.x < warp_size;
  __syncwarp();
  if (threadIdx.x == 0) round = {};

  for (bool goes_on = true; goes_on;) {
    if (leads) {
      __syncwarp();
      exact_round_state next = round;
      const exact_share share = schedule.advance(block, next, index, wants);
      __syncwarp();
      if (next.groups.member() == 0) shares[next.groups.own()] = share;
      if (threadIdx.x == 0) round = next;
    }
    __syncthreads();
    ptx::follow_previous_kernel();
    add_shares<Terms>(table, from, index, round.groups, shares[round.groups.own()]);
    goes_on = round.left != 0;
    __syncthreads();
    if (leads) finish_shares<Terms>(round.groups, shares[round.groups.own()], target, slots);
  }
}

template <class Terms>
__global__ void __launch_bounds__(256, 4)
    exact_reduce_kernel(const __grid_constant__ typename Terms::input from,
                        const __grid_constant__ indexer index,
                        const __grid_constant__ exact_schedule schedule,
                        const __grid_constant__ exact_target target, std::int64_t* slots) {
  const typename Terms::table table;
  if (schedule.reads_offsets()) ptx::follow_previous_kernel();
  do_rounds<Terms>(blockIdx.x, table, from, index, schedule, target, slots,
                   [](std::int64_t /*offset*/) { return true; });
}

// The tallest tables need more shared memory than a kernel gets without asking.
template <auto Kernel, class Table>
void allow_table() {
  constexpr int bytes = Table::shared_bytes(Table::most_outputs);
  if (bytes + sizeof(exact_share) * Table::most_outputs <= max_shared_bytes) return;
  remembered([] {
    const relaxed_capture relaxed;
    check_cuda(cudaFuncSetAttribute(Kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes),
               "loading a kernel");
    return bytes;
  });
}

// `offsets` may be null.
template <class Terms>
exact_schedule schedule_exactly(const typename Terms::input& from, const layout& shape,
                                const segment_offsets* offsets,
                                std::int64_t most_slot_bytes = highest<std::int64_t>) {
  return {shape,
          offsets,
          from.elements.bytes(),
          {Terms::format.words(), Terms::table::most_outputs, exact_batch<Terms>::size, most_slot_bytes}};
}

template <class Terms>
launch_shape exact_launch_shape(const exact_schedule& schedule, std::int64_t blocks) {
  return {blocks, schedule.threads(), Terms::table::shared_bytes(schedule.most_outputs())};
}

template <class Terms>
void reduce_in_tables(const typename Terms::input& from, const layout& shape, const segment_offsets* offsets,
                      const exact_target& target, cudaStream_t stream) {
  const exact_schedule schedule = schedule_exactly<Terms>(from, shape, offsets);
  allow_table<exact_reduce_kernel<Terms>, typename Terms::table>();
  // Bad offsets could leave a slot unfinished, which the stream's resident scratch must never be.
  const scratch memory(stream, schedule.slot_words() * std::int64_t{sizeof(std::int64_t)}, 0,
                       offsets == nullptr);
  launch<exact_reduce_kernel<Terms>>(exact_launch_shape<Terms>(schedule, schedule.blocks()), stream, from,
                                     indexer(shape), schedule, target, memory.zeroed<std::int64_t>());
}

}  // namespace warpfold::detail
