#include "cpu/reduce/axes.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace warpfold::detail::cpu {

axes_reduction::axes_reduction(const job& call, const region& work, int threads)
    : call_(call),
      work_(work),
      tiles_(choose_tiling(call, work, threads)),
      threads_(threads),
      panels_per_group_(ceil_div(tiles_.group, tiles_.outputs)),
      panels_(work.outputs / tiles_.group * panels_per_group_),
      chunk_length_(work.length) {
  const std::int64_t column_packs = call.kernels.packs_for(tiles_.outputs);
  const std::int64_t packs = tiles_.orientation == direction::rows ? tiles_.outputs : column_packs;
  states_bytes_ = call.kernels.bytes_for(packs);

  const std::int64_t tasks = threads * tuning::tasks_per_thread;
  const bool interleaved = tiles_.period != 0;
  if ((interleaved || (threads > 1 && panels_ < tasks)) && work.length > tiles_.length) {
    // The chunks' partials must take little memory, and little time to merge.
    const std::int64_t room = (2 << 20) + work.outputs * work.length / 128 * call.element_bytes;
    const std::int64_t fitting = std::max<std::int64_t>(room / (panels_ * states_bytes_), 1);
    const std::int64_t wanted = interleaved ? fitting : std::min(fitting, 2 * ceil_div(tasks, panels_));
    const std::int64_t least = 32 * states_bytes_ / (tiles_.outputs * call.element_bytes);
    chunk_length_ = ceil_power(std::max({ceil_div(work.length, wanted), tiles_.length, least}));
    chunks_ = ceil_div(work.length, chunk_length_);
    if (chunks_ > 1) shared_bytes_ = panels_ * chunks_ * states_bytes_;
  }

  const int depth = std::bit_width(static_cast<std::uint64_t>(chunk_length_ / tiles_.length)) + 1;
  tile_bytes_ = call.input.buffer_bytes(tiles_.outputs * tiles_.length);
  results_bytes_ = call.output.buffer_bytes(column_packs);
  thread_bytes_ = tile_bytes_ + results_bytes_ + depth * states_bytes_ + call.kernels.bytes_for(spare_packs);
  threads_ = call.affordable(threads, thread_bytes_);
}

std::int64_t axes_reduction::max_scratch_bytes(const job& call) {
  const std::int64_t column_packs = call.kernels.packs_for(
      std::min(call.whole.outputs, tuning::column_tile_width_bytes / call.value_bytes));
  const std::int64_t packs = std::max(column_packs, std::min(call.whole.outputs, tuning::max_tile_rows));
  const int depth = std::bit_width(static_cast<std::uint64_t>(call.whole.length)) + 1;
  return call.input.buffer_bytes(tuning::tile_bytes / call.value_bytes) +
         call.output.buffer_bytes(column_packs) + depth * call.kernels.bytes_for(packs) +
         call.kernels.bytes_for(spare_packs);
}

void axes_reduction::run(std::byte* scratch) const {
  if (chunks_ > 1) return run_in_chunks(scratch);
  const std::int64_t panels_per_task =
      threads_ == 1 ? panels_ : ceil_div(panels_, threads_ * tuning::tasks_per_thread);
  parallel_for(ceil_div(panels_, panels_per_task), threads_, [&](std::int64_t task, int thread) {
    const thread_buffers own = buffers_of(scratch, thread);
    for (std::int64_t panel = task * panels_per_task; panel < std::min((task + 1) * panels_per_task, panels_);
         ++panel) {
      const index_range outputs = outputs_of(panel);
      fold(outputs, 0, work_.length, own);
      write(outputs, own.stack, own);
    }
  });
}

