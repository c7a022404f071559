// Merges the partial results of chunks into the bits that one call on all the values gives.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "arrays/operands.hpp"

namespace warpfold::cli {

// One chunk's values for a region of the outputs. They are on the device, with the kept axes first.
struct merge_input {
  operands values;
  region outputs;
  std::int64_t first;  // The index of an output's first value here, among all of that output's values.

  [[nodiscard]] axis_list reduced_axes() const;
};

// What is reduced, without the arrays.
struct reduce_task {
  reduction op;
  dtype input;
  dtype result;
  reduce_options options;  // `empty` may only be NaN, with `skip_nan`, for min, max and minmax.
};

enum class merge_rule : std::uint8_t {
  running,  // The operation never rounds, so partials combine in any order.
  index,    // For argmin and argmax. Chunks come in order, so the first of equal values wins.
  tree,     // Chunks come in order, and are split into subtrees.
  exact,    // Chunks are added to exact accumulators in any order.
};

// Empty if the partial result is a state that the library does not expose, as for var.
std::optional<merge_rule> merge_rule_of(const reduce_task& task);

// Under such a rule, each input must cover consecutive indices, its reduced axes must flatten to a single
// stride, and any NaN to skip must be left out by its mask.
constexpr bool needs_order(merge_rule rule) { return rule == merge_rule::index || rule == merge_rule::tree; }

// The operation that combines partial results of `op`.
reduction combining_op(reduction op);

// `result` becomes `left` combined with `right`, and may be either. All are on the CPU.
void combine(reduction op, const input_view& left, const input_view& right, const output_view& result,
             reduce_options options = {});

class merger {
 public:
  merger() = default;
  merger(const merger&) = delete;
  merger& operator=(const merger&) = delete;
  virtual ~merger() = default;

  virtual void add(const merge_input& input) = 0;
  // Writes the outputs. Each must have received all its values, and at least one.
  virtual void finish() = 0;
};

// `outputs` are on the CPU, packed in row-major order. They, the task and the stage must outlive the merger.
std::unique_ptr<merger> make_merger(const reduce_task& task, const std::vector<output_view>& outputs,
                                    const staging& stage);
std::unique_ptr<merger> make_tree_merger(const reduce_task& task, const output_view& output,
                                         const staging& stage);
std::unique_ptr<merger> make_exact_merger(const reduce_task& task, const output_view& output,
                                          const staging& stage);

// The memory that an exact merger needs for each output.
std::int64_t exact_state_bytes(const reduce_task& task);

}  // namespace warpfold::cli
