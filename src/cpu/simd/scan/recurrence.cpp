// The kernel of the linear recurrence. Several sequences fill a vector side by side, and a single one with
// its neighbouring positions.
#include "cpu/scan/recurrence.hpp"

#include <algorithm>
#include <bit>

#include "cpu/simd/target.hpp"
#include "warpfold/ops/affine.hpp"
#include "warpfold/ops/prefixes.hpp"

WARPFOLD_TARGET_BEGIN
namespace warpfold::detail::cpu::WARPFOLD_TARGET {
namespace {

template <class A>
class recurrence_kernel {
 public:
  static void run(const recurrence_tile& tile) {
    const maps own = {static_cast<A*>(tile.a), static_cast<A*>(tile.b)};
    const int lanes = tile.lanes;
    if (const auto* initial = static_cast<const A*>(tile.initial)) {
      for (int lane = 0; lane < lanes; ++lane) own.b[lane] = own.get(lane)(initial[lane]);
    }

    // Scan the tile as far as its own root.
    const int positions = lanes == 1 ? round_up(tile.positions, recurrence_step) : tile.positions;
    if (lanes == 1) scan_steps(own, positions);
    for (int span = lanes == 1 ? recurrence_step : 1; span < positions; span *= 2) {
      for (int middle = span; middle < positions; middle += 2 * span)
        take_in(own + (middle - 1) * lanes, own + middle * lanes, lesser(span, positions - middle), lanes);
    }

    // Each set bit of the number names an earlier subtree. The lowest clear one is the subtree that ends
    // here.
    const int completed = std::countr_one(tile.number);
    for (std::uint64_t bits = tile.number | (tile.number + 1); bits != 0; bits &= bits - 1) {
      const int level = std::countr_zero(bits);
      A* const row = static_cast<A*>(tile.subtrees) + 2 * level * lanes;
      if (level != completed) {
        take_in({row, row + lanes}, own, positions, lanes);
      } else if (!tile.is_last) {
        const maps total = own + (positions - 1) * lanes;
        std::copy_n(total.a, lanes, row);
        std::copy_n(total.b, lanes, row + lanes);
      }
    }
    for (int first = 0; first < positions * lanes; first += recurrence_step) {
      A* const results = own.b + first;
      WARPFOLD_LANE_LOOP
      for (int i = 0; i < recurrence_step; ++i) results[i] = canonical(results[i]);
    }
  }

 private:
  using map = affine_map<A>;
  static constexpr affine<A> op = {};

  struct maps {
    A* a;
    A* b;

    WARPFOLD_INLINE maps operator+(int count) const { return {a + count, b + count}; }
    [[nodiscard]] WARPFOLD_INLINE map get(int i) const { return {a[i], b[i]}; }
    WARPFOLD_INLINE void set(int i, const map& value) const {
      a[i] = value.a;
      b[i] = value.b;
    }
  };

  // The lowest levels of a single sequence.
  static void scan_steps(const maps own, int positions) {
    for (int first = 0; first < positions; first += recurrence_step) {
      map states[recurrence_step];
      WARPFOLD_UNROLL
      for (int i = 0; i < recurrence_step; ++i) states[i] = own.get(first + i);
      scan_block<recurrence_step>(op, states);
      WARPFOLD_UNROLL
      for (int i = 0; i < recurrence_step; ++i) own.set(first + i, states[i]);
    }
  }

  // Combines a row of carries into each of some rows.
  static void take_in(const maps carries, const maps rows, int positions, int lanes) {
    if (lanes == 1) {
      const map carry = carries.get(0);
      for (int first = 0; first < positions; first += recurrence_step) {
        const maps step = rows + first;
        WARPFOLD_LANE_LOOP
        for (int i = 0; i < recurrence_step; ++i) step.set(i, op.combine(carry, step.get(i)));
      }
      return;
    }
    for (int first = 0; first < lanes; first += recurrence_step) {
      const maps left = carries + first;
      for (int position = 0; position < positions; ++position) {
        const maps step = rows + (position * lanes + first);
        WARPFOLD_LANE_LOOP
        for (int i = 0; i < recurrence_step; ++i) step.set(i, op.combine(left.get(i), step.get(i)));
      }
    }
  }
};

}  // namespace

recurrence_function* find_recurrence(dtype type) {
  return type == dtype::float64 ? recurrence_kernel<double>::run : recurrence_kernel<float>::run;
}

}  // namespace warpfold::detail::cpu::WARPFOLD_TARGET
WARPFOLD_TARGET_END
