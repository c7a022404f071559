// Scans tile by tile: from the reader, through a kernel into a buffer, to the output. A tile is read before
// it is written and no other is touched, so the output may be the input.
//
// Threads divide the panels among them, and where panels are few they also divide each into chunks. A chunk
// that lies within a segment starts at a multiple of its length from the segment's start, so it is a subtree.
// This is a chained scan: a task reduces its chunk, exchanges the total for the carry of the chunks before
// it, and scans the chunk while it is still in cache.
#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>

#include "cpu/backend.hpp"
#include "cpu/copy/reader.hpp"
#include "cpu/copy/scatter.hpp"
#include "cpu/copy/streaming.hpp"
#include "cpu/runtime/float_environment.hpp"
#include "cpu/runtime/ordered_section.hpp"
#include "cpu/runtime/scratch.hpp"
#include "cpu/runtime/thread_budget.hpp"
#include "cpu/scan/restarts.hpp"
#include "cpu/scan/tiling.hpp"

namespace warpfold::detail::cpu {
namespace {

using std::int64_t;

// The distance in bytes from each value to its result, or 0 if that varies. A kernel uses it to prefetch the
// output while it computes.
int64_t distance_to_output(const scan_plan& plan) {
  const auto alike = [](const axis& each) { return each.stride.input == each.stride.output; };
  if (plan.input_type != plan.results.type || !alike(plan.shape.reduced[0]) ||
      !std::ranges::all_of(plan.shape.kept, alike))
    return 0;
  return reinterpret_cast<std::intptr_t>(plan.results.output) - reinterpret_cast<std::intptr_t>(plan.input);
}

// A long flat output that is not the input cannot stay in the caches anyway.
bool streams_output(const scan_plan& plan, dtype value_type) {
  const axis& along = plan.shape.reduced[0];
  return can_stream && plan.shape.kept.empty() && along.stride.output == 1 &&
         plan.results.type == value_type && plan.results.output != plan.input &&
         along.extent * size_of(value_type) >= tuning::streamed_bytes;
}

class scanner {
 public:
  scanner(const scan_plan& plan, const target& simd)
      : plan_(plan),
        simd_(simd),
        kernels_(find_scan_kernels(plan.results, plan.input_type, simd)),
        value_bytes_(size_of(kernels_.value_type)),
        length_(plan.shape.reduced[0].extent),
        values_(index_count(plan.shape.kept) * length_),
        threads_(useful_threads(values_, value_bytes_)),
        input_(plan, simd, kernels_.value_type),
        output_(simd, kernels_.value_type, plan.results.type),
        streams_(streams_output(plan, kernels_.value_type)),
        output_distance_(streams_ ? 0 : distance_to_output(plan)),
        tiles_(plan.shape.kept, plan.shape.reduced[0], value_bytes_, threads_),
        depth_(static_cast<int>(std::bit_width(static_cast<std::uint64_t>(length_ + widest_vector_bytes)))),
        row_bytes_(round_up(tiles_.width * value_bytes_, widest_vector_bytes)),
        buffer_bytes_(input_.buffer_bytes(tiles_.width * (tiles_.length + 1))),
        carry_bytes_((1 + depth_) * row_bytes_),
        thread_bytes_(
            2 * buffer_bytes_ + carry_bytes_ +
            round_up<int64_t>((tiles_.length + 1) * int64_t{sizeof(short_index)}, cache_line_bytes)) {
    threads_ = affordable_threads(threads_, thread_bytes_, values_ * size_of(plan.input_type));
  }

  void run() const { tiles_.chunks == 1 ? run_in_panels() : run_in_chunks(); }

 private:
  // One thread's private scratch.
  struct thread_buffers {
    std::byte* values;
    std::byte* results;
    scan_carry carry;
    short_index* ends;
  };

  // Indices along the axis, of which the first has `position` in its segment.
  struct scan_range {
    int64_t first;
    int64_t end;
    int64_t position;
    bool is_subtree;  // Then it is known to hold no restart.
  };

  enum class goal : std::uint8_t { total, results };

