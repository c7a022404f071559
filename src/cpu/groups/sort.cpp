#include "cpu/groups/sort.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <new>
#include <utility>

#include "cpu/runtime/scratch.hpp"
#include "cpu/runtime/thread_budget.hpp"

namespace warpfold::detail::cpu {
namespace {

constexpr int key_bits = 16;
// Of the 24 bytes a label that a call may take. The cursors have the rest.
constexpr std::int64_t sort_bytes_per_label = 23;
constexpr std::int64_t least_capacity = 64 << 10;

// A label's key is its group's place in the range. Any other label has the first key of the extra bucket.
struct bucketing {
  bucketing(const group_range& range, int bits)
      : first(range.first),
        count(range.count),
        left_out(round_up(range.count, std::int64_t{1} << bits)),
        shift(bits) {}

  [[nodiscard]] std::uint64_t key_of(std::int64_t label) const {
    const std::uint64_t place = static_cast<std::uint64_t>(label) - first;
    return place < count ? place : left_out;
  }

  std::uint64_t first;
  std::uint64_t count;
  std::uint64_t left_out;
  int shift;
};

// Each bucket is written in order, so the next cache line of its own is the one to prefetch.
template <int Size>
void move_elements(const void* from, const std::int64_t* places, std::int64_t count, void* to) {
  for (std::int64_t i = 0; i < count; ++i) {
    std::byte* place = static_cast<std::byte*>(to) + places[i] * Size;
    prefetch(address_of(place), cache_line_bytes);
    std::memcpy(place, static_cast<const std::byte*>(from) + i * Size, Size);
  }
}

void move_elements(int size, const void* from, const std::int64_t* places, std::int64_t count, void* to) {
  constexpr void (*by_size[])(const void*, const std::int64_t*, std::int64_t, void*) = {
      move_elements<1>, move_elements<2>, move_elements<4>, move_elements<8>};
  by_size[log2_of(size)](from, places, count, to);
}

template <class Position>
const void* list_positions(std::int64_t first, std::int64_t count, block_buffer& buffer) {
  auto* positions = reinterpret_cast<Position*>(buffer.bytes);
  for (std::int64_t i = 0; i < count; ++i) positions[i] = static_cast<Position>(first + i);
  return positions;
}

const void* read_payload(const payload& from, std::int64_t first, std::int64_t count, block_buffer& buffer) {
  if (from.source) return from.source->read(first, count, buffer);
  return (from.element_bytes == 8 ? list_positions<std::int64_t> : list_positions<std::int32_t>)(first, count,
                                                                                                 buffer);
}

}  // namespace

payload label_sort::positions(const label_plan& labels) {
  return {std::nullopt, labels.length() > highest<std::int32_t> ? 8 : 4};
}

label_sort::label_sort(const label_plan& labels, std::span<const payload> payloads, const target& simd)
    : labels_(labels, simd),
      payloads_(payloads),
      length_(labels.length()),
      threads_(useful_threads(length_, 4)),
      chunk_length_(round_up(ceil_div<std::int64_t>(length_, threads_), tuning::label_block_length)) {
  if (length_ > highest<std::int64_t> / 32) throw std::bad_alloc();  // Broadcast labels can be this many.
  std::int64_t label_bytes = sizeof(*keys_);
  for (const payload& each : payloads) label_bytes += 2 * each.element_bytes;
  capacity_ = std::min({labels.group_count, tuning::max_buckets << key_bits,
                        least_capacity + (sort_bytes_per_label - label_bytes) * length_ / 8});
  if (capacity_ > tuning::max_buckets) {
    const auto per_bucket = static_cast<std::uint64_t>(ceil_div(capacity_, tuning::buckets));
    shift_ = std::min<int>(std::bit_width(per_bucket - 1), key_bits);
  }
  cursor_pitch_ = round_up<std::int64_t>((capacity_ >> shift_) + 2, cache_line_bytes / 8);

  // The first pass measures, and the second places each array in the scratch.
  std::byte* scratch = nullptr;
  for (const bool measures : {true, false}) {
    std::int64_t bytes = 0;
    const auto take = [&](std::int64_t size) {
      const std::int64_t start = std::exchange(bytes, bytes + round_up<std::int64_t>(size, cache_line_bytes));
      return measures ? nullptr : scratch + start;
    };
    cursors_ = reinterpret_cast<std::int64_t*>(take(threads_ * cursor_pitch_ * 8));
    offsets_ = reinterpret_cast<std::int64_t*>(take((capacity_ + 1) * 8));
    keys_ = reinterpret_cast<std::uint16_t*>(take(shift_ == 0 ? 0 : length_ * 2));
    for (std::size_t i = 0; i < payloads.size(); ++i) {
      sorted_[i] = take(length_ * payloads[i].element_bytes);
      in_buckets_[i] = shift_ == 0 ? sorted_[i] : take(length_ * payloads[i].element_bytes);
    }
    if (measures) scratch = thread_scratch(bytes, scratch_use::sorting);
  }
}

void label_sort::run(const group_range& groups) {
  groups_ = groups;
  const std::int64_t buckets = ceil_div(groups.count, std::int64_t{1} << shift_);
  parallel_for(threads_, threads_, [&](std::int64_t chunk, int /*thread*/) { count_buckets(chunk); });
  std::int64_t total = 0;
  for (std::int64_t bucket = 0; bucket <= buckets; ++bucket) {
    for (int chunk = 0; chunk < threads_; ++chunk) total += std::exchange(cursors_of(chunk)[bucket], total);
  }
  parallel_for(threads_, threads_, [&](std::int64_t chunk, int /*thread*/) { fill_buckets(chunk); });

  // The last chunk's cursors now stand at the ends of the buckets.
  const std::int64_t* ends = cursors_of(threads_ - 1);
  offsets_[0] = 0;
  if (shift_ == 0) {
    std::copy_n(ends, buckets, offsets_ + 1);
    return;
  }
  parallel_for(buckets, threads_, [&](std::int64_t bucket, int /*thread*/) {
    sort_bucket(bucket, bucket == 0 ? 0 : ends[bucket - 1], ends[bucket]);
  });
}

void label_sort::count_buckets(std::int64_t chunk) const {
  std::int64_t* const counts = cursors_of(chunk);
  std::fill_n(counts, cursor_pitch_, 0);
  labels_.for_each_block(start_of(chunk), start_of(chunk + 1),
                         [&](const std::int64_t* labels, std::int64_t /*first*/, std::int64_t count) {
                           const bucketing by(groups_, shift_);
                           for (std::int64_t i = 0; i < count; ++i)
                             ++counts[by.key_of(labels[i]) >> by.shift];
                         });
}

void label_sort::fill_buckets(std::int64_t chunk) const {
  std::int64_t* const cursors = cursors_of(chunk);
  block_buffer buffer;
  std::int64_t places[tuning::label_block_length];
  std::uint16_t keys[tuning::label_block_length];
  labels_.for_each_block(start_of(chunk), start_of(chunk + 1),
                         [&](const std::int64_t* labels, std::int64_t first, std::int64_t count) {
                           const bucketing by(groups_, shift_);
                           for (std::int64_t i = 0; i < count; ++i) {
                             const std::uint64_t key = by.key_of(labels[i]);
                             places[i] = cursors[key >> by.shift]++;
                             keys[i] = static_cast<std::uint16_t>(key & ((1U << by.shift) - 1));
                           }
                           if (shift_ != 0) move_elements<sizeof(*keys)>(keys, places, count, keys_);
                           for (std::size_t i = 0; i < payloads_.size(); ++i) {
                             move_elements(payloads_[i].element_bytes,
                                           read_payload(payloads_[i], first, count, buffer), places, count,
                                           in_buckets_[i]);
                           }
                         });
}

// The offset at which each group ends serves first as its count, and then as its cursor.
void label_sort::sort_bucket(std::int64_t bucket, std::int64_t first, std::int64_t end) const {
  const std::int64_t groups = std::min(std::int64_t{1} << shift_, groups_.count - (bucket << shift_));
  std::int64_t* const cursors = offsets_ + 1 + (bucket << shift_);
  const std::uint16_t* const keys = keys_;
  std::fill_n(cursors, groups, 0);
  for (std::int64_t i = first; i < end; ++i) ++cursors[keys[i]];
  for (std::int64_t i = 0, total = first; i < groups; ++i) total += std::exchange(cursors[i], total);

  std::int64_t places[tuning::label_block_length];
  for (; first < end; first += tuning::label_block_length) {
    const std::int64_t count = std::min(tuning::label_block_length, end - first);
    for (std::int64_t i = 0; i < count; ++i) places[i] = cursors[keys[first + i]]++;
    for (std::size_t i = 0; i < payloads_.size(); ++i) {
      const int size = payloads_[i].element_bytes;
      move_elements(size, in_buckets_[i] + first * size, places, count, sorted_[i]);
    }
  }
}

}  // namespace warpfold::detail::cpu
