// What the operations on rows ask of a back end.
//
// An operation is a struct whose `run(row)` computes one row. It is written once, in terms of whole rows, and
// a back end supplies the Row. `values` below stands for one number at each position. The back end chooses
// whether to hold those or to compute them again, so the functions given to `map` must be pure.
//
//   real                              The type of all arithmetic: float or double.
//   settings()                        The call's row_settings.
//   length()                          As a real.
//
//   values load(operand)              The input or the gradient.
//   values load(operand, fill)        The same, with `fill` wherever the mask leaves a value out.
//   values parameter(operand, absent) The weight or the bias, or `absent` everywhere if the call has none.
//   values one_hot(position)          1 there and 0 elsewhere. The position may be out of range.
//   values map(function, values...)
//   values keep(values)               The same values, which are worth computing only once.
//
//   real max(values)                  It may leave NaN out, and is -inf for no values.
//   real sum(values)                  By the tree. The sum of no values is a zero of either sign.
//   value_pair sums(values, values)   Two of those at once.
//
//   void store(values)                To the output, each rounded once and with the canonical NaN.
//   void store(values, fill, wanted)  The same, with `fill` wherever the mask leaves a value out, and
//                                     everywhere unless the row is wanted.
//
// For a cross-entropy:
//   int64 target()                    A uint64 above the range of int64 gives the highest int64.
//   bool has(position)
//   real element(operand, position)   One value. An operand with one value a row has it at position 0.
//   void store_one(real)              The row's one result.
//   bool stores_one()                 Where threads share a row, only some need to compute that.
//
// For the gradients of a norm's weight and bias:
//   void sum_columns(standardiser, input, gradient)
//                                     Gives this row's terms, which the standardiser says how to make, to the
//                                     trees over the rows. It comes before `store`.
//
// The output may lie on the input or the gradient, so `store` is an operation's last step.
#pragma once

#include <cstdint>

#include "warpfold/core/per_axis.hpp"
#include "warpfold/ops/operator.hpp"

namespace warpfold::detail {

enum class row_operand : std::uint8_t { input, gradient, weight, bias, mask, target, output };
inline constexpr int row_operands = static_cast<int>(row_operand::output) + 1;

// An offset or a stride in each of those. It counts elements, and is 0 for an absent array.
struct row_offsets {
  static constexpr bool is_operand_list = true;

  std::int64_t input = 0;
  std::int64_t gradient = 0;
  std::int64_t weight = 0;
  std::int64_t bias = 0;
  std::int64_t mask = 0;
  std::int64_t target = 0;
  std::int64_t output = 0;
};

struct row_settings {
  bool centres = false;  // Whether a norm is layer_norm, and so subtracts the mean.
  double eps = 0;
  std::int64_t ignore_index = 0;
};

}  // namespace warpfold::detail