  void run_in_panels() const {
    std::byte* scratch = thread_scratch(threads_ * thread_bytes_);
    const int64_t panels_per_task = ceil_div(tiles_.panels, threads_ * tuning::tasks_per_thread);
    parallel_for(ceil_div(tiles_.panels, panels_per_task), threads_, [&](int64_t task, int thread) {
      const int64_t end = std::min((task + 1) * panels_per_task, tiles_.panels);
      for (int64_t panel = task * panels_per_task; panel < end; ++panel)
        scan_tiles(tiles_.scans_of(panel), {0, length_, 0, false}, goal::results,
                   buffers_of(scratch, thread));
    });
  }

  void run_in_chunks() const {
    const int64_t chunks = tiles_.chunks;
    const int64_t all_threads_bytes = threads_ * thread_bytes_;
    std::byte* scratch = thread_scratch(all_threads_bytes + carry_bytes_ + chunks * int64_t{sizeof(int64_t)});
    const scan_carry shared = carry_at(scratch + all_threads_bytes);
    auto* starts = reinterpret_cast<int64_t*>(scratch + all_threads_bytes + carry_bytes_);
    find_segment_starts(starts);

    ordered_section ordered;
    parallel_for(tiles_.panels * chunks, threads_, [&](int64_t task, int thread) {
      const thread_buffers own = buffers_of(scratch, thread);
      const index_range scans = tiles_.scans_of(task / chunks);
      const scan_range chunk = chunk_at(task % chunks, starts);
      if (chunk.is_subtree) scan_tiles(scans, {chunk.first, chunk.end, 0, true}, goal::total, own);
      ordered.run(task, [&] { exchange_carry(chunk, own, shared); });
      scan_tiles(scans, chunk, goal::results, own);
    });
  }

  // For each multiple of the chunk length, the start of the segment that it lies in.
  void find_segment_starts(int64_t* starts) const {
    const int64_t step = tiles_.chunk_length;
    starts[0] = 0;
    parallel_for(tiles_.chunks - 1, plan_.keys.exists() ? threads_ : 1, [&](int64_t chunk, int /*thread*/) {
      starts[chunk + 1] = last_restart(plan_, chunk * step, (chunk + 1) * step);
    });
    std::partial_sum(starts, starts + tiles_.chunks, starts, greater<int64_t>);
  }

  // A chunk boundary is a multiple of the chunk length, moved back to the nearest such multiple counted from
  // the start of its segment.
  [[nodiscard]] scan_range chunk_at(int64_t chunk, const int64_t* starts) const {
    const int64_t step = tiles_.chunk_length;
    const auto boundary = [&](int64_t i) { return starts[i] + ((i * step - starts[i]) & -step); };
    const bool last = chunk + 1 == tiles_.chunks;
    return {boundary(chunk), last ? length_ : boundary(chunk + 1), boundary(chunk) - starts[chunk],
            !last && starts[chunk + 1] == starts[chunk]};
  }

  // Copies the carry of the earlier chunks into `own`, and then adds this chunk's total to the shared carry.
  // The totals are themselves scanned, by the levels of the tree above a chunk.
  void exchange_carry(const scan_range& chunk, const thread_buffers& own, const scan_carry& shared) const {
    const auto copy_row = [&](std::byte* to, const std::byte* from) {
      std::memcpy(to, from, static_cast<std::size_t>(row_bytes_));
    };
    copy_row(own.values, own.carry.latest);
    copy_row(own.carry.latest, shared.latest);
    for (auto bits = static_cast<std::uint64_t>(chunk.position); bits != 0; bits &= bits - 1) {
      const int64_t row = std::countr_zero(bits) * row_bytes_;
      copy_row(own.carry.levels + row, shared.levels + row);
    }
    if (!chunk.is_subtree) return;
    const int level = log2_of(tiles_.chunk_length);
    constexpr short_index one_row = 1;
    kernels_.scan_columns({.values = {own.values, 0, 0},
                           .results = own.results,
                           .results_pitch = tiles_.width,
                           .output_distance = 0,
                           .width = tiles_.width,
                           .position = chunk.position >> level,
                           .ends = &one_row,
                           .segments = 1,
                           .exclusive = false,
                           .initial = kernels_.initial,
                           .carry = {shared.latest, shared.levels + level * row_bytes_, row_bytes_}});
  }

