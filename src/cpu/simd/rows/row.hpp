// The CPU's Row: see warpfold/ops/rows/row.hpp. Its `values` are functions from the first column of a chunk
// to a formula for that chunk, so nothing is computed until a sum or a store asks for it.
//
// The operations belong to no instruction set, so what they call here must not be forced inline.
#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstdint>
#include <tuple>
#include <utility>

#include "cpu/simd/masks.hpp"
#include "cpu/simd/rows/formulas.hpp"
#include "cpu/simd/rows/loops.hpp"

WARPFOLD_TARGET_BEGIN
namespace warpfold::detail::cpu::WARPFOLD_TARGET {

// `to` may be `from`.
template <class A>
void fill_where_left_out(const A* from, const std::uint8_t* mask, std::int64_t count, A fill, A* to) {
  const std::int64_t last = last_vector<A>(count);
  for (std::int64_t next = 0; next < count; next += lanes_of<A>) {
    const std::int64_t i = lesser(next, last);
    write_vector(to + i, read_mask<A>(mask + i) != 0 ? read_vector<A>(from + i) : repeat(fill));
  }
}

// Adds the terms of one chunk of a row to the task's stacks.
template <class A>
void push_column_terms(const row_task& task, std::int64_t row, std::int64_t count,
                       const standardiser<A>& standardise, const A* x, const A* g) {
  const std::int64_t before = row - task.first_row;
  if (task.columns.each[0] != nullptr)
    push_row<A>(formulas::weight_terms<A>{standardise, x, g}, count, task.columns, 0, before);
  if (task.columns.each[1] != nullptr) push_row<A>(formulas::stored<A>{g}, count, task.columns, 1, before);
}

// The tree over a row, which arrives as aligned blocks.
template <class A>
class block_tree {
 public:
  static constexpr std::int64_t block_length = tuning::term_block_bytes / sizeof(A);

  // A block's terms go after the first vector here, since `evaluate` may write before them.
  using buffer = std::array<A, lanes_of<A> + block_length>;

  template <class Formula>
  void add_block(const Formula& formula, std::int64_t begin, std::int64_t end, buffer& memory) {
    A* const partials = memory.data() + lanes_of<A>;
    const auto count = static_cast<int>(end - begin);
    const A* terms = partials;
    if constexpr (std::same_as<Formula, formulas::stored<A>>) {
      if (count % lanes_of<A> == 0) terms = formula.values + begin;
    }
    if (terms == partials) evaluate(formula, begin, end, partials);
    A sum = tree_sum(terms, count, partials);
    for (std::uint64_t before = blocks_++; before % 2 != 0; before /= 2) sum = add(subtrees_[--depth_], sum);
    subtrees_[depth_++] = sum;
  }

  [[nodiscard]] A total() const {
    A sum = -A{0};
    for (int i = depth_ - 1; i >= 0; --i) sum = add(subtrees_[i], sum);
    return sum;
  }

 private:
  A subtrees_[64];
  int depth_ = 0;
  std::uint64_t blocks_ = 0;
};

template <class A>
class simd_row {
 public:
  using real = A;

  explicit simd_row(row_task& task) : task_(task), tiling_(task.tiling) {}

  void move_to(std::int64_t row) {
    row_ = row;
    kept_column_ = masked_columns_[0] = masked_columns_[1] = no_column;
  }

  [[nodiscard]] const row_settings& settings() const { return task_.call->settings; }
  [[nodiscard]] A length() const { return static_cast<A>(tiling_.length); }

  // The kinds of `values`.
  struct loaded {
    simd_row* row;
    row_operand operand;

    formulas::stored<A> operator()(std::int64_t column) const { return {row->read(operand, column)}; }
  };
  struct masked {
    simd_row* row;
    row_operand operand;
    A fill;

    formulas::stored<A> operator()(std::int64_t column) const {
      return {row->read_masked(operand, column, fill)};
    }
  };
  struct optional_parameter {
    simd_row* row;
    row_operand operand;
    const A* absent;  // Null if the call has the parameter.

    formulas::stored_or_repeated<A> operator()(std::int64_t column) const {
      if (absent != nullptr) return {absent, 0};
      return {row->read(operand, column), -1};
    }
  };
  struct one_at {
    std::int64_t position;

    formulas::one_hot<A> operator()(std::int64_t column) const {
      const bool is_near = position >= column && position - column < tuning::row_chunk_length;
      return {is_near ? static_cast<int>(position - column) : -1};
    }
  };
  template <class Function, class... Arguments>
  struct mapped {
    Function function;
    std::tuple<Arguments...> arguments;

    auto operator()(std::int64_t column) const { return at(column, std::index_sequence_for<Arguments...>{}); }

    template <std::size_t... Index>
    [[nodiscard]] auto at(std::int64_t column, std::index_sequence<Index...> /*all*/) const {
      return formulas::map(function, std::get<Index>(arguments)(column)...);
    }
  };
  // There is one buffer, so an operation keeps at most one thing.
  template <class Values>
  struct kept {
    simd_row* row;
    Values values;

    formulas::stored<A> operator()(std::int64_t column) const {
      A* const buffer = reinterpret_cast<A*>(row->task_.kept);
      if (std::exchange(row->kept_column_, column) != column)
        evaluate(values(column), 0, row->tiling_.chunk_at(column), buffer);
      return {buffer};
    }
  };

