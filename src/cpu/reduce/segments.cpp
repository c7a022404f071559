// Short segments are batched, many to a tile. A longer one is reduced alone by one thread. An oversized one,
// which is more than one task's work, is reduced by all the threads together.
#include "cpu/reduce/segments.hpp"

#include <algorithm>
#include <ranges>

#include "cpu/reduce/axes.hpp"
#include "cpu/runtime/scratch.hpp"

namespace warpfold::detail::cpu {
namespace {

using std::int64_t;

constexpr int64_t max_batch_lanes = tuning::max_tile_rows * widest_vector_bytes / sizeof(float);

class segment_reduction {
 public:
  segment_reduction(const job& call, const segment_offsets& offsets)
      : call_(call),
        offsets_(offsets),
        features_(call.whole.outputs),
        packs_per_segment_(call.kernels.packs_for(features_)),
        batch_length_(tuning::tile_bytes / std::max(call.value_bytes, 4) / features_),
        batch_segments_(
            batch_length_ < tuning::min_column_tile_height
                ? 0
                : std::max<int64_t>(std::min(tuning::max_tile_rows, max_batch_lanes / call.kernels.lanes) /
                                        packs_per_segment_,
                                    1)),
        thread_bytes_(std::max(batch_bytes(), axes_reduction::max_scratch_bytes(call))),
        threads_(call.affordable(call.threads_for(cost_before(offsets.count) * features_), thread_bytes_)),
        tasks_(threads_ == 1 ? 1 : threads_ * tuning::tasks_per_thread),
        task_cost_(ceil_div(cost_before(offsets.count), tasks_)) {}

  void run() const {
    // Scratch for the worst case is taken first, so that nothing can fail once outputs are being written.
    int64_t bytes = threads_ * thread_bytes_;
    for_each_oversized(
        [&](const axes_reduction& oversized) { bytes = std::max(bytes, oversized.scratch_bytes()); });
    std::byte* scratch = thread_scratch(bytes);

    for_each_oversized([&](const axes_reduction& oversized) { oversized.run(scratch); });
    parallel_for(tasks_, threads_, [&](int64_t task, int thread) {
      reduce_run(first_segment(task), first_segment(task + 1), scratch + thread * thread_bytes_);
    });
  }

 private:
  // A segment costs about as much as a vector of values.
  [[nodiscard]] int64_t cost_before(int64_t segment) const { return offsets_[segment] + 16 * segment; }
  [[nodiscard]] int64_t length(int64_t segment) const { return offsets_[segment + 1] - offsets_[segment]; }
  [[nodiscard]] bool is_oversized(int64_t segment) const {
    return length(segment) > std::max(task_cost_, batch_length_);
  }

  [[nodiscard]] int64_t first_segment(int64_t task) const {
    const auto segments = std::views::iota(int64_t{0}, offsets_.count);
    const auto is_earlier = [&](int64_t segment) { return cost_before(segment) < task * task_cost_; };
    return *std::ranges::partition_point(segments, is_earlier);
  }

  // An oversized segment costs more than a whole task, so it is always the last segment of its task.
  template <class Visit>
  void for_each_oversized(const Visit& visit) const {
    for (int64_t task = 0, first = 0; task < tasks_ && threads_ > 1; ++task) {
      const int64_t end = first_segment(task + 1);
      if (end > first && is_oversized(end - 1))
        with_region(end - 1, call_.threads_for(length(end - 1) * features_), visit);
      first = end;
    }
  }

  [[nodiscard]] int64_t batch_packs() const { return batch_segments_ * packs_per_segment_; }
  [[nodiscard]] int64_t tile_bytes() const { return call_.input.buffer_bytes(batch_length_ * features_); }
  [[nodiscard]] int64_t batch_bytes() const {
    return tile_bytes() + call_.output.buffer_bytes(batch_packs()) +
           call_.kernels.bytes_for(batch_packs() + spare_packs);
  }

  void reduce_run(int64_t first, int64_t end, std::byte* scratch) const {
    int64_t bounds[tuning::max_tile_rows + 1];
    while (first < end) {
      bounds[0] = offsets_[first];
      const int64_t most = std::min(batch_segments_, end - first);
      int64_t count = 0;
      while (count < most && (bounds[count + 1] = offsets_[first + count + 1]) - bounds[0] <= batch_length_)
        ++count;
      if (count > 0) {
        reduce_batch(first, count, bounds, scratch);
      } else if (!is_oversized(first)) {
        with_region(first, 1, [&](const axes_reduction& alone) { alone.run(scratch); });
      }
      first += std::max<int64_t>(count, 1);
    }
  }

  void reduce_batch(int64_t first, int64_t count, const int64_t* bounds, std::byte* scratch) const {
    const reduction_kernels& kernels = call_.kernels;
    std::byte* results = scratch + tile_bytes();
    std::byte* states = results + call_.output.buffer_bytes(batch_packs());
    const index_range features{call_.whole.kept, 0, features_};
    const index_range values{call_.whole.reduced, bounds[0], bounds[count] - bounds[0]};
    const axis segment_axis[] = {{offsets_.count, call_.whole.reduced[0].stride}};
    const index_range segments{segment_axis, first, count};
    const fold_shape shape{features_, values.count, 0, bounds, count};

    int64_t counts[max_batch_lanes];  // One for each lane.
    if (features_ == 1) {
      kernels.fold_rows(call_.options, call_.input.read({{}, features, values, direction::rows}, scratch),
                        shape, states);
      if (kernels.rows_to_columns != nullptr) kernels.rows_to_columns(states, count);
      for (int64_t i = 0; i < count; ++i) counts[i] = bounds[i + 1] - bounds[i];
      std::fill_n(counts + count, kernels.lanes, 0);
      call_.output.write(states, {{}, features, segments, 0, counts}, results);
    } else {
      kernels.fold_columns(call_.options,
                           call_.input.read({{}, values, features, direction::columns}, scratch), shape,
                           states);
      const int64_t pitch = packs_per_segment_ * kernels.lanes;
      for (int64_t i = 0; i < count; ++i) std::fill_n(counts + i * pitch, pitch, bounds[i + 1] - bounds[i]);
      call_.output.write(states, {{}, segments, features, 0, counts}, results);
    }
  }

  template <class Visit>
  void with_region(int64_t segment, int threads, const Visit& visit) const {
    // The reduced axis steps through the inputs by values, and through the outputs by segments.
    const offset_set stride = call_.whole.reduced[0].stride;
    offset_set origin = stride * offsets_[segment];
    origin.output = stride.output * segment;
    origin.second_output = stride.second_output * segment;
    const axis values[] = {{length(segment), stride}};
    const region work{origin, call_.whole.kept, call_.whole.kept_in_inputs,
                      values, features_,        values[0].extent};
    visit(axes_reduction(call_, work, threads));
  }

  const job& call_;
  const segment_offsets& offsets_;
  int64_t features_;
  int64_t packs_per_segment_;
  int64_t batch_length_;    // The most values for each feature in a batch.
  int64_t batch_segments_;  // The most segments in a batch: 0 if the features fill a tile.
  int64_t thread_bytes_;
  int threads_;
  int64_t tasks_;
  int64_t task_cost_;
};

}  // namespace

void reduce_segments(const job& call, const segment_offsets& offsets) {
  segment_reduction(call, offsets).run();
}

}  // namespace warpfold::detail::cpu
