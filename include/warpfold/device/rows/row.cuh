// The two Rows that ops/rows/row.hpp asks for: one that is held in registers, and one that is streamed.
#pragma once

#include <cstdint>
#include <type_traits>

#include "warpfold/device/rows/tile.cuh"

namespace warpfold::detail {

template <class A>
WARPFOLD_DEVICE A read_element(const team_work& work, row_operand which, const row_offsets& origin,
                               std::int64_t position) {
  A value;
  any_elements<A, row_vectors<A>::types, 0>(work.arrays[which].type)
      .template read<1, 1>(&value, strided_run<int>{address_in(work, which, origin, position,
                                                               work.plan_of(which).element_bytes),
                                                    0, false});
  return value;
}

// What does not depend on how a row is read. `Row::fold_row(op, warp_totals, values...)` folds each of
// `values` over the whole row, where `warp_totals(tile, values...)` does so over one warp of a tile.
template <class Row, class A>
class basic_row {
 public:
  using real = A;

  // NOLINTNEXTLINE(bugprone-crtp-constructor-accessibility)
  WARPFOLD_DEVICE basic_row(const team_work& work, row_team& team, std::int64_t number)
      : work_(work), team_(team), place_(work, number) {}

  [[nodiscard]] WARPFOLD_DEVICE const row_settings& settings() const { return work_.settings; }
  [[nodiscard]] WARPFOLD_DEVICE A length() const { return static_cast<A>(work_.index.length()); }
  [[nodiscard]] WARPFOLD_DEVICE bool exists() const { return place_.exists; }
  [[nodiscard]] WARPFOLD_DEVICE bool stores_one() const { return team_.warp == 0; }
  [[nodiscard]] WARPFOLD_DEVICE bool has(std::int64_t position) const {
    return static_cast<std::uint64_t>(position) < static_cast<std::uint64_t>(work_.index.length());
  }

  [[nodiscard]] WARPFOLD_DEVICE std::int64_t target() const {
    constexpr row_operand which = row_operand::target;
    const dtype type = work_.arrays[which].type;
    std::int64_t target;
    any_elements<std::int64_t, integer_types, 0>(type).template read<1, 1>(
        &target,
        strided_run<int>{address_in(work_, which, place_.origin, 0, work_.plan_of(which).element_bytes), 0,
                         false});
    return type == dtype::uint64 && target < 0 ? highest<std::int64_t> : target;
  }

  [[nodiscard]] WARPFOLD_DEVICE A element(row_operand which, std::int64_t position) const {
    return read_element<A>(work_, which, place_.origin, position);
  }

  WARPFOLD_DEVICE void store_one(A value) const {
    if (exists() && team_.is_leader())
      static_cast<A*>(work_.arrays[row_operand::output].data)[place_.origin.output] = canonical(value);
  }

  template <class Values>
  WARPFOLD_DEVICE A max(const Values& values) {
    const auto warp_max = [](const auto& tile, const auto& own) {
      return side_by_side<peak_op<A>, 1>::each([&](int /*i*/) { return tile.max(own); });
    };
    return fold(peak_op<A>{}, warp_max, values).item[0];
  }

  template <class Values>
  WARPFOLD_DEVICE A sum(const Values& values) {
    return sum_each(values).item[0];
  }

  template <class First, class Second>
  WARPFOLD_DEVICE value_pair<A> sums(const First& first, const Second& second) {
    const items<A, 2> totals = sum_each(first, second);
    return {totals.item[0], totals.item[1]};
  }

 protected:
  // The team's total of each of `values`, in one tile.
  template <class Op, class Tile, class WarpTotals, class... Values>
  WARPFOLD_DEVICE items<A, sizeof...(Values)> fold_tile(const Op& op, const Tile& tile,
                                                        const WarpTotals& warp_totals,
                                                        const Values&... values) {
    items<A, sizeof...(Values)> totals = warp_totals(tile, values...);
    team_.fold_warps(op, totals);
    return totals;
  }

  const team_work& work_;
  row_team& team_;
  row_place place_;

 private:
  template <class... Values>
  WARPFOLD_DEVICE items<A, sizeof...(Values)> sum_each(const Values&... values) {
    const auto warp_sums = [](const auto& tile, const auto&... own) { return tile.sums(own...); };
    return fold(ops::sum<A>{}, warp_sums, values...);
  }

  template <class... Arguments>
  WARPFOLD_DEVICE auto fold(const Arguments&... arguments) {
    return static_cast<Row*>(this)->fold_row(arguments...);
  }
};

// The row is one tile. `add_terms(weight_terms, bias_terms)` takes a thread's terms of the column sums.
template <class T, int Vectors, bool IsPlain, class AddTerms>
class held_row : public basic_row<held_row<T, Vectors, IsPlain, AddTerms>, typename row_vectors<T>::real> {
  using A = typename row_vectors<T>::real;
  using tile = row_tile<T, Vectors, int, IsPlain>;

 public:
  WARPFOLD_DEVICE held_row(const team_work& work, row_team& team, std::int64_t number,
                           const AddTerms& add_terms)
      : basic_row<held_row, A>(work, team, number),
        tile_(work, team, this->place_, 0),
        add_terms_(add_terms) {}

