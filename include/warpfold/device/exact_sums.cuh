// The choice between the two ways to an exact result. Tables suit long runs of values. Many short sums are
// bracketed first, by the kernels of any other reduction, and the tables then settle those left in doubt.
#pragma once

#include <concepts>
#include <cstdint>

#include "warpfold/device/exact_brackets.cuh"
#include "warpfold/device/exact_reduce.cuh"
#include "warpfold/device/reduce_segments.cuh"
#include "warpfold/device/reduce_tiles.cuh"

namespace warpfold::detail {

// Its values are widened to doubles.
template <class Source>
inline constexpr bool is_light_on_tiles<Source, bracketed_sum<float>> = false;

// Most calls leave nothing in doubt, so a few blocks stand in for all of the schedule's.
template <class Terms>
__global__ void __launch_bounds__(256, 2)
    settle_doubts_kernel(const __grid_constant__ typename Terms::input from,
                         const __grid_constant__ indexer index,
                         const __grid_constant__ exact_schedule schedule,
                         const __grid_constant__ exact_target target, std::int64_t* slots,
                         const __grid_constant__ bracketed_results results) {
  ptx::follow_previous_kernel();
  if (*results.any_in_doubt == 0) return;
  const typename Terms::table table;
  WARPFOLD_ROLLED
  for (std::int64_t block = blockIdx.x; block < schedule.blocks(); block += gridDim.x) {
    do_rounds<Terms>(block, table, from, index, schedule, target, slots,
                     [&](std::int64_t offset) { return results.is_in_doubt(offset); });
  }
}

// Tables are slow for a short output, and for several reduced axes, where they locate each value on its own.
inline bool gains_by_brackets(const layout& shape, const segment_offsets* offsets) {
  const std::int64_t outputs = index_count(shape.kept);
  const std::int64_t length = index_count(shape.reduced);
  if (shape.reduced.size() > 1) return outputs * length / 32 >= tuning.least_bracketed_work;
  const std::int64_t segments = offsets != nullptr ? offsets->count : 1;
  return length / segments < tuning.bracketed_length && outputs * segments >= tuning.least_bracketed_work;
}

template <class Source, class Op>
void bracket_sums(const Source& from, const Op& op, const bracketed_results& results, const layout& shape,
                  const segment_offsets* offsets, cudaStream_t stream) {
  if (offsets != nullptr) return reduce_segments(from, op, results, shape, *offsets, stream);
  reduce_tiles(from, op, results, shape, stream);
}

// Sums or means of floats. `offsets` may be null. Unless MayMask, no value may be left out.
template <class Widest, bool MayMask>
void sum_exactly(const source<exact_elements<Widest>, false, true>& from, const layout& shape,
                 const segment_offsets* offsets, const exact_target& target, cudaStream_t stream) {
  using terms = exact_terms<Widest, exact_kind::sums, false>;
  using Value = typename terms::value;
  const bool narrows_doubles = std::same_as<Value, double> && target.wanted.type != dtype::float64;
  if (narrows_doubles || !gains_by_brackets(shape, offsets))
    return reduce_in_tables<terms>(from, shape, offsets, target, stream);

  // Scratch for both steps is taken before any output is written. It is not the stream's resident scratch,
  // which the first step may want.
  const exact_schedule schedule = schedule_exactly<terms>(from, shape, offsets, tuning.settling_slot_bytes);
  allow_table<settle_doubts_kernel<terms>, typename terms::table>();
  const scratch memory(stream, (schedule.slot_words() + 1) * std::int64_t{sizeof(std::int64_t)}, 0, false);
  auto* const slots = memory.zeroed<std::int64_t>();
  const bracketed_results results = {target.wanted.type, target.output, slots + schedule.slot_words()};
  const bracketed_sum<Value> op = {target.wanted.op == reduction::mean};
  const exact_elements<Value> elements(from.elements.type());
  if (!from.skip_nan && from.arrays[operand::mask].data == nullptr) {
    bracket_sums(source<exact_elements<Value>>{from.arrays, elements}, op, results, shape, offsets, stream);
  } else if constexpr (MayMask) {
    bracket_sums(source<exact_elements<Value>, false, true>{from.arrays, elements, from.skip_nan},
                 masked<bracketed_sum<Value>>{op}, results, shape, offsets, stream);
  }
  const auto blocks =
      lesser<std::int64_t>(schedule.blocks(), multiprocessor_count() * tuning.settling_blocks_per_sm);
  launch<settle_doubts_kernel<terms>>(exact_launch_shape<terms>(schedule, blocks), stream, from,
                                      indexer(shape), schedule, target, slots, results);
}

}  // namespace warpfold::detail
