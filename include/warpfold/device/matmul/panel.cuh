// Moves the panels of one operand of a matrix product from global memory, through registers, to shared
// memory. A line is a row of a or a column of b. In shared memory the lines are the contiguous axis, whatever
// the operand's layout, and what lies outside the operand is 0.
#pragma once

#include <cstdint>
#include <cstdlib>

#include "warpfold/core/arithmetic.hpp"
#include "warpfold/device/plan/matmul.hpp"

namespace warpfold::detail {

template <class T, int N = matmul_vector>
struct alignas(lesser<int>(N * sizeof(T), 16)) packed_values {
  T value[N];
};

struct panel_source {
  const void* data;
  std::int64_t lines;
  std::int64_t line_stride;
  std::int64_t inner_stride;
  bool is_along_inner;  // Whether a thread's vectors lie along the inner axis, or else across the lines.
  bool has_vectors;     // Whether those are contiguous and aligned.
};

// Whether `across` is contiguous, and every vector along it is aligned.
inline bool has_aligned_vectors(const matmul_call& call, const void* data,
                                std::int64_t matmul_offsets::* array, const matmul_axis& across,
                                const matmul_axis& down) {
  std::int64_t strides = down.stride.*array;
  for (const matmul_axis& each : call.batch) strides |= each.stride.*array;
  const auto vector_bytes = static_cast<std::uintptr_t>(matmul_vector) * size_of(call.type);
  return across.stride.*array == 1 && strides % matmul_vector == 0 &&
         reinterpret_cast<std::uintptr_t>(data) % vector_bytes == 0;
}

inline panel_source panel_source_of(const matmul_call& call, const void* data,
                                    std::int64_t matmul_offsets::* array, const matmul_axis& lines) {
  const std::int64_t line_stride = lines.stride.*array;
  const std::int64_t inner_stride = call.inner.stride.*array;
  const bool is_along_inner = line_stride == 0 || std::abs(inner_stride) <= std::abs(line_stride);
  return {data,
          lines.extent,
          line_stride,
          inner_stride,
          is_along_inner,
          is_along_inner ? has_aligned_vectors(call, data, array, call.inner, lines)
                         : has_aligned_vectors(call, data, array, lines, call.inner)};
}

// T is the type of the elements, and A that of the arithmetic. A panel has Width lines.
template <class T, class A, kernel_kind Kind, int Width>
class panel_loader {
 public:
  // The first panel starts at `offset`, which is in line `first_line`. `thread` counts within the team.
  WARPFOLD_DEVICE panel_loader(const panel_source& from, std::int64_t offset, std::int64_t first_line,
                               int thread)
      : from_(from),
        line_(from.is_along_inner ? thread / (depth / matmul_vector) : thread * matmul_vector % Width),
        k_(from.is_along_inner ? thread * matmul_vector % depth : thread / (Width / matmul_vector)),
        lines_(static_cast<int>(lesser<std::int64_t>(from.lines - first_line, +Width))),
        next_(static_cast<const T*>(from.data) + offset + line_ * from.line_stride + k_ * from.inner_stride) {
  }

  // Starts loading the next panel, where `remaining` steps of the inner axis are left.
  WARPFOLD_DEVICE void fetch(int remaining) {
    const bool is_along = from_.is_along_inner;
    const std::int64_t between =
        is_along ? lines_per_pass * from_.line_stride : steps_per_pass * from_.inner_stride;
    if (from_.has_vectors && lines_ == Width && remaining >= depth) {
      WARPFOLD_UNROLL
      for (int i = 0; i < passes; ++i)
        held_[i] = *reinterpret_cast<const packed_values<T>*>(next_ + i * between);
    } else {
      const std::int64_t within = is_along ? from_.inner_stride : from_.line_stride;
      const int passes_end = is_along ? lines_ - line_ : remaining - k_;
      const int vector_end = is_along ? remaining - k_ : lines_ - line_;
      WARPFOLD_UNROLL
      for (int i = 0; i < passes; ++i) {
        const int count = i * (is_along ? lines_per_pass : steps_per_pass) < passes_end ? vector_end : 0;
        WARPFOLD_UNROLL
        for (int j = 0; j < matmul_vector; ++j)
          held_[i].value[j] = j < count ? next_[i * between + j * within] : T{};
      }
    }
    next_ += depth * from_.inner_stride;
  }

  // Writes the fetched panel to shared memory.
  WARPFOLD_DEVICE void store(A* panel) const {
    constexpr matmul_tile tile = tile_of(Kind, sizeof(A));
    A* const first = panel + tile.start_of(k_, Width) + line_;
    WARPFOLD_UNROLL
    for (int i = 0; i < passes; ++i) {
      packed_values<A> widened;
      WARPFOLD_UNROLL
      for (int j = 0; j < matmul_vector; ++j) widened.value[j] = convert<A>(held_[i].value[j]);
      if (from_.is_along_inner) {
        WARPFOLD_UNROLL
        for (int j = 0; j < matmul_vector; ++j) first[j * Width + i * lines_per_pass] = widened.value[j];
      } else {
        *reinterpret_cast<packed_values<A>*>(first + tile.start_of(i * steps_per_pass, Width)) = widened;
      }
    }
  }

 private:
  static constexpr int depth = tile_of(Kind, sizeof(A)).depth;
  // In one pass, each thread of the team takes one vector.
  static constexpr int pass_values = tile_of(Kind, sizeof(A)).threads() * matmul_vector;
  static constexpr int passes = Width * depth / pass_values;
  static constexpr int lines_per_pass = pass_values / depth;
  static constexpr int steps_per_pass = pass_values / Width;
  static_assert(passes > 0 && steps_per_pass % matmul_vector == 0);

  const panel_source& from_;
  // Where this thread's first vector lies in a panel.
  int line_;
  int k_;
  int lines_;  // How many lines of the panel exist.
  const T* next_;
  packed_values<T> held_[passes];
};

}  // namespace warpfold::detail