  loaded load(row_operand operand) { return {this, operand}; }
  masked load(row_operand operand, A fill) { return {this, operand, fill}; }

  optional_parameter parameter(row_operand operand, A absent) {
    if (task_[operand].exists()) return {this, operand, nullptr};
    A* const repeated = absent_[operand == row_operand::weight ? 0 : 1];
    write_vector(repeated, repeat(absent));
    return {this, operand, repeated};
  }

  static one_at one_hot(std::int64_t position) { return {position}; }

  template <class Function, class... Arguments>
  static mapped<Function, Arguments...> map(const Function& function, const Arguments&... arguments) {
    return {function, {arguments...}};
  }

  template <class Values>
  kept<Values> keep(const Values& values) {
    return {this, values};
  }

  // Only of values that were loaded.
  template <class Values>
  A max(const Values& values) {
    A peak = -infinity<A>;
    for (std::int64_t column = 0; column < tiling_.length; column += tiling_.chunk_length)
      peak = greater(peak, peak_of(values(column).values, tiling_.chunk_at(column)));
    return peak;
  }

  template <class Values>
  A sum(const Values& values) {
    block_tree<A> tree;
    for (std::int64_t column = 0; column < tiling_.length; column += tiling_.chunk_length) {
      const auto formula = values(column);
      const std::int64_t count = tiling_.chunk_at(column);
      for (std::int64_t begin = 0; begin < count; begin += block_length)
        tree.add_block(formula, begin, lesser(begin + block_length, count), terms_);
    }
    return tree.total();
  }

  template <class First, class Second>
  value_pair<A> sums(const First& first, const Second& second) {
    block_tree<A> trees[2];
    for (std::int64_t column = 0; column < tiling_.length; column += tiling_.chunk_length) {
      const auto first_formula = first(column);
      const auto second_formula = second(column);
      const std::int64_t count = tiling_.chunk_at(column);
      for (std::int64_t begin = 0; begin < count; begin += block_length) {
        trees[0].add_block(first_formula, begin, lesser(begin + block_length, count), terms_);
        trees[1].add_block(second_formula, begin, lesser(begin + block_length, count), terms_);
      }
    }
    return {trees[0].total(), trees[1].total()};
  }

  template <class Values>
  void store(const Values& values, A fill = 0, bool wanted = true) {
    tiled_array& output = task_[row_operand::output];
    for (std::int64_t column = 0; column < tiling_.length; column += tiling_.chunk_length) {
      const std::int64_t count = tiling_.chunk_at(column);
      A* const results = static_cast<A*>(output.place(row_, column));
      if (wanted) {
        evaluate(formulas::with_canonical_nan<decltype(values(column))>{values(column)}, 0, count, results);
      } else {
        std::fill_n(results, count, fill);
      }
      if (has_mask()) fill_where_left_out(results, read_mask_at(column), count, fill, results);
      output.finish(row_);
    }
  }

  [[nodiscard]] std::int64_t target() const { return scalar<std::int64_t>(row_operand::target, 0); }
  [[nodiscard]] bool has(std::int64_t position) const { return position >= 0 && position < tiling_.length; }
  [[nodiscard]] A element(row_operand operand, std::int64_t position) const {
    return scalar<A>(operand, position);
  }

  // A loss has the type of the arithmetic.
  void store_one(A value) {
    *reinterpret_cast<A*>(task_[row_operand::output].element(row_, 0)) = canonical(value);
  }

  template <class Values>
  void sum_columns(const standardiser<A>& standardise, const Values& x, const Values& g) {
    if (task_.columns.level_bytes > 0)
      push_column_terms(task_, row_, tiling_.length, standardise, x(0).values, g(0).values);
  }

 private:
  static constexpr std::int64_t no_column = -1;
  static constexpr std::int64_t block_length = block_tree<A>::block_length;

  [[nodiscard]] bool has_mask() const { return task_[row_operand::mask].exists(); }

  const A* read(row_operand operand, std::int64_t column) {
    return static_cast<const A*>(task_[operand].read(row_, column));
  }
  const std::uint8_t* read_mask_at(std::int64_t column) {
    return static_cast<const std::uint8_t*>(task_[row_operand::mask].read(row_, column));
  }

  const A* read_masked(row_operand operand, std::int64_t column, A fill) {
    if (!has_mask()) return read(operand, column);
    const int which = operand == row_operand::input ? 0 : 1;
    A* const buffer = reinterpret_cast<A*>(task_.masked[which]);
    if (std::exchange(masked_columns_[which], column) != column)
      fill_where_left_out(read(operand, column), read_mask_at(column), tiling_.chunk_at(column), fill,
                          buffer);
    return buffer;
  }

  template <class To>
  [[nodiscard]] To scalar(row_operand operand, std::int64_t position) const {
    return read_element<To>(task_[operand].element(row_, position), task_.call->arrays[operand].type);
  }

  alignas(vector_bytes) typename block_tree<A>::buffer terms_ = {};
  alignas(vector_bytes) A absent_[2][lanes_of<A>] = {};
  row_task& task_;
  row_tiling tiling_;
  std::int64_t row_ = 0;
  // The chunk of this row that each of the task's buffers holds.
  std::int64_t kept_column_ = no_column;
  std::int64_t masked_columns_[2] = {no_column, no_column};
};

}  // namespace warpfold::detail::cpu::WARPFOLD_TARGET
WARPFOLD_TARGET_END
