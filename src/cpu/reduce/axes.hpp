// Reduces a region tile by tile. Threads divide the outputs among them, and where the outputs are few they
// also divide each output's values. Those are split only at aligned powers of two, so each partial is a
// subtree.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/reduce/job.hpp"
#include "cpu/reduce/tiling.hpp"

namespace warpfold::detail::cpu {

class axes_reduction {
 public:
  axes_reduction(const job& call, const region& work, int threads);

  // The scratch that one thread needs for any segment of a job that has one reduced axis.
  [[nodiscard]] static std::int64_t max_scratch_bytes(const job& call);

  [[nodiscard]] std::int64_t scratch_bytes() const { return threads_ * thread_bytes_ + shared_bytes_; }
  // Whether each panel of a norm first takes the plain sum of squares. If not, the whole call can try it.
  [[nodiscard]] bool tries_plain_norm() const { return chunks_ == 1 && !tiles_.against_memory_order; }

  // Returns false if the job is a plain norm that leaves its range. The outputs must then be written again.
  bool run(std::byte* scratch) const;

 private:
  // One thread's private scratch.
  struct thread_buffers {
    std::byte* tile;
    std::byte* results;
    std::byte* stack;
  };

  [[nodiscard]] thread_buffers buffers_of(std::byte* scratch, int thread) const;
  [[nodiscard]] static int stack_depth(const job& call, std::int64_t tiles);
  [[nodiscard]] index_range outputs_of(std::int64_t panel) const;
  bool fold(const job& call, const index_range& outputs, std::int64_t first, std::int64_t end,
            const thread_buffers& own) const;
  void merge(const job& call, const index_range& outputs, std::byte* left, const std::byte* right) const;
  void to_columns(const job& call, const index_range& outputs, std::byte* states) const;
  [[nodiscard]] static bool leaves_range(const job& call, const std::byte* columns, std::int64_t outputs);
  [[nodiscard]] bool reduce_band(const job& call, std::int64_t band, thread_buffers own) const;

  [[nodiscard]] bool run_in_chunks(std::byte* scratch) const;
  [[nodiscard]] std::byte* partial_of(std::byte* scratch, std::int64_t panel, std::int64_t chunk) const;
  bool fold_chunk(std::byte* scratch, std::int64_t panel, std::int64_t chunk, int thread) const;
  // Each returns the number of chunks whose partials make the results.
  [[nodiscard]] std::int64_t fold_chunks(std::byte* scratch) const;
  [[nodiscard]] std::int64_t fold_interleaved_chunks(std::byte* scratch) const;

  const job& call_;
  const region& work_;
  tiling tiles_;
  int threads_;
  std::int64_t panels_per_group_;
  std::int64_t groups_;
  std::int64_t bands_;         // A band is the panels that are written together. Most have just one.
  std::int64_t panels_;        // A panel is all the tiles of one range of outputs.
  std::int64_t chunk_length_;  // A chunk is the tiles of a panel that one task reduces.
  std::int64_t chunks_ = 1;
  std::int64_t states_bytes_;  // Of one tile.
  std::int64_t tile_bytes_;
  std::int64_t results_bytes_;
  std::int64_t thread_bytes_;
  std::int64_t shared_bytes_ = 0;
};

}  // namespace warpfold::detail::cpu
