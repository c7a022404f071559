// A stable counting sort by label. Few groups take one pass. More are first divided into buckets of
// consecutive groups, and each bucket is then sorted in cache.
//
// The offsets of very many groups would not fit the scratch, so it sorts one range of groups at a time. There
// are then about as many groups as labels or more, and reading the labels again costs less than the results.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/groups/labels.hpp"
#include "cpu/groups/payload.hpp"

namespace warpfold::detail::cpu {

class label_sort {
 public:
  // It takes all the scratch that it will need.
  label_sort(const label_plan& labels, const payload& words, const target& simd);

  // The most groups that `run` can take.
  [[nodiscard]] std::int64_t capacity() const { return capacity_; }

  void run(std::int64_t first_group, std::int64_t groups);

  // What the last run made of its groups.
  [[nodiscard]] const std::int64_t* offsets() const { return offsets_; }
  [[nodiscard]] const void* words() const { return sorted_; }

 private:
  template <class Word>
  struct record;
  struct key_map;

  [[nodiscard]] std::int64_t* cursors_of(std::int64_t chunk) const {
    return cursors_ + chunk * cursor_pitch_;
  }
  [[nodiscard]] std::int64_t start_of(std::int64_t chunk) const {
    return lesser(chunk * chunk_length_, length_);
  }
  template <class Word>
  void move_words(std::int64_t buckets) const;
  template <class Word>
  void fill_buckets(std::int64_t chunk) const;
  template <class Word>
  void sort_bucket(std::int64_t bucket, std::int64_t first, std::int64_t end) const;

  label_reader labels_;
  const payload& payload_;
  std::int64_t length_;
  int threads_;
  std::int64_t chunk_length_;  // Each thread divides one chunk of the positions among the buckets.
  std::int64_t capacity_;
  int shift_ = 0;  // A bucket has 2^shift_ groups. One more bucket takes the labels that are left out.
  std::int64_t cursor_pitch_;
  std::int64_t first_group_ = 0;
  std::int64_t groups_ = 0;

  std::int64_t* cursors_;  // For each chunk and bucket, first a count and then the next place to fill.
  std::int64_t* offsets_;
  void* sorted_;
  void* records_;  // The buckets, unless each is one group.
};

}  // namespace warpfold::detail::cpu