  // A tile ends at its last restart, if it has one. A segment that continues into the next tile therefore
  // does so at an aligned position.
  void scan_tiles(const index_range& scans, const scan_range& range, goal wanted,
                  const thread_buffers& own) const {
    const bool by_rows = tiles_.orientation == direction::rows;
    restart_cursor cursor(plan_, simd_, range.first);
    for (int64_t first = range.first, position = range.position; first < range.end;) {
      const int max_length = static_cast<int>(std::min(tiles_.length, range.end - first));
      const int restarts = range.is_subtree ? 0 : cursor.find(first, max_length, own.ends);
      if (restarts == 0) own.ends[0] = static_cast<short_index>(max_length);
      const int segments = std::max(restarts, 1);
      const index_range values{plan_.shape.reduced, first, own.ends[segments - 1]};
      const window place{{}, by_rows ? scans : values, by_rows ? values : scans, tiles_.orientation};
      const plane source = input_.read(place, own.values).values;
      const bool prefetches = wanted == goal::results && source.data != own.values;
      std::byte* const direct = wanted == goal::results ? place_in_output(place, segments) : nullptr;
      (by_rows ? kernels_.scan_rows : kernels_.scan_columns)(
          {source, direct != nullptr ? direct : own.results,
           direct != nullptr ? place.rows.axes.back().stride.output : place.columns.count,
           prefetches ? output_distance_ : 0, scans.count, position, own.ends, segments, plan_.exclusive,
           kernels_.initial, own.carry});
      if (wanted == goal::results && streams_) {
        stream(static_cast<std::byte*>(plan_.results.output) + first * value_bytes_, own.results,
               static_cast<std::size_t>(values.count * value_bytes_));
      } else if (wanted == goal::results && direct == nullptr) {
        output_.store({own.results, place.columns.count, own.values}, {}, place.rows, place.columns,
                      plan_.results.output, &offset_set::output);
      }
      first += values.count;
      position = restarts == 0 ? position + max_length : 0;
    }
    if (streams_) finish_streaming();
  }

  // Where a kernel can write a tile's results straight to the output, and nothing beside them. Otherwise
  // null.
  [[nodiscard]] std::byte* place_in_output(const window& place, int segments) const {
    const bool whole_vectors = place.orientation == direction::rows && segments == 1 &&
                               place.columns.count * value_bytes_ % widest_vector_bytes == 0;
    if (streams_ || plan_.exclusive || output_.converts() || plan_.results.output == plan_.input ||
        (is_float(kernels_.value_type) && !whole_vectors) || !place.rows.is_straight() ||
        !place.columns.is_contiguous(&offset_set::output))
      return nullptr;
    return static_cast<std::byte*>(plan_.results.output) +
           (place.rows.start().output + place.columns.start().output) * value_bytes_;
  }

  [[nodiscard]] scan_carry carry_at(std::byte* start) const {
    return {start, start + row_bytes_, row_bytes_};
  }

  [[nodiscard]] thread_buffers buffers_of(std::byte* scratch, int thread) const {
    std::byte* start = scratch + thread * thread_bytes_;
    std::byte* carry = start + 2 * buffer_bytes_;
    return {start, start + buffer_bytes_, carry_at(carry),
            reinterpret_cast<short_index*>(carry + carry_bytes_)};
  }

  const scan_plan& plan_;
  const target& simd_;
  scan_kernels kernels_;
  int value_bytes_;
  int64_t length_;
  int64_t values_;
  int threads_;
  reader input_;
  scatterer output_;
  bool streams_;
  int64_t output_distance_;
  scan_tiling tiles_;
  int depth_;  // Levels of the tree, including any that a last, partly filled vector reaches.
  int64_t row_bytes_;
  int64_t buffer_bytes_;
  int64_t carry_bytes_;
  int64_t thread_bytes_;
};

}  // namespace

void scan(const scan_plan& plan, const target& simd) {
  const default_float_environment environment;
  scanner(plan, simd).run();
}

}  // namespace warpfold::detail::cpu
