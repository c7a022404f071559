// The Row for rows of one chunk, which stay in cache. Its `values` are formulas.
#pragma once

#include <cstdint>

#include "cpu/simd/rows/row_base.hpp"

WARPFOLD_TARGET_BEGIN
namespace warpfold::detail::cpu::WARPFOLD_TARGET {

// Adds the terms of one chunk of a row to the task's stacks.
template <class A>
void push_column_terms(const row_task& task, std::int64_t row, std::int64_t count,
                       const standardiser<A>& standardise, formulas::stored<A> x, formulas::stored<A> g) {
  const std::int64_t before = row - task.first_row;
  if (task.columns.each[0] != nullptr)
    push_row<A>(formulas::map(formulas::weight_term<A>{standardise}, x, g), count, task.columns, 0, before);
  if (task.columns.each[1] != nullptr) push_row<A>(g, count, task.columns, 1, before);
}

template <class A>
class held_row : public row_base<A> {
 public:
  using row_base<A>::row_base;
  using stored = formulas::stored<A>;

  void move_to(std::int64_t row) {
    row_ = row;
    passes_ = 0;
  }

  [[nodiscard]] stored load(row_operand operand) const { return this->read(operand, 0); }
  [[nodiscard]] stored load(row_operand operand, A fill) const { return this->read_masked(operand, 0, fill); }
  auto parameter(row_operand operand, A absent) {
    return this->read_parameter(operand, 0, this->repeated(operand, absent));
  }
  static auto one_hot(std::int64_t position) { return row_base<A>::one_hot_at(position, 0); }

  template <class Function, class... Arguments>
  static auto map(const Function& function, const Arguments&... arguments) {
    return formulas::map(function, arguments...);
  }

  // There is one buffer, so an operation keeps at most one thing.
  template <class Formula>
  stored keep(const Formula& formula) {
    A* const buffer = reinterpret_cast<A*>(task_.kept);
    evaluate(formula, length_, buffer, next_to_prefetch());
    return {buffer};
  }

  // All that a norm asks to keep is a product with its weight, which is cheaper to compute again.
  template <class Function>
  static auto keep(const formulas::mapped<Function, stored, formulas::stored_or_repeated<A>>& product) {
    return product;
  }

  A max(stored values) {
    ++passes_;
    return peak_of(values.values, length_);
  }

  template <class Formula>
  A sum(const Formula& formula) {
    return tree_sums(length_, this->terms(formula, 0, next_to_prefetch()))[0];
  }

  template <class First, class Second>
  value_pair<A> sums(const First& first, const Second& second) {
    const auto first_terms = this->terms(first, 0, next_to_prefetch());
    const auto both = tree_sums(length_, first_terms, this->terms(second, 1, next_to_prefetch()));
    return {both[0], both[1]};
  }

  template <class Formula>
  void store(const Formula& formula, A fill = 0, bool wanted = true) {
    this->write(formula, 0, fill, wanted, next_to_prefetch());
  }

  void sum_columns(const standardiser<A>& standardise, stored x, stored g) const {
    push_column_terms(task_, row_, length_, standardise, x, g);
  }

 private:
  using row_base<A>::task_, row_base<A>::length_, row_base<A>::row_;

  // The first pass over a row brings it from memory. Each later formula prefetches one array meanwhile.
  std::uintptr_t next_to_prefetch() {
    switch (passes_++) {
      case 1: return task_[row_operand::input].address_to_prefetch(row_ + 1);
      case 2: return task_[row_operand::output].address_to_prefetch(row_);
      case 3: return task_[row_operand::gradient].address_to_prefetch(row_ + 1);
      default: return no_prefetch;
    }
  }

  int passes_ = 0;
};

}  // namespace warpfold::detail::cpu::WARPFOLD_TARGET
WARPFOLD_TARGET_END
