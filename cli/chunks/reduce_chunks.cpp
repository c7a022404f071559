#include "chunks/reduce_chunks.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "arrays/copy.hpp"
#include "output/progress.hpp"

namespace warpfold::cli {
namespace {

// Makes the mask false at each NaN, so that the mask alone says which values count. All arrays are contiguous
// in `order`.
void mask_nan(host_operands& values, const axis_order& order) {
  const input_view& first = values.inputs[0].values;
  const writable_array mask(dtype::boolean, first.shape(), order);
  const std::span kept(static_cast<std::uint8_t*>(mask.values.data()), first.size());
  if (values.where) {
    copy_values(values.where->values, mask.values);
  } else {
    std::ranges::fill(kept, 1);
  }
  for (const host_array& input : values.inputs) {
    visit_dtype(first.dtype(), [&]<class T>(std::type_identity<T>) {
      if constexpr (is_float(dtype_of<T>)) {
        using wide = std::conditional_t<sizeof(T) == 8, double, float>;
        const T* value = static_cast<const T*>(input.values.data());
        for (std::uint8_t& flag : kept) flag = std::isnan(static_cast<wide>(*value++)) ? 0 : flag;
      }
    });
  }
  values.where = mask.finished();
}

class chunk_reducer {
 public:
  chunk_reducer(const reduce_task& task, const data_set& data, const chunk_plan& plan,
                const output_view& result, staging& stage)
      : task_(task), data_(data), plan_(plan), outputs_(unstack(task.op, result)), stage_(stage) {}

  void add(const chunk& current) {
    const axis_order order = plan_.layout(current);
    host_operands read = data_.read(current, order);
    if (plan_.ordered() && task_.options.skip_nan && is_float(task_.input)) mask_nan(read, order);
    const operands values = place(stage_, read);
    if (!plan_.offsets.empty()) {
      add_segments(values, current.in_set);
    } else if (plan_.rule) {
      merge(0, values, current.in_set, first_position(current), value_count(data_.shape()));
    } else {
      store(values, task_.options, kept_axes(current.in_set));
    }
    stage_.clear();
  }

 private:
  struct unfinished {
    std::unique_ptr<merger> results;
    std::int64_t values_seen = 0;
  };

  [[nodiscard]] region kept_axes(region bounds) const {
    for (int axis = bounds.shape.size() - 1; axis >= 0; --axis) {
      if (!plan_.reduces(axis)) continue;
      bounds.begin.erase(axis);
      bounds.shape.erase(axis);
    }
    return bounds;
  }

  [[nodiscard]] std::int64_t first_position(const chunk& current) const {
    if (task_.options.axes.is_all()) return current.values_before;  // The shards may then have any shapes.
    std::int64_t position = 0;
    for (int axis = 0; axis < data_.shape().size(); ++axis) {
      if (plan_.reduces(axis)) position = position * data_.shape()[axis] + current.in_set.begin[axis];
    }
    return position;
  }

  // Writes outputs whose values are all in this chunk.
  void store(const operands& values, const reduce_options& options, const region& outputs) {
    const host_array result = compute(stage_, task_.op, task_.result, values, options);
    const std::vector<input_view> results = unstack(task_.op, result.values);
    for (std::size_t i = 0; i < results.size(); ++i) copy_values(results[i], slice(outputs_[i], outputs));
  }

  // Adds to outputs that also have values in other chunks. Without offsets the whole data set is segment 0.
  void merge(std::int64_t segment, const operands& values, const region& bounds, std::int64_t first,
             std::int64_t values_in_segment) {
    unfinished& state = unfinished_[segment];
    if (!state.results) {
      std::vector<output_view> outputs;
      outputs.reserve(outputs_.size());
      for (const output_view& all : outputs_)
        outputs.push_back(plan_.offsets.empty() ? all : row(all, segment));
      state.results = make_merger(task_, outputs, stage_);
    }
    const axis_order order = plan_.kept_first(bounds.shape.size());
    state.results->add({values.map([&](const input_view& array) { return array.permute(order); }),
                        kept_axes(bounds), first});
    state.values_seen += values.inputs[0].size();
    if (state.values_seen < values_in_segment) return;
    state.results->finish();
    unfinished_.erase(segment);
  }

  // A chunk holds the end of one segment, then whole ones, then the start of another. Any may be missing.
  void add_segments(const operands& values, const region& bounds) {
    const std::vector<std::int64_t>& offsets = plan_.offsets;
    const std::int64_t top = bounds.begin[0];
    const std::int64_t bottom = top + bounds.shape[0];
    const auto rows = [&](std::int64_t begin, std::int64_t end) {
      return values.map([&](const input_view& array) { return array.slice(0, begin - top, end - top); });
    };
    const auto merge_segment = [&](std::int64_t segment) {
      const std::int64_t begin = std::max(offsets[segment], top);
      const std::int64_t row_values = value_count(data_.shape()) / data_.shape()[0];
      merge(segment, rows(begin, std::min(offsets[segment + 1], bottom)), bounds, begin - offsets[segment],
            (offsets[segment + 1] - offsets[segment]) * row_values);
    };

    const std::int64_t first = std::ranges::lower_bound(offsets, top) - offsets.begin();
    const std::int64_t last = std::ranges::upper_bound(offsets, bottom) - offsets.begin() - 1;
    if (offsets[first] > top) merge_segment(first - 1);
    if (first < last) {
      std::vector<std::int64_t> local(offsets.begin() + first, offsets.begin() + last + 1);
      for (std::int64_t& offset : local) offset -= offsets[first];
      reduce_options options = task_.options;
      options.offsets = stage_.place({local, nullptr});
      region outputs = bounds;
      outputs.begin[0] = first;
      outputs.shape[0] = last - first;
      store(rows(offsets[first], offsets[last]), options, outputs);
    }
    if (first <= last && offsets[last] < bottom) merge_segment(last);
  }

  const reduce_task& task_;
  const data_set& data_;
  const chunk_plan& plan_;
  std::vector<output_view> outputs_;
  staging& stage_;
  std::map<std::int64_t, unfinished> unfinished_;
};

}  // namespace

host_array reduce_chunks(const reduce_task& task, const data_set& data, const chunk_plan& plan,
                         const extents& shape, staging& stage) {
  const writable_array result(task.result, stacked_shape(task.op, shape));
  chunk_reducer reducer(task, data, plan, result.values, stage);
  progress_bar progress(data.bytes());
  data.for_each_chunk(plan.max_values, [&](const chunk& current) {
    reducer.add(current);
    progress.advance(static_cast<double>(value_count(current.in_set.shape)) * data.bytes_per_value());
  });
  return result.finished();
}

}  // namespace warpfold::cli