  // For a team with several rows, whose loads and arithmetic take turns.
  WARPFOLD_DEVICE void prefetch_next(std::int64_t number) const {
    if (!this->work_.prefetches || number + 1 >= this->work_.index.outputs()) return;
    tile_.prefetch_next(row_operand::input);
    tile_.prefetch_next(row_operand::gradient);
  }

  WARPFOLD_DEVICE auto load(row_operand which) const { return tile_.load(which); }
  WARPFOLD_DEVICE auto load(row_operand which, A fill) { return tile_.load(which, fill); }
  WARPFOLD_DEVICE auto parameter(row_operand which, A absent) const { return tile_.parameter(which, absent); }
  WARPFOLD_DEVICE auto one_hot(std::int64_t position) const { return tile_.one_hot(position); }

  template <class... Arguments>
  WARPFOLD_DEVICE static auto map(const Arguments&... arguments) {
    return tile::map(arguments...);
  }

  template <class Values>
  WARPFOLD_DEVICE auto keep(const Values& values) const {
    return tile_.keep(values);
  }

  template <class Values, class... Filling>
  WARPFOLD_DEVICE void store(const Values& values, Filling... filling) const {
    tile_.store(values, filling...);
  }

  template <class Values>
  WARPFOLD_DEVICE void sum_columns(const standardiser<A>& standardise, const Values& x,
                                   const Values& g) const {
    if (this->exists())
      add_terms_(map([=](A own_x, A own_g) { return standardise.weight_term(own_x, own_g); }, x, g), g);
  }

  template <class Op, class WarpTotals, class... Values>
  WARPFOLD_DEVICE auto fold_row(const Op& op, const WarpTotals& warp_totals, const Values&... values) {
    return this->fold_tile(op, tile_, warp_totals, values...);
  }

 private:
  tile tile_;
  const AddTerms& add_terms_;
};

// Values are functions from a tile to its values, so each step loads the row again. The column sums are left
// to a later kernel, which gets the row's standardiser.
template <class A, int Vectors>
class streamed_row : public basic_row<streamed_row<A, Vectors>, A> {
  using tile = row_tile<A, Vectors, std::int64_t>;

 public:
  WARPFOLD_DEVICE streamed_row(const team_work& work, row_team& team, standardiser<A>* statistics)
      : basic_row<streamed_row, A>(work, team, team.number), statistics_(statistics) {}

  WARPFOLD_DEVICE static auto load(row_operand which) {
    return [which](tile& part) { return part.load(which); };
  }
  WARPFOLD_DEVICE static auto load(row_operand which, A fill) {
    return [which, fill](tile& part) { return part.load(which, fill); };
  }
  WARPFOLD_DEVICE static auto parameter(row_operand which, A absent) {
    return [which, absent](tile& part) { return part.parameter(which, absent); };
  }
  WARPFOLD_DEVICE static auto one_hot(std::int64_t position) {
    return [position](tile& part) { return part.one_hot(position); };
  }

  template <class Function, class... Values>
  WARPFOLD_DEVICE static auto map(const Function& function, const Values&... values) {
    return [function, values...](tile& part) { return tile::map(function, values(part)...); };
  }

  template <class Values>
  WARPFOLD_DEVICE static Values keep(const Values& values) {
    return values;
  }

  // A launch for the standardisers alone has no output.
  template <class Values, class... Filling>
  WARPFOLD_DEVICE void store(const Values& values, Filling... filling) const {
    if (!this->work_.arrays[row_operand::output].exists()) return;
    for_each_tile([&](tile& part) { part.store(values(part), filling...); });
  }

  template <class Values>
  WARPFOLD_DEVICE void sum_columns(const standardiser<A>& standardise, const Values& /*x*/,
                                   const Values& /*g*/) const {
    if (statistics_ != nullptr && this->exists() && this->team_.is_leader())
      statistics_[this->team_.number] = standardise;
  }

  template <class Op, class WarpTotals, class... Values>
  WARPFOLD_DEVICE auto fold_row(const Op& op, const WarpTotals& warp_totals, const Values&... values) {
    const side_by_side<Op, sizeof...(Values)> together{op};
    tree_stack<side_by_side<Op, sizeof...(Values)>, max_tile_bits> stack;
    for_each_tile(
        [&](tile& part) { stack.push(together, this->fold_tile(op, part, warp_totals, values(part)...)); });
    return stack.total(together);
  }

 private:
  static constexpr int max_tile_bits = 40;

  template <class Visit>
  WARPFOLD_DEVICE void for_each_tile(const Visit& visit) const {
    const team_work& work = this->work_;
    const int tile_length = work.teams.warps * Vectors * tile::width << work.teams.lane_bits;
    WARPFOLD_ROLLED
    for (std::int64_t start = 0; start < work.index.length(); start += tile_length) {
      tile part(work, this->team_, this->place_, start);
      visit(part);
    }
  }

  standardiser<A>* statistics_;
};

}  // namespace warpfold::detail
