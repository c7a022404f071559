// Folding narrow elements in their own type. Widening each one to 64 bits would take longer than it takes to
// arrive.
#pragma once

#include <cstdint>
#include <type_traits>

#include "warpfold/device/load/source.cuh"

namespace warpfold::detail {

template <class Source, class Op>
concept folds_unwidened = order_free<Op> && Source::elements_type::cheaper_types != 0;

template <class Source>
WARPFOLD_DEVICE bool can_fold_unwidened(const Source& from) {
  return contains(Source::elements_type::cheaper_types, from.elements.type()) && !from.leaves_values_out();
}

// Adds the whole batches between `first` and `end` to the totals of some outputs, and returns where they end.
// `run_at(operand, position)` gives the outputs' runs, and position 0 has the logical index `origin`.
template <class T, int Batch, int Outputs, class Source, class Op, class RunAt>
WARPFOLD_DEVICE int fold_batches_as(const Source& from, const Op& op, int first, int end, std::int64_t origin,
                                    const RunAt& run_at, state_of<Op>* totals) {
  WARPFOLD_ROLLED
  for (; first + Batch <= end; first += Batch) {
    items<std::conditional_t<Source::is_paired, value_pair<T>, T>, Outputs * Batch> values;
    const auto read = [&](operand which, const auto& use) {
      read_runs<T, Batch, Outputs, false>(run_at(which, first), use);
    };
    const auto fold = [&] {
      WARPFOLD_UNROLL
      for (int k = 0; k < Outputs; ++k)
        totals[k] = op.combine(totals[k], fold_values<Batch>(op, values.item + k * Batch, origin + first));
    };
    if constexpr (Source::is_paired) {
      read(operand::input, [&](int j, T x) { values.item[j] = {x, x}; });
      // Each branch has its own arithmetic, or narrow values would be repacked on their way out of it.
      if (!from.arrays[operand::partner].exists()) {
        fold();
        continue;
      }
      read(operand::partner, [&](int j, T y) { values.item[j].second = y; });
    } else {
      read(operand::input, [&](int j, T x) { values.item[j] = x; });
    }
    fold();
  }
  return first;
}

// Adds to the totals as many of `count` positions as Large batches and then Small ones cover, and returns how
// many that is.
template <int Large, int Small, int Outputs, class Source, class Op, class RunAt>
WARPFOLD_DEVICE int fold_unwidened(const Source& from, const Op& op, int count, std::int64_t origin,
                                   const RunAt& run_at, state_of<Op>* totals) {
  int done = 0;
  from.elements.template visit<Source::elements_type::cheaper_types>([&]<class T>(std::type_identity<T>) {
    done = fold_batches_as<T, Large, Outputs>(from, op, 0, count, origin, run_at, totals);
    if constexpr (Small < Large)
      done = fold_batches_as<T, Small, Outputs>(from, op, done, count, origin, run_at, totals);
  });
  return done;
}

}  // namespace warpfold::detail
