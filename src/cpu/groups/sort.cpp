#include "cpu/groups/sort.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <new>
#include <utility>

#include "cpu/groups/count.hpp"
#include "cpu/runtime/batches.hpp"
#include "cpu/runtime/scratch.hpp"
#include "cpu/runtime/thread_budget.hpp"

namespace warpfold::detail::cpu {
namespace {

using std::int64_t;

// Of the 24 bytes a label that a call may take. The cursors have the rest.
constexpr int64_t sort_bytes_per_label = 23;
constexpr int64_t least_capacity = 64 << 10;
constexpr int max_shift = 16;
constexpr int64_t greatest_capacity = tuning::max_buckets << max_shift;

// The elements may be of another type of that size.
template <class Word>
Word word_at(const void* words, int64_t index) {
  Word word;
  std::memcpy(&word, static_cast<const Word*>(words) + index, sizeof(Word));
  return word;
}

// Each bucket or group is written in order, so its next cache line is the one to prefetch.
template <class T>
void append(T* place, const T& value) {
  prefetch(address_of(place), cache_line_bytes);
  *place = value;
}

}  // namespace

// A word in a bucket, with its group's place in that bucket.
template <class Word>
struct [[gnu::packed]] label_sort::record {
  Word word;
  std::uint16_t group;
};

// A label's key is its group's place in the range. Any other label has the first key of the extra bucket.
struct label_sort::key_map {
  key_map(int64_t first_group, int64_t groups, int shift)
      : first(first_group), count(groups), left_out(round_up(groups, int64_t{1} << shift)) {}

  std::uint64_t operator()(int64_t label) const {
    const std::uint64_t place = static_cast<std::uint64_t>(label) - first;
    return place < count ? place : left_out;
  }