void axes_reduction::run_in_chunks(std::byte* scratch) const {
  const auto states_of = [&](std::int64_t panel, std::int64_t chunk) {
    return scratch + threads_ * thread_bytes_ + (panel * chunks_ + chunk) * states_bytes_;
  };
  const auto fold_chunk = [&](std::int64_t panel, std::int64_t chunk, int thread) {
    const thread_buffers own = buffers_of(scratch, thread);
    const std::int64_t first = chunk * chunk_length_;
    fold(outputs_of(panel), first, std::min(first + chunk_length_, work_.length), own);
    std::memcpy(states_of(panel, chunk), own.stack, static_cast<std::size_t>(states_bytes_));
  };
  // Where no runs are interleaved, all the values count as one run.
  const std::int64_t period = tiles_.period != 0 ? tiles_.period : work_.length;
  const std::int64_t runs = work_.length / period;
  const std::int64_t places = ceil_div(period, chunk_length_);
  const auto first_chunk = [&](std::int64_t run) { return ceil_div(run * period, chunk_length_); };
  // A task takes the chunk at the same position in each of the runs that share cache lines.
  parallel_for(ceil_div(runs, tiles_.interleaved_runs) * places * panels_, threads_,
               [&](std::int64_t task, int thread) {
                 const std::int64_t place = task / panels_ % places;
                 const std::int64_t first_run = task / panels_ / places * tiles_.interleaved_runs;
                 for (std::int64_t run = first_run; run < std::min(first_run + tiles_.interleaved_runs, runs);
                      ++run) {
                   const std::int64_t chunk = first_chunk(run) + place;
                   if (chunk < first_chunk(run + 1)) fold_chunk(task % panels_, chunk, thread);
                 }
               });
  parallel_for(panels_, threads_, [&](std::int64_t panel, int thread) {
    const index_range outputs = outputs_of(panel);
    for (std::int64_t gap = 1; gap < chunks_; gap *= 2) {
      for (std::int64_t chunk = 0; chunk + gap < chunks_; chunk += 2 * gap)
        merge(outputs, states_of(panel, chunk), states_of(panel, chunk + gap));
    }
    write(outputs, states_of(panel, 0), buffers_of(scratch, thread));
  });
}

axes_reduction::thread_buffers axes_reduction::buffers_of(std::byte* scratch, int thread) const {
  std::byte* start = scratch + thread * thread_bytes_;
  return {start, start + tile_bytes_, start + tile_bytes_ + results_bytes_};
}

index_range axes_reduction::outputs_of(std::int64_t panel) const {
  const std::int64_t within = panel % panels_per_group_ * tiles_.outputs;
  return {work_.kept, panel / panels_per_group_ * tiles_.group + within,
          std::min(tiles_.outputs, tiles_.group - within)};
}

// Reduces the values from `first` to `end`, and leaves the result at the bottom of the stack. The stack holds
// one partial for each set bit of the number of tiles done, and merges as a binary counter carries.
void axes_reduction::fold(const index_range& outputs, std::int64_t first, std::int64_t end,
                          const thread_buffers& own) const {
  const bool by_rows = tiles_.orientation == direction::rows;
  std::byte* top = own.stack;
  for (std::int64_t done = 0;; ++done, first += tiles_.length, top += states_bytes_) {
    const index_range values{work_.reduced, first, std::min(tiles_.length, end - first)};
    const window wanted{work_.origin, by_rows ? outputs : values, by_rows ? values : outputs,
                        tiles_.orientation};
    (by_rows ? call_.kernels.fold_rows : call_.kernels.fold_columns)(
        call_.options, call_.input.read(wanted, own.tile), {outputs.count, values.count, first}, top);
    const bool last = first + tiles_.length >= end;
    for (std::int64_t carry = done; last ? top != own.stack : (carry & 1) != 0;
         carry >>= 1, top -= states_bytes_)
      merge(outputs, top - states_bytes_, top);
    if (last) return;
  }
}

void axes_reduction::merge(const index_range& outputs, std::byte* left, const std::byte* right) const {
  if (tiles_.orientation == direction::rows) return call_.kernels.merge_rows(left, right, outputs.count);
  call_.kernels.merge_columns(left, right, call_.kernels.packs_for(outputs.count));
}

void axes_reduction::write(const index_range& outputs, std::byte* states, const thread_buffers& own) const {
  if (tiles_.orientation == direction::rows) call_.kernels.rows_to_columns(states, outputs.count);
  call_.output.write(states, {work_.origin, {unit_axis, 0, 1}, outputs, work_.length}, own.results);
}

}  // namespace warpfold::detail::cpu
