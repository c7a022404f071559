#include "cpu/copy/gather.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "cpu/runtime/batches.hpp"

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

// Takes a few entries at a time, and all of their runs.
template <class T>
void gather_elements(const gather_block& block) {
  for_each_batch(0, block.count, [block](auto entries) {
    const copy_axis& run = block.run;
    const std::int64_t last = (run.extent - 1) * run.from;
    entries.each(
        [&](std::int64_t later) {
          prefetch(address_of(block.from), later);
          if (last != 0) prefetch(address_of(block.from), later + last);
        },
        entries.map([&](std::int64_t entry) { return block.offsets[entry + block.ahead]; }));
    const auto offsets = entries.map([&](std::int64_t entry) { return block.offsets[entry]; });
    for (std::int64_t i = 0; i < run.extent; ++i) {
      const auto elements = entries.map(offsets, [&](std::int64_t offset) {
        T element;
        std::memcpy(&element, block.from + offset + i * run.from, sizeof(T));
        return element;
      });
      std::byte* to = block.to + entries.first * block.entry_step + i * run.to;
      entries.each(
          [&](T element) { std::memcpy(std::exchange(to, to + block.entry_step), &element, sizeof(T)); },
          elements);
    }
  });
}

void gather_runs(const gather_block& block, int size, std::int64_t position_stride) {
  const copy_axis& run = block.run;
  if (run.from == size && run.to == size && run.extent * size >= 16)
    return run.extent * size >= cache_line_bytes ? gather_rows<cache_line_bytes>(block)
                                                 : gather_rows<16>(block);
  constexpr std::array by_size = {gather_elements<std::uint8_t>, gather_elements<std::uint16_t>,
                                  gather_elements<std::uint32_t>, gather_elements<std::uint64_t>};
  const auto gather_all = by_size[log2_of(size)];
  if (std::abs(run.from) < std::abs(position_stride)) return gather_all(block);
  // The positions lie closer together than a run's elements, so each of those goes by itself.
  gather_block one = block;
  one.run.extent = 1;
  for (std::int64_t i = 0; i < run.extent; ++i) {
    one.from = block.from + i * run.from;
    one.to = block.to + i * run.to;
    gather_all(one);
  }
}

}  // namespace

void position_list::list_offsets(std::int64_t first, std::int64_t count, array_choice array,
                                 std::int64_t scale, std::int64_t* offsets) const {
  const std::int64_t listed = std::min(count, length - first);
  const index_array list = positions;
  if (axes.size() == 1) {
    const std::int64_t stride = axes[0].stride.*array * scale;
    for (std::int64_t i = 0; i < listed; ++i) offsets[i] = list[first + i] * stride;
  } else {
    for (std::int64_t i = 0; i < listed; ++i)
      offsets[i] = index_range{axes, list[first + i], 1}.start().*array * scale;
  }
  std::fill(offsets + listed, offsets + count, offsets[listed - 1]);
}

void gather(const position_list& order, const gather_request& wanted, std::byte* to) {
  const int size = wanted.element_bytes;
  const std::int64_t stride = order.axes.back().stride.*wanted.array * size;
  const std::int64_t ahead = rows_ahead_for(wanted.outputs.count * size);
  std::int64_t offsets[tuning::gather_block_length + tuning::rows_to_prefetch];
  for (std::int64_t done = 0; done < wanted.count; done += tuning::gather_block_length) {
    const std::int64_t first = wanted.first + done;
    const std::int64_t count = std::min(tuning::gather_block_length, wanted.count - done);
    order.list_offsets(first, count + ahead, wanted.array, size, offsets);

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
