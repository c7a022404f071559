// Reduces a region tile by tile. Threads share out the outputs, and also the values of each where the outputs
// are few. Every cut falls on an aligned power of two, so it leaves the tree as it is.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/job.hpp"
#include "cpu/tiling.hpp"

namespace warpfold::detail::cpu {

class axes_reduction {
 public:
  axes_reduction(const job& call, const region& work, int threads);

  // What one thread needs for any part of a job's one reduced axis.
  [[nodiscard]] static std::int64_t most_scratch(const job& call);

  [[nodiscard]] std::int64_t scratch_bytes() const { return threads_ * seat_bytes_ + shared_bytes_; }
  void run(std::byte* scratch) const;

 private:
  // One thread's part of the scratch.
  struct seat {
    std::byte* tile;
    std::byte* results;
    std::byte* stack;
  };

  [[nodiscard]] seat seat_at(std::byte* scratch, int index) const;
  [[nodiscard]] index_range outputs_of(std::int64_t band) const;
  void fold(const index_range& outputs, std::int64_t first, std::int64_t end, const seat& own) const;
  void merge(const index_range& outputs, std::byte* left, const std::byte* right) const;
  void write(const index_range& outputs, std::byte* states, const seat& own) const;
  void run_in_chunks(std::byte* scratch) const;

  const job& call_;
  const region& work_;
  tiling tiles_;
  int threads_;
  std::int64_t bands_per_group_;
  std::int64_t bands_;         // A band is the tiles that have the same outputs.
  std::int64_t chunk_length_;  // A chunk is the part of a band that one task folds.
  std::int64_t chunks_ = 1;
  std::int64_t states_bytes_;  // Of one tile.
  std::int64_t tile_bytes_;
  std::int64_t results_bytes_;
  std::int64_t seat_bytes_;
  std::int64_t shared_bytes_ = 0;
};

}  // namespace warpfold::detail::cpu
