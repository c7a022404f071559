// The Row for rows of any length. Its `values` are functions from the first column of a chunk
// to a formula for that chunk, so each pass reads the row and computes its values again.
#pragma once

#include <cstddef>
#include <cstdint>
#include <tuple>
#include <utility>

#include "cpu/simd/rows/row_base.hpp"

WARPFOLD_TARGET_BEGIN
namespace warpfold::detail::cpu::WARPFOLD_TARGET {

// The tree over the sums of a row's chunks, each of which is a subtree.
template <class A>
class chunk_tree {
 public:
  void push(A sum) {
    for (std::uint64_t before = chunks_++; before % 2 != 0; before /= 2) sum = add(subtrees_[--depth_], sum);
    subtrees_[depth_++] = sum;
  }

  [[nodiscard]] A total() const {
    A sum = -A{0};
    for (int i = depth_ - 1; i >= 0; --i) sum = add(subtrees_[i], sum);
    return sum;
  }

 private:
  A subtrees_[64] = {};
  int depth_ = 0;
  std::uint64_t chunks_ = 0;
};

template <class A>
class streamed_row : public row_base<A> {
 public:
  using row_base<A>::row_base;

  void move_to(std::int64_t row) { row_ = row; }

  // The kinds of `values`.
  struct loaded {
    const streamed_row* row;
    row_operand operand;

    auto operator()(std::int64_t column) const { return row->read(operand, column); }
  };
  struct masked {
    const streamed_row* row;
    row_operand operand;
    A fill;

    auto operator()(std::int64_t column) const { return row->read_masked(operand, column, fill); }
  };
  struct optional_parameter {
    const streamed_row* row;
    row_operand operand;
    const A* absent;

    auto operator()(std::int64_t column) const { return row->read_parameter(operand, column, absent); }
  };
  struct one_at {
    std::int64_t position;

    auto operator()(std::int64_t column) const { return row_base<A>::one_hot_at(position, column); }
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

  [[nodiscard]] loaded load(row_operand operand) const { return {this, operand}; }
  [[nodiscard]] masked load(row_operand operand, A fill) const { return {this, operand, fill}; }
  optional_parameter parameter(row_operand operand, A absent) {
    return {this, operand, this->repeated(operand, absent)};
  }
  static one_at one_hot(std::int64_t position) { return {position}; }

  template <class Function, class... Arguments>
  static mapped<Function, Arguments...> map(const Function& function, const Arguments&... arguments) {
    return {function, {arguments...}};
  }

  template <class Values>
  static Values keep(const Values& values) {
    return values;
  }

  template <class Values>
  [[nodiscard]] A max(const Values& values) const {
    A peak = -infinity<A>;
    for (std::int64_t column = 0; column < length_; column += chunk_length)
      peak = greater(peak, peak_of(values(column).values, task_.tiling.chunk_at(column)));
    return peak;
  }

  template <class Values>
  [[nodiscard]] A sum(const Values& values) const {
    chunk_tree<A> tree;
    for (std::int64_t column = 0; column < length_; column += chunk_length)
      tree.push(chunk_sum(values, column));
    return tree.total();
  }

  template <class First, class Second>
  [[nodiscard]] value_pair<A> sums(const First& first, const Second& second) const {
    chunk_tree<A> trees[2];
    for (std::int64_t column = 0; column < length_; column += chunk_length) {
      trees[0].push(chunk_sum(first, column));
      trees[1].push(chunk_sum(second, column));
    }
    return {trees[0].total(), trees[1].total()};
  }

  template <class Values>
  void store(const Values& values, A fill = 0, bool wanted = true) const {
    for (std::int64_t column = 0; column < length_; column += chunk_length)
      this->write(values(column), column, fill, wanted, no_prefetch);
  }

  // The driver has summed them in a pass of their own.
  template <class Values>
  static void sum_columns(const standardiser<A>& /*standardise*/, const Values& /*x*/, const Values& /*g*/) {}

 private:
  using row_base<A>::task_, row_base<A>::length_, row_base<A>::row_;
  static constexpr std::int64_t chunk_length = tuning::row_chunk_length;

  template <class Values>
  [[nodiscard]] A chunk_sum(const Values& values, std::int64_t column) const {
    return tree_sums(task_.tiling.chunk_at(column), this->terms(values(column), 0, no_prefetch))[0];
  }
};

}  // namespace warpfold::detail::cpu::WARPFOLD_TARGET
WARPFOLD_TARGET_END
