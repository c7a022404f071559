// How kernels turn the bytes of their arrays, in global or shared memory, into the values that an operator
// lifts.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "warpfold/device/operands.hpp"
#include "warpfold/ops/masked.hpp"
#include "warpfold/ops/tree.hpp"
#include "warpfold/warp/shuffle.cuh"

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

// Where element j of run k lies in one array.
template <class Index>
struct strided_run {
  const unsigned char* first;
  Index step;   // In bytes.
  bool packed;  // The elements are adjacent, and aligned to their size in all or to 16 bytes.
  Index gap = 0;

  [[nodiscard]] WARPFOLD_DEVICE const unsigned char* at(int j, int k = 0) const {
    return first + (j * step + k * gap);
  }
};

// Calls `use(k * N + j, element)` for the first N elements of each of Runs runs of T. Vectors allows wide
// loads.
template <class T, int N, int Runs, bool Vectors = true, class Run, class Use>
WARPFOLD_DEVICE void read_runs(const Run& run, const Use& use) {
  if constexpr (Vectors && (N * sizeof(T) == 8 || N * sizeof(T) % 16 == 0) && N > 1 && 16 % sizeof(T) == 0) {
    if (run.packed) {
      using vector = std::conditional_t<N * sizeof(T) == 8, uint2, uint4>;
      WARPFOLD_UNROLL
      for (int k = 0; k < Runs; ++k) {
        raw_pack<T, N> raw;
        WARPFOLD_UNROLL
        for (unsigned i = 0; i < sizeof(raw) / sizeof(vector); ++i) {
          const vector loaded = reinterpret_cast<const vector*>(run.at(0, k))[i];
          memcpy(&raw.words[4 * i], &loaded, sizeof(vector));
        }
        WARPFOLD_UNROLL
        for (int j = 0; j < N; ++j) use(k * N + j, raw[j]);
      }
      return;
    }
  }
  WARPFOLD_UNROLL
  for (int i = 0; i < Runs * N; ++i) use(i, *reinterpret_cast<const T*>(run.at(i % N, i / N)));
}

// Any byte but 0 becomes 1, four at a time.
WARPFOLD_DEVICE std::uint32_t bytes_as_flags(std::uint32_t bytes) {
  return ((((bytes & 0x7f7f7f7f) + 0x7f7f7f7f) | bytes) >> 7) & 0x01010101;
}

// The same runs of bools, a bit each.
template <int N, int Runs, class Run>
WARPFOLD_DEVICE std::uint32_t read_flags(const Run& run) {
  std::uint32_t flags = 0;
  if constexpr (N % 4 == 0 && Runs == 1) {
    if (run.packed) {
      // The product gathers the four bytes' low bits at its top.
      read_runs<std::uint32_t, N / 4, 1>(strided_run<int>{run.at(0, 0), 4, true},
                                         [&](int j, std::uint32_t bytes) {
                                           flags |= (bytes_as_flags(bytes) * 0x10204080) >> 28 << (4 * j);
                                         });
      return flags;
    }
  }
  read_runs<std::uint8_t, N, Runs, false>(run,
                                          [&](int j, std::uint32_t byte) { flags += lesser(byte, 1U) << j; });
  return flags;
}

struct unchanged {
  template <class T>
  WARPFOLD_INLINE T operator()(const T& value) const {
    return value;
  }
};

// Elements of one type, each passed through a function.
template <class T, class Transform = unchanged>
struct typed_elements {
  using stored = T;
  using value = std::remove_cvref_t<std::invoke_result_t<const Transform&, const T&>>;

  Transform transform;

  // Whether a value is the bytes of its element.
  [[nodiscard]] static constexpr bool are_verbatim() { return std::is_same_v<Transform, unchanged>; }

  template <int N, int Runs, class Run>
  WARPFOLD_DEVICE void read(value* values, const Run& run) const {
    read_runs<T, N, Runs>(run, [&](int j, const T& element) { values[j] = transform(element); });
  }
};

// A call's arrays: one input, or two if Paired, with values left out if Masked.
template <class Elements, bool Paired = false, bool Masked = false>
struct source {
  static constexpr bool is_paired = Paired;
  static constexpr bool is_masked = Masked;
  using elements_type = Elements;
  using element = typename Elements::value;
  using value = std::conditional_t<Paired, value_pair<element>, element>;

  // How many values a thread should hold at once.
  static constexpr int batch = clamp<int>(floor_power(64 / sizeof(value)), 1, 16);

  operands arrays;
  Elements elements;
  bool skip_nan = false;

  // The tree over N values, the first of which has logical index `first`. `run_in(operand)` says where they
  // lie.
  template <int N, class Op, class RunIn>
  WARPFOLD_DEVICE state_of<Op> fold(const Op& op, std::int64_t first, const RunIn& run_in) const {
    items<value, N> values;
    const std::uint32_t kept = read<N>(values.item, run_in);
    return fold_read<N>(op, values.item, kept, first);
  }

  // The same for values that have been read. Bit j of `kept` says whether value j counts.
  template <int N, class Op>
  WARPFOLD_DEVICE static state_of<Op> fold_read(const Op& op, const value* values, std::uint32_t kept,
                                                std::int64_t first) {
    if constexpr (Masked) {
      const auto leaf = [&](int j) {
        return pick((kept >> j & 1) != 0, lift(op.op, values[j], first + j), op.op.neutral());
      };
      return {fold_states<N>(op.op, 0, leaf), __popc(kept & ((1U << N) - 1))};
    } else {
      return fold_values<N>(op, values, first);
    }
  }

  // Reads N values of each of Runs runs, and returns a bit for each that says whether it counts.
  template <int N, int Runs = 1, class RunIn>
  WARPFOLD_DEVICE std::uint32_t read(value* values, const RunIn& run_in) const {
    constexpr int count = Runs * N;
    items<element, count> x;
    items<element, count> y;
    elements.template read<N, Runs>(x.item, run_in(operand::input));
    if constexpr (Paired) elements.template read<N, Runs>(y.item, run_in(operand::partner));
    WARPFOLD_UNROLL
    for (int j = 0; j < count; ++j) {
      if constexpr (Paired) {
        values[j] = {x.item[j], y.item[j]};
      } else {
        values[j] = x.item[j];
      }
    }
    std::uint32_t kept = ~0U;
    if constexpr (Masked) {
      if (arrays[operand::mask].data != nullptr) kept = read_flags<N, Runs>(run_in(operand::mask));
      if (skip_nan) {
        WARPFOLD_UNROLL
        for (int j = 0; j < count; ++j) {
          if (is_nan(x.item[j]) || (Paired && is_nan(y.item[j]))) kept &= ~(1U << j);
        }
      }
    }
    return kept;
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

template <class T, class Transform>
source<typed_elements<T, Transform>> typed_source(const T* input, const Transform& transform,
                                                  const layout& shape) {
  static_assert(std::is_trivially_copyable_v<T> && alignof(T) <= 16,
                "elements are copied as bytes, so they must be trivially copyable and aligned to at most 16");
  return {{describe_operand(input, sizeof(T), operand::input, shape)}, {transform}};
}

}  // namespace warpfold::detail
