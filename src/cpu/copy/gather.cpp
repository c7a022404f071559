#include "cpu/copy/gather.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "cpu/tuning.hpp"

namespace warpfold::detail::cpu {
namespace {

// A block of entries, and one run of outputs for each. Every size is in bytes.
struct gather_block {
  const std::byte* from;
  std::byte* to;
  const std::int64_t* offsets;  // Of each entry in the array, and of `ahead` more to prefetch.
  std::int64_t count;
  std::int64_t ahead;
  std::int64_t entry_step;
  copy_axis run;
};

// Contiguous runs of at least `Step` bytes. The last step of each overlaps the one before.
template <int Step>
void gather_rows(const gather_block block) {
  const std::int64_t bytes = block.run.extent * block.run.to;
  for (std::int64_t entry = 0; entry < block.count; ++entry) {
    const std::byte* from = block.from + block.offsets[entry];
    std::byte* to = block.to + entry * block.entry_step;
    const std::uintptr_t later = address_of(block.from) + block.offsets[entry + block.ahead];
    for (std::int64_t i = 0; i < bytes - Step; i += Step) {
      prefetch(later, i);
      std::memcpy(to + i, from + i, Step);
    }
    prefetch(later, bytes - Step);
    prefetch(later, bytes - 1);
    std::memcpy(to + bytes - Step, from + bytes - Step, Step);
  }
}

// The inner loop goes along whichever of the runs and the entries lies closer together in the array.
template <int Size>
void gather_elements(const gather_block block, bool runs_are_closer) {
  const auto [from, to, offsets, count, ahead, entry_step, run] = block;
  if (runs_are_closer) {
    for (std::int64_t entry = 0; entry < count; ++entry) {
      prefetch(address_of(from), offsets[entry + ahead]);
      prefetch(address_of(from), offsets[entry + ahead] + (run.extent - 1) * run.from);
      for (std::int64_t i = 0; i < run.extent; ++i)
        std::memcpy(to + entry * entry_step + i * run.to, from + offsets[entry] + i * run.from, Size);
    }
    return;
  }
  for (std::int64_t i = 0; i < run.extent; ++i) {
    for (std::int64_t entry = 0; entry < count; ++entry) {
      prefetch(address_of(from), offsets[entry + ahead] + i * run.from);
      std::memcpy(to + entry * entry_step + i * run.to, from + offsets[entry] + i * run.from, Size);
    }
  }
}

void gather_runs(const gather_block& block, int size, std::int64_t position_stride) {
  const copy_axis& run = block.run;
  if (run.from == size && run.to == size && run.extent * size >= 16)
    return run.extent * size >= cache_line_bytes ? gather_rows<cache_line_bytes>(block)
                                                 : gather_rows<16>(block);
  constexpr void (*by_size[])(gather_block, bool) = {gather_elements<1>, gather_elements<2>,
                                                     gather_elements<4>, gather_elements<8>};
  by_size[log2_of(size)](block, run.extent > 1 && std::abs(run.from) < std::abs(position_stride));
}

}  // namespace

void gather(const position_list& order, const gather_request& wanted, std::byte* to) {
  const int size = wanted.element_bytes;
  const std::int64_t stride = order.axes.back().stride.*wanted.array * size;
  const std::int64_t ahead = std::clamp<std::int64_t>(
      tuning::gather_prefetch_bytes / (wanted.outputs.count * size), 1, tuning::rows_to_prefetch);
  std::int64_t offsets[tuning::gather_block_length + tuning::rows_to_prefetch];
  for (std::int64_t done = 0; done < wanted.count; done += tuning::gather_block_length) {
    const std::int64_t first = wanted.first + done;
    const std::int64_t count = std::min(tuning::gather_block_length, wanted.count - done);
    const std::int64_t listed = std::min(count + ahead, order.length - first);
    const index_array positions = order.positions;
    if (order.axes.size() == 1) {
      for (std::int64_t i = 0; i < listed; ++i) offsets[i] = positions[first + i] * stride;
    } else {
      for (std::int64_t i = 0; i < listed; ++i)
        offsets[i] = index_range{order.axes, positions[first + i], 1}.start().*wanted.array * size;
    }
    std::fill(offsets + listed, offsets + count + ahead, offsets[listed - 1]);

    const std::int64_t output_step = wanted.output_step * size;
    const std::int64_t entry_step = wanted.entry_step * size;
    for_each_copy({}, {unit_axis, 0, 1}, wanted.outputs, wanted.array, wanted.outputs.count,
                  [&](std::int64_t at, std::int64_t place, const copy_axis& outer, const copy_axis& inner) {
                    for (std::int64_t i = 0; i < outer.extent; ++i) {
                      gather_runs({.from = wanted.from + (at + i * outer.from) * size,
                                   .to = to + done * entry_step + (place + i * outer.to) * output_step,
                                   .offsets = offsets,
                                   .count = count,
                                   .ahead = ahead,
                                   .entry_step = entry_step,
                                   .run = {inner.extent, inner.from * size, output_step}},
                                  size, stride);
                    }
                  });
  }
}

}  // namespace warpfold::detail::cpu
