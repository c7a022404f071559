// Exact results, chunk by chunk, with an accumulator on the device for each output.
#include <algorithm>

#include "arrays/copy.hpp"
#include "chunks/merger.hpp"

namespace warpfold::cli {
namespace {

class exact_merger final : public merger {
 public:
  exact_merger(const reduce_task& task, const output_view& output, const staging& stage)
      : task_(task),
        output_(output),
        stage_(stage),
        words_(stage.device(), output.size() * exact_state_bytes(task)) {
    for (std::int64_t i = 0; i < output.size(); ++i) accumulator(i).reset();
  }

  void add(const merge_input& input) override {
    extents one = input.outputs.shape;
    std::ranges::fill(one, 1);
    for_each_tile(input.outputs.shape, one, storage_order(one.size()), [&](const region& at) {
      std::int64_t output = 0;
      operands values = input.values;
      for (int axis = 0; axis < one.size(); ++axis) {
        output += (input.outputs.begin[axis] + at.begin[axis]) * output_.strides()[axis];
        values = values.map([&](const input_view& array) { return row(array, at.begin[axis]); });
      }
      const add_options options = {.where = values.where, .skip_nan = task_.options.skip_nan};
      if (values.inputs.size() == 1) return accumulator(output).add(values.inputs[0], options);
      accumulator(output).add(values.inputs[0], values.inputs[1], options);
    });
  }

  void finish() override {
    const host_array results = stage_.collect(task_.result, {output_.size()}, [&](const output_view& all) {
      for (std::int64_t i = 0; i < output_.size(); ++i)
        accumulator(i).round(task_.op, row(all, i), task_.options.correction);
    });
    copy_values({results.values.data(), task_.result, output_.shape()}, output_);
  }

 private:
  [[nodiscard]] ExactSum accumulator(std::int64_t output) const {
    const exact_kind kind = exact_kind_of(task_.op);
    const std::int64_t count = ExactSum::word_count(task_.input, kind);
    return {view(words_.data<std::int64_t>() + output * count, {count}, words_.device()), task_.input, kind};
  }

  const reduce_task& task_;
  output_view output_;
  const staging& stage_;
  buffer words_;
};

}  // namespace

std::int64_t exact_state_bytes(const reduce_task& task) {
  return ExactSum::word_count(task.input, exact_kind_of(task.op)) * size_of(dtype::int64);
}

std::unique_ptr<merger> make_exact_merger(const reduce_task& task, const output_view& output,
                                          const staging& stage) {
  return std::make_unique<exact_merger>(task, output, stage);
}

}  // namespace warpfold::cli
