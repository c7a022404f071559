// A stable counting sort by label. Few groups take one pass. More are first divided into buckets of
// consecutive groups, and each bucket is then sorted in cache.
//
// The offsets of very many groups would not fit the scratch, so it sorts one range of groups at a time. There
// are then more groups than labels, and reading the labels again costs less than writing the results.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "cpu/groups/labels.hpp"

namespace warpfold::detail::cpu {

// An array that moves with the labels.
struct payload {
  std::optional<block_reader> source;  // Without one, the elements are the positions themselves.
  int element_bytes = 0;
};

class label_sort {
 public:
  static constexpr int max_payloads = 3;
  static constexpr int max_payload_bytes = 9;  // Of all together, for one label.

  // Positions, in the narrower type that holds them.
  [[nodiscard]] static payload positions(const label_plan& labels);

  // It takes all the scratch that it will need.
  label_sort(const label_plan& labels, std::span<const payload> payloads, const target& simd);

  // The most groups that `run` can take.
  [[nodiscard]] std::int64_t capacity() const { return capacity_; }

  void run(const group_range& groups);

  // What the last run made of its groups.
  [[nodiscard]] const std::int64_t* offsets() const { return offsets_; }
  [[nodiscard]] const void* sorted(int index) const { return sorted_[index]; }
  // Where the only payload is the positions.
  [[nodiscard]] index_array order() const { return {sorted_[0], 1, payloads_[0].element_bytes == 8}; }

 private:
  using arrays = std::array<std::byte*, max_payloads>;

  [[nodiscard]] std::int64_t* cursors_of(std::int64_t chunk) const {
    return cursors_ + chunk * cursor_pitch_;
  }
  [[nodiscard]] std::int64_t start_of(std::int64_t chunk) const {
    return lesser(chunk * chunk_length_, length_);
  }
  void count_buckets(std::int64_t chunk) const;
  void fill_buckets(std::int64_t chunk) const;
  void sort_bucket(std::int64_t bucket, std::int64_t first, std::int64_t end) const;

  label_reader labels_;
  std::span<const payload> payloads_;
  std::int64_t length_;
  int threads_;
  std::int64_t chunk_length_;  // Each thread divides one chunk of the positions among the buckets.
  std::int64_t capacity_;
  int shift_ = 0;  // A bucket has 2^shift_ groups. One more bucket takes the labels that are left out.
  std::int64_t cursor_pitch_;
  group_range groups_{};

  std::int64_t* cursors_;  // For each chunk and bucket, first a count and then the next place to fill.
  std::int64_t* offsets_;
  std::uint16_t* keys_;  // Beside each element of a bucket, its group's place in that bucket.
  arrays in_buckets_{};
  arrays sorted_{};
};

}  // namespace warpfold::detail::cpu
