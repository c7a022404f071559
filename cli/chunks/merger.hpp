// Results whose values arrive in several pieces, with the bits that one call on all of them gives.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "arrays/operands.hpp"

namespace warpfold::cli {

// Some of the values of each output in a box. They are on the device, with the kept axes first.
struct piece {
  operands values;
  box outputs;
  std::int64_t first;  // The position of the first of them among all the values of its output.

  [[nodiscard]] axis_list reduced_axes() const;
};

// What is reduced, without the arrays.
struct reduce_task {
  reduction op;
  dtype input;
  dtype result;
  reduce_options options;
};

enum class merge_rule : std::uint8_t {
  running,  // The operation never rounds, so pieces join a running result in any order.
  index,    // The same with the best value beside it. Pieces come in order, which settles ties.
  tree,     // Pieces come in order, and are cut into subtrees.
  exact,    // Pieces are added to accumulators in any order.
};

// None where the result depends on a state that the library keeps to itself.
std::optional<merge_rule> merge_rule_of(const reduce_task& task);

// Each piece must then be one run of positions, its reduced axes must flatten to a single stride, and NaN to
// skip must be in its mask.
constexpr bool needs_order(merge_rule rule) { return rule == merge_rule::index || rule == merge_rule::tree; }

// The operation that joins partial results of `op`.
reduction joining(reduction op);

// `result` becomes `left` combined with `right`, and may be either. All are on the CPU.
void join(reduction op, const input_view& left, const input_view& right, const output_view& result);

class merger {
 public:
  merger() = default;
  merger(const merger&) = delete;
  merger& operator=(const merger&) = delete;
  virtual ~merger() = default;

  virtual void add(const piece& part) = 0;
  // The outputs hold the result after this. Each must have had all its values, and at least one.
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
