#include "chunks/merger.hpp"

#include <utility>

#include "arrays/copy.hpp"

namespace warpfold::cli {
namespace {

class running_merger final : public merger {
 public:
  running_merger(const reduce_task& task, std::vector<output_view> outputs, const staging& stage)
      : task_(task), outputs_(std::move(outputs)), stage_(stage) {}

  void add(const merge_input& input) override {
    reduce_options options = task_.options;
    options.axes = input.reduced_axes();
    const host_array result = compute(stage_, task_.op, task_.result, input.values, options);
    const std::vector<input_view> partials = unstack(task_.op, result.values);
    const reduce_options skipping_empty = {.skip_nan = options.empty.has_value(), .empty = options.empty};
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      const output_view total = slice(outputs_[i], input.outputs);
      const reduction op = i == 0 ? combining_op(task_.op) : reduction::max;
      input.first == 0 ? copy_values(partials[i], total)
                       : combine(op, total, partials[i], total, skipping_empty);
    }
  }
  void finish() override {}

 private:
  const reduce_task& task_;
  std::vector<output_view> outputs_;
  const staging& stage_;
};

class index_merger final : public merger {
 public:
  index_merger(const reduce_task& task, const output_view& output, const staging& stage)
      : op_(task.op), output_(output), best_(task.input, output.shape()), stage_(stage) {}

  void add(const merge_input& input) override {
    const reduce_options options = {.axes = input.reduced_axes()};
    const host_array values = compute(stage_, combining_op(op_), best_.values.dtype(), input.values, options);
    const host_array indices = compute(stage_, op_, dtype::int64, input.values, options);
    const output_view best = slice(best_.values, input.outputs);
    const output_view chosen = slice(output_, input.outputs);
    if (input.first == 0) {
      copy_values(values.values, best);
      copy_values(indices.values, chosen);
      return;
    }

    // Running argmin or argmax over the pair (best so far, this chunk's best) gives 1 where the chunk wins.
    const writable_array winners(dtype::int64, input.outputs.shape);
    combine(op_, best, values.values, winners.values);
    combine(combining_op(op_), best, values.values, best);

    const host_array before = packed(chosen, nullptr, storage_order(chosen.rank()));
    const auto* old_index = static_cast<const std::int64_t*>(before.values.data());
    const auto* new_index = static_cast<const std::int64_t*>(indices.values.data());
    auto* winner = static_cast<std::int64_t*>(winners.values.data());
    for (std::int64_t i = 0, count = chosen.size(); i < count; ++i) {
      const bool wins = new_index[i] >= 0 && (old_index[i] < 0 || winner[i] == 1);  // -1 is for no value.
      winner[i] = wins ? input.first + new_index[i] : old_index[i];
    }
    copy_values(winners.values, chosen);
  }
  void finish() override {}

 private:
  reduction op_;
  output_view output_;
  writable_array best_;
  const staging& stage_;
};

}  // namespace

axis_list merge_input::reduced_axes() const {
  axis_list axes;
  for (int axis = outputs.shape.size(); axis < values.inputs[0].rank(); ++axis) axes.push_back(axis);
  return axes;
}

std::optional<merge_rule> merge_rule_of(const reduce_task& task) {
  if (task.options.exact && is_float(task.result)) return merge_rule::exact;
  switch (task.op) {
    case reduction::sum:
    case reduction::prod:
    case reduction::mean:
    case reduction::sum_of_squares:
    case reduction::dot: return is_float(task.result) ? merge_rule::tree : merge_rule::running;
    case reduction::min:
    case reduction::max:
    case reduction::minmax:
    case reduction::all:
    case reduction::any:
    case reduction::count_nonzero: return merge_rule::running;
    case reduction::argmin:
    case reduction::argmax: return merge_rule::index;
    case reduction::var:
    case reduction::std:
    case reduction::norm:
    case reduction::logsumexp: break;
  }
  return std::nullopt;
}

reduction combining_op(reduction op) {
  switch (op) {
    case reduction::mean:
    case reduction::sum_of_squares:
    case reduction::dot:
    case reduction::count_nonzero: return reduction::sum;
    case reduction::minmax:  // Its first output.
    case reduction::argmin: return reduction::min;
    case reduction::argmax: return reduction::max;
    default: return op;
  }
}

void combine(reduction op, const input_view& left, const input_view& right, const output_view& result,
             reduce_options options) {
  extents shape = {2};
  for (const std::int64_t extent : left.shape()) shape.push_back(extent);
  const writable_array pair(left.dtype(), shape);
  copy_values(left, row(pair.values, 0));
  copy_values(right, row(pair.values, 1));
  const input_view both = pair.values;
  options.axes = {0};
  reduce(op, {&both, 1}, {&result, 1}, options);
}

std::unique_ptr<merger> make_merger(const reduce_task& task, const std::vector<output_view>& outputs,
                                    const staging& stage) {
  const merge_rule rule = merge_rule_of(task).value();
  if (rule == merge_rule::running) return std::make_unique<running_merger>(task, outputs, stage);
  if (rule == merge_rule::index) return std::make_unique<index_merger>(task, outputs[0], stage);
  return (rule == merge_rule::tree ? make_tree_merger : make_exact_merger)(task, outputs[0], stage);
}

}  // namespace warpfold::cli
