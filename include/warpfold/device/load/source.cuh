// How kernels turn the bytes of a call's arrays into the values that an operator lifts.
#pragma once

#include <cstdint>
#include <type_traits>

#include "warpfold/device/load/runs.cuh"
#include "warpfold/device/plan/operands.hpp"
#include "warpfold/ops/masked.hpp"
#include "warpfold/ops/tree.hpp"
#include "warpfold/warp/shuffle.cuh"

namespace warpfold::detail {

// Elements of one type, each passed through a function. See any_elements.cuh for the other kind of Elements.
template <class T, class Transform = unchanged>
struct typed_elements {
  using stored = T;
  using value = std::remove_cvref_t<std::invoke_result_t<const Transform&, const T&>>;

  Transform transform;

  // Whether a value has the same bytes as its element.
  [[nodiscard]] static constexpr bool are_verbatim() { return std::is_same_v<Transform, unchanged>; }

  template <int N, int Runs, class Run>
  WARPFOLD_DEVICE void read(value* values, const Run& run) const {
    read_runs<T, N, Runs>(run, [&](int j, const T& element) { values[j] = transform(element); });
  }
};

// What an element of the input is paired with.
enum class pairing : std::uint8_t {
  none,
  partner,
  partner_or_itself,  // So a sum of squares can use the kernels of a dot product.
};

// What becomes of a value that a mask or `skip_nan` leaves out.
enum class masking : std::uint8_t {
  none,      // Every value counts.
  by_state,  // It lifts to the operator's neutral state. The operator is a `masked`, which counts the others.
  by_value,  // It is replaced by a value that changes no result, so the same kernel takes calls with no mask.
};

struct no_partner {
  template <class Elements>
  WARPFOLD_INLINE no_partner(const Elements& /*elements*/) {}  // NOLINT(google-explicit-constructor)
};

// A call's arrays.
template <class Elements, pairing Pairing = pairing::none, masking Masking = masking::none>
struct source {
  static constexpr bool is_paired = Pairing != pairing::none;
  static constexpr masking mask_method = Masking;
  using elements_type = Elements;
  using element = typename Elements::value;
  using value = std::conditional_t<is_paired, value_pair<element>, element>;
  static constexpr int batch = values_per_batch(sizeof(value));

  operands arrays;
  Elements elements;
  bool skip_nan = false;
  std::conditional_t<Masking == masking::by_value, element, bool> substitute = {};
  std::conditional_t<is_paired, Elements, no_partner> partner_elements = elements;

  WARPFOLD_INLINE static constexpr bool may_read(operand which) {
    switch (which) {
      case operand::input: return true;
      case operand::partner: return is_paired;
      case operand::mask: return Masking != masking::none;
    }
    return false;
  }

  [[nodiscard]] WARPFOLD_DEVICE bool leaves_values_out() const {
    return Masking != masking::none && (skip_nan || arrays[operand::mask].exists());
  }

  // Reads N values of each of Runs runs, and returns a bit for each that says whether it counts.
  // `run_in(operand)` gives the Run of each array.
  template <int N, int Runs = 1, class RunIn>
  WARPFOLD_DEVICE std::uint32_t read(value* values, const RunIn& run_in) const {
    constexpr int count = Runs * N;
    items<element, count> x;
    items<element, count> y;
    elements.template read<N, Runs>(x.item, run_in(operand::input));
    if constexpr (is_paired) {
      if (Pairing == pairing::partner || arrays[operand::partner].exists()) {
        partner_elements.template read<N, Runs>(y.item, run_in(operand::partner));
      } else {
        WARPFOLD_UNROLL
        for (int j = 0; j < count; ++j) y.item[j] = x.item[j];
      }
    }
    std::uint32_t kept = ~0U;
    if constexpr (Masking != masking::none) {
      if (arrays[operand::mask].exists()) kept = read_flags<N, Runs>(run_in(operand::mask));
      if (skip_nan) {
        WARPFOLD_UNROLL
        for (int j = 0; j < count; ++j) {
          if (is_nan(x.item[j]) || (is_paired && is_nan(y.item[j]))) kept &= ~(1U << j);
        }
      }
    }
    if constexpr (Masking == masking::by_value) {
      static_assert(!is_paired || std::is_integral_v<element>, "a substitute times an infinity would be NaN");
      if (kept != ~0U) {
        WARPFOLD_UNROLL
        for (int j = 0; j < count; ++j) x.item[j] = (kept >> j & 1) != 0 ? x.item[j] : substitute;
      }
    }
    WARPFOLD_UNROLL
    for (int j = 0; j < count; ++j) {
      if constexpr (is_paired) {
        values[j] = {x.item[j], y.item[j]};
      } else {
        values[j] = x.item[j];
      }
    }
    return kept;
  }

  // The tree over N values that have been read, of which the first has the logical index `first`.
  template <int N, class Op>
  WARPFOLD_DEVICE static state_of<Op> fold(const Op& op, const value* values, std::uint32_t kept,
                                           std::int64_t first) {
    if constexpr (Masking == masking::by_state) {
      const auto leaf = [&](int j) {
        return pick((kept >> j & 1) != 0, lift(op.op, values[j], first + j), op.op.neutral());
      };
      return {fold_states<N>(op.op, 0, leaf), __popc(kept & ((1U << N) - 1))};
    } else {
      return fold_values<N>(op, values, first);
    }
  }

  template <int N, class Op, class RunIn>
  WARPFOLD_DEVICE state_of<Op> read_and_fold(const Op& op, std::int64_t first, const RunIn& run_in) const {
    items<value, N> values;
    const std::uint32_t kept = read<N>(values.item, run_in);
    return fold<N>(op, values.item, kept, first);
  }

  // Calls `visit(operand)` for each array that is read, in a loop whose body is compiled once.
  template <class Visit>
  WARPFOLD_DEVICE void for_each_operand(const Visit& visit) const {
    if constexpr (!is_paired && Masking == masking::none) {
      visit(operand::input);
    } else {
      WARPFOLD_ROLLED
      for (int index = 0; index < read_operands; ++index) {
        if (arrays[static_cast<operand>(index)].exists()) visit(static_cast<operand>(index));
      }
    }
  }

  // A `run_in` for the runs in global memory that start at `at` and advance by `step`.
  WARPFOLD_DEVICE auto runs_from(const offset_set& at, const offset_set& step) const {
    return [&](operand which) {
      return strided_run<std::int64_t>{arrays[which].address(component(at, which)),
                                       component(step, which) * arrays[which].element_bytes, false};
    };
  }
};

// The source of a scan that makes each state from two arrays, and so fills the kernels' tiles itself. See
// scan/recurrence_source.cuh. Such a scan is never exclusive.
template <class Source>
concept reads_two_arrays = Source::inputs == 2;

template <class T, class Transform>
source<typed_elements<T, Transform>> typed_source(const T* input, const Transform& transform,
                                                  const layout& shape) {
  static_assert(std::is_trivially_copyable_v<T> && alignof(T) <= 16,
                "elements are copied as bytes, so they must be trivially copyable and aligned to at most 16");
  return {{describe_operand(input, sizeof(T), operand::input, shape)}, {transform}};
}

template <class T>
source<typed_elements<T>, pairing::partner> paired_source(const T* input, const T* partner,
                                                          const layout& shape) {
  const auto first = typed_source(input, unchanged{}, shape);
  return {{first.arrays[operand::input], describe_operand(partner, sizeof(T), operand::partner, shape)},
          first.elements};
}

}  // namespace warpfold::detail
