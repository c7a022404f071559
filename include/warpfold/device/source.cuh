// How kernels turn the bytes of their arrays, in global or shared memory, into the values that an operator
// lifts.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "warpfold/device/operands.hpp"
#include "warpfold/ops/masked.hpp"
#include "warpfold/ops/tree.hpp"

namespace warpfold::detail {

// Uninitialised elements, in registers while every index is a constant.
template <class T, int N>
union items {
  T item[N];
  WARPFOLD_DEVICE items() {}  // NOLINT(modernize-use-equals-default): that would delete it.
};

// N neighbouring elements as they were loaded. Small ones stay several to a register until they are used.
template <class T, int N>
struct raw_pack {
  static constexpr int word_count = ceil_div(N * sizeof(T), sizeof(std::uint32_t));
  std::uint32_t words[word_count];

  [[nodiscard]] WARPFOLD_DEVICE T operator[](int j) const {
    items<T, 1> element;
    if constexpr (sizeof(T) <= 2) {
      using bits = std::conditional_t<sizeof(T) == 1, std::uint8_t, std::uint16_t>;
      const auto own = static_cast<bits>(words[j * sizeof(T) / 4] >> (j * sizeof(T) % 4 * 8));
      memcpy(static_cast<void*>(element.item), &own, sizeof(T));
    } else {
      memcpy(static_cast<void*>(element.item), reinterpret_cast<const unsigned char*>(words) + j * sizeof(T),
             sizeof(T));
    }
    return element.item[0];
  }
};

// Where element j of a run lies in one array.
template <class Index>
struct strided_run {
  const unsigned char* first;
  Index step;   // In bytes.
  bool packed;  // The elements are adjacent, and `first` is aligned for a 16-byte load if they fill one.

  [[nodiscard]] WARPFOLD_DEVICE const unsigned char* at(int j) const { return first + j * step; }
};

// Calls `use(j, element)` for the first N elements of a run of T.
template <class T, int N, class Run, class Use>
WARPFOLD_DEVICE void read_run(const Run& run, const Use& use) {
  if constexpr (N * sizeof(T) % 16 == 0) {
    if (run.packed) {
      raw_pack<T, N> raw;
      WARPFOLD_UNROLL
      for (int word = 0; word < raw.word_count; word += 4) {
        const uint4 vector = reinterpret_cast<const uint4*>(run.at(0))[word / 4];
        memcpy(&raw.words[word], &vector, sizeof(vector));
      }
      WARPFOLD_UNROLL
      for (int j = 0; j < N; ++j) use(j, raw[j]);
      return;
    }
  }
  WARPFOLD_UNROLL
  for (int j = 0; j < N; ++j) use(j, *reinterpret_cast<const T*>(run.at(j)));
}

struct unchanged {
  template <class T>
  WARPFOLD_INLINE const T& operator()(const T& value) const {
    return value;
  }
};

// Elements of one type, each passed through a function.
template <class T, class Transform = unchanged>
struct typed_elements {
  using stored = T;
  using value = std::remove_cvref_t<std::invoke_result_t<const Transform&, const T&>>;

  Transform transform;

  template <int N, class Run>
  WARPFOLD_DEVICE void read(value* values, const Run& run) const {
    read_run<T, N>(run, [&](int j, const T& element) { values[j] = transform(element); });
  }
};

// A call's arrays: one input, or two if Paired, with values left out if Masked.
template <class Elements, bool Paired = false, bool Masked = false>
struct source {
  static constexpr bool is_paired = Paired;
  static constexpr bool is_masked = Masked;
  using elements_type = Elements;
  using element = typename Elements::value;
  using unmasked = std::conditional_t<Paired, value_pair<element>, element>;
  using value = std::conditional_t<Masked, maybe<unmasked>, unmasked>;

  // How many values a thread should hold at once.
  static constexpr int batch = clamp<int>(floor_power(128 / sizeof(unmasked)), 1, 16);

  operands arrays;
  Elements elements;
  bool skip_nan = false;

  // The tree over N values, the first of which has logical index `first`. `run_in(operand)` says where they
  // lie.
  template <int N, class Op, class RunIn>
  WARPFOLD_DEVICE state_of<Op> fold(const Op& op, std::int64_t first, const RunIn& run_in) const {
    items<value, N> values;
    read<N>(values.item, run_in);
    return fold_values<N>(op, values.item, first);
  }

  template <int N, class RunIn>
  WARPFOLD_DEVICE void read(value* values, const RunIn& run_in) const {
    items<element, N> x;
    items<element, N> y;
    elements.template read<N>(x.item, run_in(operand::input));
    if constexpr (Paired) elements.template read<N>(y.item, run_in(operand::partner));
    WARPFOLD_UNROLL
    for (int j = 0; j < N; ++j) {
      if constexpr (Masked) {
        values[j] = {pair_up(x.item[j], y.item[j]),
                     !skip_nan || !(is_nan(x.item[j]) || (Paired && is_nan(y.item[j])))};
      } else {
        values[j] = pair_up(x.item[j], y.item[j]);
      }
    }
    if constexpr (Masked) {
      if (arrays[operand::mask].data == nullptr) return;
      read_run<std::uint8_t, N>(run_in(operand::mask),
                                [&](int j, std::uint8_t keep) { values[j].kept &= keep != 0; });
    }
  }

  WARPFOLD_DEVICE static unmasked pair_up(const element& x, const element& y) {
    if constexpr (Paired) {
      return {x, y};
    } else {
      return x;
    }
  }

  // Calls `visit(operand)` for each array that is read, in a loop that is compiled once.
  template <class Visit>
  WARPFOLD_DEVICE void for_each_operand(const Visit& visit) const {
    if constexpr (!Paired && !Masked) {
      visit(operand::input);
    } else {
      WARPFOLD_ROLLED
      for (int index = 0; index < operand_count; ++index) {
        if (arrays[static_cast<operand>(index)].data != nullptr) visit(static_cast<operand>(index));
      }
    }
  }

  // The runs in global memory that start at `at` and advance by `step`.
  [[nodiscard]] WARPFOLD_DEVICE auto runs_from(const offset_set& at, const offset_set& step) const {
    return [&](operand which) {
      return strided_run<std::int64_t>{arrays[which].address(component(at, which)),
                                       component(step, which) * arrays[which].element_bytes, false};
    };
  }
};

}  // namespace warpfold::detail