  std::uint64_t first;
  std::uint64_t count;
  std::uint64_t left_out;
};

label_sort::label_sort(const label_plan& labels, const payload& words, const target& simd)
    : labels_(labels, simd), payload_(words), length_(labels.length()), threads_(useful_threads(length_, 4)) {
  if (length_ > highest<int64_t> / 32) throw std::bad_alloc();  // Broadcast labels can be this many.
  chunk_length_ = round_up(ceil_div<int64_t>(length_, threads_), tuning::label_block_length);
  const int64_t word_bytes = words.word_bytes();
  const int64_t record_bytes = word_bytes + sizeof(record<char>::group);
  capacity_ = std::min({labels.group_count, greatest_capacity,
                        least_capacity + (sort_bytes_per_label - word_bytes - record_bytes) * length_ / 8});
  // In one pass, the cursors of several threads must fit the room that the records would have taken.
  if (capacity_ > tuning::max_buckets || (threads_ > 1 && capacity_ * 8 > chunk_length_ * record_bytes)) {
    const int bits = std::bit_width(static_cast<std::uint64_t>(capacity_ - 1));
    shift_ = std::min(bits / 2 + tuning::extra_bucket_bits, max_shift);
  }
  cursor_pitch_ = round_up<int64_t>((capacity_ >> shift_) + 2, cache_line_bytes / 8);

  const int64_t offsets_at = threads_ * cursor_pitch_ * 8;
  const int64_t sorted_at = offsets_at + round_up<int64_t>((capacity_ + 1) * 8, cache_line_bytes);
  const int64_t records_at = sorted_at + round_up<int64_t>(length_ * word_bytes, cache_line_bytes);
  std::byte* scratch =
      thread_scratch(records_at + (shift_ == 0 ? 0 : length_ * record_bytes), scratch_use::groups);
  cursors_ = reinterpret_cast<int64_t*>(scratch);
  offsets_ = reinterpret_cast<int64_t*>(scratch + offsets_at);
  sorted_ = scratch + sorted_at;
  records_ = scratch + records_at;
}

void label_sort::run(int64_t first_group, int64_t groups) {
  first_group_ = first_group;
  groups_ = groups;
  const int64_t buckets = ceil_div(groups, int64_t{1} << shift_);
  parallel_for(threads_, threads_, [&](int64_t chunk, int /*thread*/) {
    count_keys(
        labels_, start_of(chunk), start_of(chunk + 1),
        [key_of = key_map(first_group, groups, shift_), shift = shift_](int64_t label) {
          return key_of(label) >> shift;
        },
        std::span(cursors_of(chunk), buckets + 1));
  });
  int64_t total = 0;
  for (int64_t bucket = 0; bucket <= buckets; ++bucket) {
    for (int chunk = 0; chunk < threads_; ++chunk) total += std::exchange(cursors_of(chunk)[bucket], total);
  }
  constexpr std::array by_size = {
      &label_sort::move_words<std::uint8_t>, &label_sort::move_words<std::uint16_t>,
      &label_sort::move_words<std::uint32_t>, &label_sort::move_words<std::uint64_t>};
  (this->*by_size[log2_of(payload_.word_bytes())])(buckets);
}

template <class Word>
void label_sort::move_words(int64_t buckets) const {
  parallel_for(threads_, threads_, [&](int64_t chunk, int /*thread*/) { fill_buckets<Word>(chunk); });
  // The last chunk's cursors now stand at the ends of the buckets.
  const int64_t* ends = cursors_of(threads_ - 1);
  offsets_[0] = 0;
  if (shift_ == 0) {
    std::copy_n(ends, buckets, offsets_ + 1);
    return;
  }
  parallel_for(buckets, threads_, [&](int64_t bucket, int /*thread*/) {
    sort_bucket<Word>(bucket, bucket == 0 ? 0 : ends[bucket - 1], ends[bucket]);
  });
}

template <class Word>
void label_sort::fill_buckets(int64_t chunk) const {
  int64_t* const cursors = cursors_of(chunk);
  auto* const sorted = static_cast<Word*>(sorted_);
  auto* const records = static_cast<record<Word>*>(records_);
  const key_map key_of(first_group_, groups_, shift_);
  const int shift = shift_;
  const std::uint64_t within_bucket = (1U << shift) - 1;
  block_buffer buffer;
  Word packed[tuning::label_block_length] = {};
  labels_.for_each_block(
      start_of(chunk), start_of(chunk + 1), [&](const int64_t* labels, int64_t first, int64_t count) {
        const void* const block = payload_.read(first, count, buffer, packed);
        for_each_batch(0, count, [=](auto items) {
          prefetch(address_of(labels + items.first), tuning::label_prefetch_bytes);
          prefetch(address_of(block), items.first * sizeof(Word) + tuning::label_prefetch_bytes);
          const auto keys = items.map([&](int64_t i) { return key_of(labels[i]); });
          const auto words = items.map([&](int64_t i) { return word_at<Word>(block, i); });
          const auto places = items.map(keys, [&](std::uint64_t key) { return cursors[key >> shift]++; });
          if (shift == 0)
            return items.each([&](int64_t place, Word word) { append(sorted + place, word); }, places, words);
          items.each(
              [&](int64_t place, Word word, std::uint64_t key) {
                append(records + place, {word, static_cast<std::uint16_t>(key & within_bucket)});
              },
              places, words, keys);
        });
      });
}

// The offset at which each group ends serves first as its count, and then as its cursor.
template <class Word>
void label_sort::sort_bucket(int64_t bucket, int64_t first, int64_t end) const {
  const int64_t groups = std::min(int64_t{1} << shift_, groups_ - (bucket << shift_));
  int64_t* const cursors = offsets_ + 1 + (bucket << shift_);
  auto* const sorted = static_cast<Word*>(sorted_);
  const auto* const records = static_cast<const record<Word>*>(records_);
  const auto group_at = [records](int64_t i) -> int64_t { return records[i].group; };

  std::fill_n(cursors, groups, 0);
  for_each_batch(first, end, [=](auto items) {
    prefetch(address_of(records + items.first), tuning::label_prefetch_bytes);
    prefetch(address_of(sorted + items.first), 0);
    items.each([&](int64_t group) { ++cursors[group]; }, items.map(group_at));
  });
  for (int64_t i = 0, total = first; i < groups; ++i) total += std::exchange(cursors[i], total);
  for_each_batch(first, end, [=](auto items) {
    const auto words = items.map([&](int64_t i) -> Word { return records[i].word; });
    const auto places = items.map(items.map(group_at), [&](int64_t group) { return cursors[group]++; });
    items.each([&](int64_t place, Word word) { append(sorted + place, word); }, places, words);
  });
}

}  // namespace warpfold::detail::cpu
