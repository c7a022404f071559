// Short segments are batched, many to a tile. A longer one is reduced alone by one thread. An oversized one,
// which is more than one task's work, is reduced by all the threads together. Windows and sorted groups
// count as segments here.
#include "cpu/reduce/segments.hpp"

#include <algorithm>
#include <cstring>
#include <ranges>
#include <vector>

#include "cpu/reduce/axes.hpp"
#include "cpu/runtime/scratch.hpp"

namespace warpfold::detail::cpu {
namespace {

using std::int64_t;

constexpr int64_t max_batch_lanes = tuning::max_tile_rows * widest_vector_bytes / sizeof(float);

// Whether segments have contiguous rows of results, in which an empty one has zero bytes.
bool empty_rows_are_zeros(const job& call, const destination& results) {
  const region& whole = call.whole;
  return (results.op == reduction::sum || results.op == reduction::dot) && !results.has_empty &&
         whole.outputs > 1 && index_range{whole.kept, 0, whole.outputs}.is_contiguous(&offset_set::output) &&
         whole.reduced[0].stride.output == whole.outputs;
}

class segment_reduction {
 public:
  segment_reduction(const job& call, const reduction_plan& plan)
      : call_(call),
        parts_(parts_of(plan)),
        results_(plan.results),
        is_ordered_(plan.order.exists()),
        clears_empty_(empty_rows_are_zeros(call, plan.results)),
        cost_(total_length(plan) + segment_cost * parts_.count),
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
        threads_(call.affordable(call.threads_for(cost_ * features_), thread_bytes_)),
        tasks_(threads_ == 1 ? 1 : threads_ * tuning::tasks_per_thread),
        task_cost_(ceil_div(cost_, tasks_)) {
    if (plan.windows && tasks_ > 1) divide_windows();
  }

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
  static constexpr int64_t segment_cost = 16;

  [[nodiscard]] int64_t length(int64_t segment) const {
    return parts_.ends[segment] - parts_.begins[segment];
  }
  [[nodiscard]] bool is_oversized(int64_t segment) const {
    return length(segment) > std::max(task_cost_, batch_length_);
  }

  // Windows have no offsets that give the cost before each, so their tasks are listed.
  void divide_windows() {
    first_windows_.resize(tasks_);
    for (int64_t task = 0, window = 0, cost = 0; task < tasks_; ++task) {
      while (window < parts_.count && cost < task * task_cost_) cost += length(window++) + segment_cost;
      first_windows_[task] = window;
    }
  }

  [[nodiscard]] int64_t first_segment(int64_t task) const {
    if (task == 0) return 0;
    if (task == tasks_) return parts_.count;
    if (!first_windows_.empty()) return first_windows_[task];
    const auto segments = std::views::iota(int64_t{0}, parts_.count);
    const auto is_earlier = [&](int64_t segment) {
      return parts_.begins[segment] + segment_cost * segment < task * task_cost_;
    };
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
    const window_plan parts = parts_;
    const int64_t longest = batch_length_;
    const int64_t least = clears_empty_ ? 1 : 0;
    int64_t starts[tuning::max_tile_rows + 1];
    int64_t lengths[tuning::max_tile_rows + 1];
    int64_t steps[tuning::max_tile_rows + 1];
    while (first < end) {
      // A batch's tile starts with its first segment, and holds all of each.
      const int64_t origin = parts.begins[first];
      int64_t passed = 0;
      int64_t count = 0;
      int64_t span = 0;
      for (; first + passed < end; ++passed) {
        const int64_t start = parts.begins[first + passed] - origin;
        const int64_t stop = parts.ends[first + passed] - origin;
        const int64_t taken = stop - start >= least ? 1 : 0;
        if ((count == batch_segments_ || start < 0 || stop > longest) && taken != 0) break;
        starts[count] = start;
        lengths[count] = stop - start;
        steps[count] = passed;
        span = std::max(span, stop * taken);
        count += taken;
      }
      if (passed > count) clear(first, passed);
      if (count > 0) {
        reduce_batch(first, passed > count ? steps : nullptr, {features_, span, 0, starts, lengths, count},
                     scratch);
      } else if (passed == 0 && !is_oversized(first)) {
        with_region(first, 1, [&](const axes_reduction& alone) { alone.run(scratch); });
      }
      first += std::max<int64_t>(passed, 1);
    }
  }

  void clear(int64_t first, int64_t segments) const {
    const int64_t row_bytes = features_ * size_of(results_.type);
    std::memset(static_cast<std::byte*>(results_.output) + first * row_bytes, 0, segments * row_bytes);
  }

  void reduce_batch(int64_t first, const int64_t* steps, const fold_shape& shape, std::byte* scratch) const {
    const int64_t count = shape.segments;
    const reduction_kernels& kernels = call_.kernels;
    std::byte* results = scratch + tile_bytes();
    std::byte* states = results + call_.output.buffer_bytes(batch_packs());
    const index_range features{call_.whole.kept, 0, features_};
    const index_range values{call_.whole.reduced, parts_.begins[first], shape.length};
    const axis segment_axis[] = {{parts_.count, call_.whole.reduced[0].stride}};
    const index_range segments{segment_axis, first, count};

    if (features_ == 1) {
      kernels.fold_rows(call_.options, call_.input.read({{}, features, values, direction::rows}, scratch),
                        shape, states);
      if (kernels.rows_to_columns != nullptr) kernels.rows_to_columns(states, count);
      int64_t counts[tuning::max_tile_rows + widest_vector_bytes];  // One for each lane.
      std::copy_n(shape.lengths, count, counts);
      std::fill_n(counts + count, kernels.lanes, 0);
      call_.output.write(states, {{}, features, segments, 0, counts}, results);
    } else {
      const tile input = call_.input.read({{}, values, features, direction::columns}, scratch);
      kernels.column_fold_for(input)(call_.options, input, shape, states);
      call_.output.write(states, {{}, segments, features, 0, nullptr, shape.lengths, steps}, results);
    }
  }

  template <class Visit>
  void with_region(int64_t segment, int threads, const Visit& visit) const {
    // The reduced axis steps through the inputs by values, and through the outputs by segments.
    const offset_set stride = call_.whole.reduced[0].stride;
    offset_set origin = stride * (is_ordered_ ? 0 : parts_.begins[segment]);
    origin.output = stride.output * segment;
    origin.second_output = stride.second_output * segment;
    const axis values[] = {{length(segment), stride}};
    const region work{origin,    call_.whole.kept, call_.whole.kept_in_inputs, values,
                      features_, values[0].extent, parts_.begins[segment]};
    visit(axes_reduction(call_, work, threads));
  }

  const job& call_;
  window_plan parts_;
  const destination& results_;
  bool is_ordered_;
  bool clears_empty_;  // Then batches pass over empty segments.
  int64_t cost_;       // Of all segments, for one feature.
  int64_t features_;
  int64_t packs_per_segment_;
  int64_t batch_length_;    // The most values for each feature in a batch.
  int64_t batch_segments_;  // The most segments in a batch: 0 if the features fill a tile.
  int64_t thread_bytes_;
  int threads_;
  int64_t tasks_;
  int64_t task_cost_;
  std::vector<int64_t> first_windows_;
};

}  // namespace

void reduce_segments(const job& call, const reduction_plan& plan) { segment_reduction(call, plan).run(); }

}  // namespace warpfold::detail::cpu
