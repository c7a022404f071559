// What the CPU's two kinds of Row share. warpfold/ops/rows/row.hpp says what a Row does.
//
// The operations belong to no instruction set, so what they call of a Row must not be forced inline.
#pragma once

#include <algorithm>
#include <cstdint>

#include "cpu/simd/masks.hpp"
#include "cpu/simd/rows/formulas.hpp"
#include "cpu/simd/rows/loops.hpp"

WARPFOLD_TARGET_BEGIN
namespace warpfold::detail::cpu::WARPFOLD_TARGET {

// `to` may be `from`.
template <class A>
[[gnu::noinline]] void fill_where_left_out(const A* from, const std::uint8_t* mask, std::int64_t count,
                                           A fill, A* to) {
  const std::int64_t last = last_vector<A>(count);
  for (std::int64_t next = 0; next < count; next += lanes_of<A>) {
    const std::int64_t i = lesser(next, last);
    write_vector(to + i, read_mask<A>(mask + i) != 0 ? read_vector<A>(from + i) : repeat(fill));
  }
}

template <class A>
class row_base {
 public:
  using real = A;

  explicit row_base(row_task& task)
      : task_(task), length_(task.tiling.length), has_mask_(task[row_operand::mask].exists()) {}

  [[nodiscard]] const row_settings& settings() const { return task_.call->settings; }
  [[nodiscard]] A length() const { return static_cast<A>(length_); }

  [[nodiscard]] std::int64_t target() const { return scalar<std::int64_t>(row_operand::target, 0); }
  [[nodiscard]] bool has(std::int64_t position) const { return position >= 0 && position < length_; }
  [[nodiscard]] A element(row_operand operand, std::int64_t position) const {
    return scalar<A>(operand, position);
  }

  [[nodiscard]] static bool stores_one() { return true; }

  // A loss has the type of the arithmetic.
  void store_one(A value) const {
    *reinterpret_cast<A*>(task_[row_operand::output].element(row_, 0)) = canonical(value);
  }

 protected:
  // Each of these works on the chunk that starts at `column`.
  [[nodiscard]] formulas::stored<A> read(row_operand operand, std::int64_t column) const {
    return {static_cast<const A*>(task_[operand].read(row_, column))};
  }

  [[nodiscard]] formulas::stored<A> read_masked(row_operand operand, std::int64_t column, A fill) const {
    if (!has_mask_) return read(operand, column);
    A* const buffer = reinterpret_cast<A*>(task_.masked[operand == row_operand::input ? 0 : 1]);
    apply_mask(read(operand, column).values, column, fill, buffer);
    return {buffer};
  }

  // `absent` is a vector of the value that stands in for the parameter.
  [[nodiscard]] formulas::stored_or_repeated<A> read_parameter(row_operand operand, std::int64_t column,
                                                               const A* absent) const {
    if (!task_[operand].exists()) return {absent, 0};
    return {read(operand, column).values, -1};
  }

  static formulas::one_hot<A> one_hot_at(std::int64_t position, std::int64_t column) {
    return {position < column ? -1 : static_cast<A>(position - column)};
  }

  template <class Formula>
  void write(const Formula& formula, std::int64_t column, A fill, bool wanted, std::uintptr_t ahead) const {
    tiled_array& output = task_[row_operand::output];
    const std::int64_t count = task_.tiling.chunk_at(column);
    A* const results = static_cast<A*>(output.place(row_, column));
    if (wanted) {
      evaluate(formulas::map(formulas::with_canonical_nan{}, formula), count, results, ahead);
    } else {
      std::fill_n(results, count, fill);
    }
    if (has_mask_) apply_mask(results, column, fill, results);
    output.finish(row_);
  }

  // The first or the second of two sums.
  template <class Formula>
  [[nodiscard]] summand<A, Formula> terms(const Formula& formula, int which, std::uintptr_t ahead) const {
    return {formula, reinterpret_cast<A*>(task_.partials[which]), ahead};
  }

  // A vector of `value`, in the place of this parameter.
  const A* repeated(row_operand parameter, A value) {
    A* const values = repeated_[parameter == row_operand::weight ? 0 : 1];
    if (!task_[parameter].exists()) write_vector(values, repeat(value));
    return values;
  }

  row_task& task_;
  std::int64_t length_;
  std::int64_t row_ = 0;

 private:
  void apply_mask(const A* from, std::int64_t column, A fill, A* to) const {
    const auto* const mask = static_cast<const std::uint8_t*>(task_[row_operand::mask].read(row_, column));
    fill_where_left_out(from, mask, task_.tiling.chunk_at(column), fill, to);
  }

  template <class To>
  [[nodiscard]] To scalar(row_operand operand, std::int64_t position) const {
    return read_element<To>(task_[operand].element(row_, position), task_.call->arrays[operand].type);
  }

  bool has_mask_;
  alignas(vector_bytes) A repeated_[2][lanes_of<A>] = {};
};

}  // namespace warpfold::detail::cpu::WARPFOLD_TARGET
WARPFOLD_TARGET_END
