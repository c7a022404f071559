// An operator's `combine`, on packs. Columns combine lane with lane. Rows combine each lane with its
// neighbour, so that the tree over the result's lanes is that over the left pack's combined with that over
// the right's.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "cpu/simd/states/lane.hpp"
#include "cpu/simd/states/pack.hpp"

WARPFOLD_TARGET_BEGIN
namespace warpfold::detail::cpu::WARPFOLD_TARGET {

// In each function `total` may be one of the operands.
template <class Op, int Lanes>
struct combiner {
  using states = pack<state_of<Op>, Lanes>;

  // The rows of an operator that allows any order need no shuffle until their last pack.
  template <direction Along>
  static constexpr bool shuffles = Along == direction::rows && !order_free<Op>;

  // For whole subtrees of one size.
  template <bool Shuffle>
  WARPFOLD_INLINE static void equal_sizes(const states& left, const states& right, states& total) {
    if constexpr (is_masked<Op>) {
      any_sizes<Shuffle>(left, right, total);
    } else {
      combine<Shuffle, true>(left, right, total);
    }
  }

  // For subtrees of any sizes. Large states are combined out of row, which costs little and compiles much
  // faster.
  template <bool Shuffle>
  WARPFOLD_INLINE static void any_sizes(const states& left, const states& right, states& total) {
    if constexpr (std::is_arithmetic_v<state_of<Op>>) {
      combine<Shuffle, false>(left, right, total);
    } else {
      by_call<Shuffle>(left, right, total);
    }
  }

  template <direction Along>
  static void merge(std::byte* left, const std::byte* right, std::int64_t count) {
    auto* totals = reinterpret_cast<states*>(left);
    for (std::int64_t i = 0; i < count; ++i)
      any_sizes<shuffles<Along>>(totals[i], reinterpret_cast<const states*>(right)[i], totals[i]);
  }

  // For a vector that was moved back by `count` lanes, so as to end with its row.
  [[gnu::noinline]] static void drop_first(states& total, std::int64_t count) {
    total.drop_first(static_cast<int>(count));
  }

  // Each round halves the lanes that a row takes up.
  static void rows_to_columns(std::byte* packs, std::int64_t count) {
    auto* rows = reinterpret_cast<states*>(packs);
    for (int width = Lanes; width > 1; width /= 2, count = (count + 1) / 2) {
      for (std::int64_t i = 0; i < count; i += 2)
        any_sizes<true>(rows[i], rows[lesser(i + 1, count - 1)], rows[i / 2]);
    }
  }

 private:
  template <bool Shuffle, bool EqualSizes>
  WARPFOLD_INLINE static void combine(const states& left, const states& right, states& total) {
    if constexpr (Shuffle) {
      states even;
      states odd;
      states::unzip(left, right, even, odd);
      combine<false, EqualSizes>(even, odd, total);
    } else {
      const Op op{};  // No built-in's `combine` depends on a setting.
      WARPFOLD_LANE_LOOP
      for (int i = 0; i < Lanes; ++i) {
        if constexpr (EqualSizes) {
          total.set(i, combine_equal_sizes(op, left.get(i), right.get(i)));
        } else {
          total.set(i, op.combine(left.get(i), right.get(i)));
        }
      }
    }
  }

  template <bool Shuffle>
  [[gnu::noinline]] static void by_call(const states& left, const states& right, states& total) {
    combine<Shuffle, false>(left, right, total);
  }
};

}  // namespace warpfold::detail::cpu::WARPFOLD_TARGET
WARPFOLD_TARGET_END
