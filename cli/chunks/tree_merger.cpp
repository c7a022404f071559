// Sums and products of floats, chunk by chunk. An aligned block of 2^k positions is a subtree, so the library
// reduces such blocks. The top of the tree is built here like a binary counter: level k holds the latest
// subtree of 2^k values until its right sibling arrives.
#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <stdexcept>
#include <utility>

#include "arrays/copy.hpp"
#include "chunks/merger.hpp"

namespace warpfold::cli {
namespace {

// Merges the axes after the first `kept` into one.
input_view flatten(const input_view& values, int kept) {
  extents shape;
  extents strides;
  std::int64_t length = 1;
  std::int64_t step = 1;
  for (int axis = 0; axis < values.rank(); ++axis) {
    if (axis < kept) {
      shape.push_back(values.shape()[axis]);
      strides.push_back(values.strides()[axis]);
    } else if (values.shape()[axis] > 1) {
      length *= values.shape()[axis];
      step = values.strides()[axis];
    }
  }
  shape.push_back(length);
  strides.push_back(step);
  return {values.data(), values.dtype(), shape, strides, values.device()};
}

// `A` is the accumulator's type.
template <class A>
class tree_merger final : public merger {
 public:
  tree_merger(reduction op, output_view output, const staging& stage)
      : op_(op), output_(std::move(output)), stage_(stage) {}

  void add(const merge_input& input) override {
    const int kept = input.outputs.shape.size();
    const operands rows = input.values.map([&](const input_view& array) { return flatten(array, kept); });
    const std::int64_t end = input.first + rows.inputs[0].shape().back();
    for (std::int64_t at = input.first; at < end;) {
      const int level = std::min<int>(std::countr_zero<std::uint64_t>(at),
                                      static_cast<int>(std::bit_width<std::uint64_t>(end - at)) - 1);
      const std::int64_t begin = at - input.first;
      const std::int64_t length = std::int64_t{1} << level;
      add_block(rows.map([&](const input_view& array) { return array.slice(-1, begin, begin + length); }),
                input.outputs, at, level);
      at += length;
    }
    length_ = std::max(length_, end);
  }

  void finish() override {
    // One subtree remains for each set bit of the length. They combine from the right.
    const int lowest = std::countr_zero<std::uint64_t>(length_);
    const output_view total = subtrees(lowest);
    for (int level = lowest + 1; (length_ >> level) != 0; ++level) {
      if (((length_ >> level) & 1) != 0) combine(combining_op(op_), subtrees(level), total, total);
    }
    visit_dtype(output_.dtype(), [&]<class T>(std::type_identity<T>) {
      if constexpr (is_float(dtype_of<T>)) {
        for (std::int64_t i = 0, count = output_.size(); i < count; ++i) {
          const double value = last_step(static_cast<const A*>(total.data())[i], count_of(i));
          static_cast<T*>(output_.data())[i] = static_cast<T>(value);
        }
      }
    });
  }

 private:
  void add_block(const operands& block, const region& outputs, std::int64_t position, int level) {
    const writable_array subtree(dtype_of<A>, outputs.shape);
    const reduction op = op_ == reduction::mean ? reduction::sum : op_;
    copy_values(compute(stage_, op, dtype_of<A>, block, {.axes = {-1}}).values, subtree.values);
    if (block.where && op != reduction::prod)
      count_kept(*block.where, outputs, static_cast<A*>(subtree.values.data()));
    for (; ((position >> level) & 1) != 0; ++level)
      combine(combining_op(op), slice(subtrees(level), outputs), subtree.values, subtree.values);
    copy_values(subtree.values, slice(subtrees(level), outputs));
  }

  // Counts the values that the mask keeps. A block with none sums to +0, which is changed to -0, the only
  // value whose addition changes nothing.
  void count_kept(const input_view& where, const region& outputs, A* sums) {
    const host_array kept =
        compute(stage_, reduction::count_nonzero, dtype::int64, {{where}, std::nullopt}, {.axes = {-1}});
    for (std::int64_t i = 0, count = kept.values.size(); i < count; ++i) {
      if (static_cast<const std::int64_t*>(kept.values.data())[i] == 0) sums[i] = -A{0};
    }
    counts_.resize(output_.size());
    const output_view counts = slice(output_view(counts_.data(), dtype::int64, output_.shape()), outputs);
    combine(reduction::sum, counts, kept.values, counts);
  }

  [[nodiscard]] std::int64_t count_of(std::int64_t output) const {
    return counts_.empty() ? length_ : counts_[output];
  }

  [[nodiscard]] double last_step(double total, std::int64_t count) const {
    if (op_ != reduction::mean) return count == 0 ? 0 : total;
    return count == 0 ? std::numeric_limits<double>::quiet_NaN() : total / static_cast<double>(count);
  }

  const output_view& subtrees(int level) {
    if (!levels_[level]) levels_[level].emplace(dtype_of<A>, output_.shape());
    return levels_[level]->values;
  }

  reduction op_;
  output_view output_;
  const staging& stage_;
  std::array<std::optional<writable_array>, 63> levels_;
  std::vector<std::int64_t> counts_;  // Of the values kept, where a sum has a mask.
  std::int64_t length_ = 0;
};

}  // namespace

std::unique_ptr<merger> make_tree_merger(const reduce_task& task, const output_view& output,
                                         const staging& stage) {
  switch (task.result) {
    case dtype::float16:
    case dtype::bfloat16:
    case dtype::float32: return std::make_unique<tree_merger<float>>(task.op, output, stage);
    case dtype::float64: return std::make_unique<tree_merger<double>>(task.op, output, stage);
    case dtype::boolean:
    case dtype::int8:
    case dtype::int16:
    case dtype::int32:
    case dtype::int64:
    case dtype::uint8:
    case dtype::uint16:
    case dtype::uint32:
    case dtype::uint64:
    case dtype::complex64:
    case dtype::complex128: break;
  }
  throw std::logic_error("only floats are merged by the tree");
}

}  // namespace warpfold::cli
