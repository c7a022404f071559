#include "cpu/reduce/axes.hpp"

#include <algorithm>
#include <atomic>
#include <bit>

#include "cpu/reduce/skewed.hpp"
#include "cpu/runtime/targets.hpp"
#include "warpfold/ops/norm.hpp"

namespace warpfold::detail::cpu {
namespace {

// Whether a norm would take the root of each of these plain sums of squares.
template <class A>
bool are_in_range(const A* sums, std::int64_t count) {
  constexpr auto least = static_cast<A>(ops::norm<A>::least_plain);
  int outside = 0;
  for (std::int64_t i = 0; i < count; ++i)
    outside |= static_cast<int>(sums[i] < least) | static_cast<int>(sums[i] == infinity<A>);
  return outside == 0;
}

// For long rows. Where prefetching in order does harm, it is left to the hardware, unless that would have
// only one stream to follow all the way from memory.
void choose_prefetching(const job& call, tile& input) {
  if (!call.kernels.keeps_up || input.values.prefetch_bytes == 0 || !prefetches_poorly_in_order()) return;
  input.in_streams = call.input.planes() == 1 && call.input_bytes() >= tuning::uncached_bytes;
  input.values.prefetch_bytes = input.partner.prefetch_bytes = 0;
}

}  // namespace

axes_reduction::axes_reduction(const job& call, const region& work, int threads)
    : call_(call),
      work_(work),
      tiles_(choose_tiling(call, work, threads)),
      threads_(threads),
      panels_per_group_(ceil_div(tiles_.group, tiles_.outputs)),
      groups_(work.outputs / tiles_.group),
      bands_(ceil_div(groups_, tiles_.band) * panels_per_group_),
      panels_(groups_ * panels_per_group_),
      chunk_length_(work.length) {
  const std::int64_t column_packs = call.kernels.packs_for(tiles_.outputs);
  const std::int64_t packs = call.kernels.packs_for(tiles_.outputs, tiles_.orientation);
  states_bytes_ = call.kernels.bytes_for(packs);

  const std::int64_t tasks = threads * tuning::tasks_per_thread;
  if (tiles_.windowed_runs != 0) {
    chunk_length_ = tiles_.chunk;
  } else if (threads > 1 && panels_ < tasks && work.length > tiles_.length) {
    // The chunks' partials must take little memory, and little time to merge.
    const std::int64_t wanted =
        std::min(affordable_chunks(call, work, panels_ * states_bytes_), 2 * ceil_div(tasks, panels_));
    const std::int64_t least =
        tuning::chunk_to_partial_ratio * states_bytes_ / (tiles_.outputs * call.element_bytes);
    chunk_length_ = ceil_power(std::max({ceil_div(work.length, wanted), tiles_.length, least}));
  }
  if (chunk_length_ < work.length) {
    chunks_ = ceil_div(work.length, chunk_length_);
    shared_bytes_ = panels_ * chunks_ * states_bytes_;
  }

  const int depth = stack_depth(call, chunk_length_ / tiles_.length);
  const std::int64_t copied = std::max(tiles_.outputs * tiles_.length, tiles_.windowed_runs * tiles_.window);
  tile_bytes_ = tiles_.skewed ? skewed_tile::buffer_bytes(call, tiles_)
                              : call.input.buffer_bytes(tiles_.needs_buffer ? copied : 0);
  results_bytes_ = call.output.buffer_bytes(tiles_.band * column_packs);
  thread_bytes_ = tile_bytes_ + results_bytes_ + (tiles_.band - 1) * call.kernels.bytes_for(column_packs) +
                  depth * states_bytes_ + call.kernels.bytes_for(spare_packs);
  threads_ = call.affordable(threads, thread_bytes_);
}

int axes_reduction::stack_depth(const job& call, std::int64_t tiles) {
  return call.kernels.order == value_order::tree ? std::bit_width(static_cast<std::uint64_t>(tiles)) + 1 : 2;
}

std::int64_t axes_reduction::max_scratch_bytes(const job& call) {
  const std::int64_t column_packs = call.kernels.packs_for(
      std::min(call.whole.outputs, tuning::column_tile_width_bytes / call.value_bytes));
  const std::int64_t packs = std::max(column_packs, std::min(call.whole.outputs, tuning::max_tile_rows));
  const int depth = stack_depth(call, call.whole.length);
  return call.input.buffer_bytes(tuning::tile_bytes / call.value_bytes) +
         call.output.buffer_bytes(column_packs) + depth * call.kernels.bytes_for(packs) +
         call.kernels.bytes_for(spare_packs);
}

bool axes_reduction::run(std::byte* scratch) const {
  if (chunks_ > 1) return run_in_chunks(scratch);
  const std::int64_t bands_per_task =
      threads_ == 1 ? bands_ : ceil_div(bands_, threads_ * tuning::tasks_per_thread);
  std::atomic<bool> failed = false;
  parallel_for(ceil_div(bands_, bands_per_task), threads_, [&](std::int64_t task, int thread) {
    const thread_buffers own = buffers_of(scratch, thread);
    // After one failure of the plain norm more are likely, so the task stops trying it.
    const job* call = call_.plain_norm != nullptr && tries_plain_norm() ? call_.plain_norm : &call_;
    for (std::int64_t band = task * bands_per_task; band < std::min((task + 1) * bands_per_task, bands_);
         ++band) {
      for (; !reduce_band(*call, band, own); call = &call_) {
        if (call == &call_) return failed.store(true, std::memory_order_relaxed);
      }
    }
  });
  return !failed.load(std::memory_order_relaxed);
}

bool axes_reduction::leaves_range(const job& call, const std::byte* columns, std::int64_t outputs) {
  if (!call.is_plain_norm) return false;
  return call.options.result_type == dtype::float64
             ? !are_in_range(reinterpret_cast<const double*>(columns), outputs)
             : !are_in_range(reinterpret_cast<const float*>(columns), outputs);
}

// Returns false, and writes nothing, if `call` is a plain norm that leaves its range.
bool axes_reduction::reduce_band(const job& call, std::int64_t band, thread_buffers own) const {
  const std::int64_t first_group = band / panels_per_group_ * tiles_.band;
  const std::int64_t groups = std::min(tiles_.band, groups_ - first_group);
  const index_range first = outputs_of(first_group * panels_per_group_ + band % panels_per_group_);
  std::byte* const states = own.stack;
  for (std::int64_t i = 0; i < groups; ++i) {
    const index_range outputs{work_.kept, first.first + i * tiles_.group, first.count};
    fold(call, outputs, 0, work_.length, own);
    to_columns(call, outputs, own.stack);
    if (leaves_range(call, own.stack, outputs.count)) return false;
    own.stack += call.kernels.packs_for(outputs.count) * call.kernels.pack_bytes;
  }
  if (tiles_.band == 1) {
    call.output.write(states, {work_.origin, {unit_axis, 0, 1}, first, work_.length}, own.results);
  } else {
    const index_range rows{work_.kept.first(work_.kept.size() - tiles_.group_axes), first_group, groups};
    const index_range columns{work_.kept.last(tiles_.group_axes), first.first % tiles_.group, first.count};
    call.output.write(states, {work_.origin, rows, columns, work_.length}, own.results);
  }
  return true;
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

// Reduces the values from `first` to `end`, and leaves the result at the bottom of the stack. For the tree,
// the stack holds one partial for each set bit of the number of tiles done, and merges as a binary counter
// carries. Otherwise it holds a running total. Returns whether that is final, in which case values may be
// left unread.
bool axes_reduction::fold(const job& call, const index_range& outputs, std::int64_t first, std::int64_t end,
                          const thread_buffers& own) const {
  const reduction_kernels& kernels = call.kernels;
  const bool by_rows = tiles_.orientation == direction::rows;
  const index_range read{work_.kept_in_inputs, outputs.first, outputs.count};
  std::byte* top = own.stack;
  for (std::int64_t done = 0;; ++done, top += states_bytes_) {
    const std::int64_t left =
        tiles_.boundary == 0 ? end - first : std::min(end - first, tiles_.boundary - first % tiles_.boundary);
    const index_range values{work_.reduced, first, std::min(tiles_.length, left)};
    if (tiles_.skewed) {
      skewed_tile(call, tiles_, work_.origin + read.start(), values, own.tile).fold(top);
    } else {
      const window wanted{work_.origin, by_rows ? read : values, by_rows ? values : read, tiles_.orientation,
                          work_.first_entry};
      tile input = call.input.read(wanted, own.tile);
      if (by_rows && values.count * call.value_bytes >= 2 * tuning::streams_bytes)
        choose_prefetching(call, input);
      (by_rows ? kernels.fold_rows : kernels.column_fold_for(input))(
          call.options, input, {outputs.count, values.count, first}, top);
    }
    first += values.count;
    const bool merges_all = first == end || kernels.order != value_order::tree;
    for (std::int64_t carry = done; merges_all ? top != own.stack : (carry & 1) != 0;
         carry >>= 1, top -= states_bytes_)
      merge(call, outputs, top - states_bytes_, top);
    if (first == work_.length) return false;
    if (kernels.are_final != nullptr && kernels.are_final(call.options, own.stack, outputs.count))
      return true;
    if (first == end) return false;
  }
}

void axes_reduction::merge(const job& call, const index_range& outputs, std::byte* left,
                           const std::byte* right) const {
  const reduction_kernels& kernels = call.kernels;
  (tiles_.orientation == direction::rows ? kernels.merge_rows : kernels.merge_columns)(
      left, right, kernels.packs_for(outputs.count, tiles_.orientation));
}

void axes_reduction::to_columns(const job& call, const index_range& outputs, std::byte* states) const {
  if (tiles_.orientation == direction::rows && call.kernels.rows_to_columns != nullptr)
    call.kernels.rows_to_columns(states, outputs.count);
}

}  // namespace warpfold::detail::cpu
