// The part of axes_reduction that divides each output's values into chunks, and merges their partials at the
// end.
#include <algorithm>
#include <atomic>
#include <cstring>
#include <utility>

#include "cpu/reduce/axes.hpp"

namespace warpfold::detail::cpu {

bool axes_reduction::run_in_chunks(std::byte* scratch) const {
  const std::int64_t chunks =
      tiles_.windowed_runs != 0 ? fold_interleaved_chunks(scratch) : fold_chunks(scratch);
  std::atomic<bool> failed = false;
  parallel_for(panels_, threads_, [&](std::int64_t panel, int thread) {
    const index_range outputs = outputs_of(panel);
    for (std::int64_t gap = 1; gap < chunks; gap *= 2) {
      for (std::int64_t chunk = 0; chunk + gap < chunks; chunk += 2 * gap)
        merge(call_, outputs, partial_of(scratch, panel, chunk), partial_of(scratch, panel, chunk + gap));
    }
    std::byte* total = partial_of(scratch, panel, 0);
    to_columns(call_, outputs, total);
    if (leaves_range(call_, total, outputs.count)) return failed.store(true, std::memory_order_relaxed);
    call_.output.write(total, {work_.origin, {unit_axis, 0, 1}, outputs, work_.length},
                       buffers_of(scratch, thread).results);
  });
  return !failed.load(std::memory_order_relaxed);
}

std::byte* axes_reduction::partial_of(std::byte* scratch, std::int64_t panel, std::int64_t chunk) const {
  return scratch + threads_ * thread_bytes_ + (panel * chunks_ + chunk) * states_bytes_;
}

bool axes_reduction::fold_chunk(std::byte* scratch, std::int64_t panel, std::int64_t chunk,
                                int thread) const {
  const thread_buffers own = buffers_of(scratch, thread);
  const std::int64_t first = chunk * chunk_length_;
  const bool is_final =
      fold(call_, outputs_of(panel), first, std::min(first + chunk_length_, work_.length), own);
  std::memcpy(partial_of(scratch, panel, chunk), own.stack, static_cast<std::size_t>(states_bytes_));
  return is_final;
}

// Once a chunk of the only panel is final, the later ones cannot matter.
std::int64_t axes_reduction::fold_chunks(std::byte* scratch) const {
  std::atomic<std::int64_t> needed = chunks_;
  parallel_for(chunks_ * panels_, threads_, [&](std::int64_t task, int thread) {
    const std::int64_t chunk = task / panels_;
    std::int64_t known = needed.load(std::memory_order_relaxed);
    if (chunk >= known || !fold_chunk(scratch, task % panels_, chunk, thread) || panels_ > 1) return;
    while (chunk + 1 < known && !needed.compare_exchange_weak(known, chunk + 1, std::memory_order_relaxed)) {
    }
  });
  return needed.load(std::memory_order_relaxed);
}

// A task takes the chunks that start in the same range of each of the runs that lie together in memory. It
// transposes that range of them all at once, and one chunk more, since each run's chunks start at another
// offset. A chunk that continues into the next run is read by itself.
std::int64_t axes_reduction::fold_interleaved_chunks(std::byte* scratch) const {
  const std::int64_t period = tiles_.period;
  const std::int64_t runs = work_.outputs * (work_.length / period);
  const std::int64_t span = std::max(tiles_.window - chunk_length_, chunk_length_);
  const std::int64_t places = ceil_div(period, span);
  per_axis<axis> numbering;
  if (work_.outputs > 1) {
    for (const axis& each : work_.kept_in_inputs) numbering.push_back(each);
  }
  for (const axis& each : work_.reduced.first(tiles_.run_axes)) numbering.push_back(each);
  const per_axis<axis> run_axes = in_memory_order(std::as_const(numbering));
  parallel_for(ceil_div(runs, tiles_.windowed_runs) * places, threads_, [&](std::int64_t task, int thread) {
    const std::int64_t start = task % places * span;
    const std::int64_t first_run = task / places * tiles_.windowed_runs;
    const index_range rows{run_axes, first_run, std::min(tiles_.windowed_runs, runs - first_run)};
    const index_range columns{work_.reduced.subspan(tiles_.run_axes), start,
                              std::min(tiles_.window, period - start)};
    const thread_buffers own = buffers_of(scratch, thread);
    const tile read = call_.input.read({work_.origin, rows, columns, direction::rows}, own.tile);
    // The others need the buffer, so the chunks in the window go first.
    for (const bool in_window : {true, false}) {
      for (std::int64_t row = 0; row < rows.count; ++row) {
        const std::int64_t index = index_range{run_axes, first_run + row, 1}.start().output * period;
        const std::int64_t panel = index / work_.length;
        const std::int64_t run_start = index % work_.length;
        const std::int64_t end = ceil_div(run_start + std::min(start + span, period), chunk_length_);
        for (std::int64_t chunk = ceil_div(run_start + start, chunk_length_); chunk < end; ++chunk) {
          const std::int64_t column = chunk * chunk_length_ - run_start - start;
          if ((column + chunk_length_ <= columns.count) != in_window) continue;
          if (in_window) {
            call_.kernels.fold_rows(call_.options, read.from(row, column, call_.value_bytes),
                                    {1, chunk_length_, chunk * chunk_length_}, own.stack);
            std::memcpy(partial_of(scratch, panel, chunk), own.stack,
                        static_cast<std::size_t>(states_bytes_));
          } else {
            fold_chunk(scratch, panel, chunk, thread);
          }
        }
      }
    }
  });
  return chunks_;
}

}  // namespace warpfold::detail::cpu
