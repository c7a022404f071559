// Moves the panels of one operand of a matrix product from global memory, through registers, to shared
// memory. A line is a row of a or a column of b. In shared memory the lines are the contiguous axis, whatever
// the operand's layout. What lies past the end of the inner axis is 0.
#pragma once

#include <cstdint>
#include <cstdlib>

#include "warpfold/core/arithmetic.hpp"
#include "warpfold/device/load/runs.cuh"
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
        next_(static_cast<const T*>(from.data) + offset + line_ * from.line_stride + k_ * from.inner_stride) {
    const auto lines = static_cast<int>(lesser<std::int64_t>(from.lines - first_line, +Width));
    lines_left_ = lines - line_;
    passes_ = from.is_along_inner ? ceil_div(lines_left_, +lines_per_pass) : lines_left_ > 0 ? passes : 0;
    has_whole_vectors_ = from.has_vectors && (from.is_along_inner || lines % matmul_vector == 0);
  }

  // Starts loading the next panel, where `remaining` steps of the inner axis are left.
  WARPFOLD_DEVICE void fetch(int remaining) {
    const bool is_along = from_.is_along_inner;
    if (has_whole_vectors_ && remaining >= depth) {
      // Lines past the end keep what they had, since their results are discarded.
      WARPFOLD_UNROLL
      for (int i = 0; i < passes; ++i) {
        if (i < passes_) held_[i] = *reinterpret_cast<const words*>(next_ + i * pass_stride());
      }
    } else {
      const std::int64_t within = is_along ? from_.inner_stride : from_.line_stride;
      const int passes_end = is_along ? lines_left_ : remaining - k_;
      const int vector_end = is_along ? remaining - k_ : lines_left_;
      WARPFOLD_UNROLL
      for (int i = 0; i < passes; ++i) {
        const int count = i * (is_along ? lines_per_pass : steps_per_pass) < passes_end ? vector_end : 0;
        packed_values<T> own;
        WARPFOLD_UNROLL
        for (int j = 0; j < matmul_vector; ++j)
          own.value[j] = j < count ? next_[i * pass_stride() + j * within] : T{};
        held_[i] = bit_cast<words>(own);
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
      const auto own = bit_cast<raw_vector<T, matmul_vector>>(held_[i]);
      packed_values<A> widened;
      WARPFOLD_UNROLL
      for (int j = 0; j < matmul_vector; ++j) widened.value[j] = convert<A>(own[j]);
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

  // As 16-bit elements, a vector would be unpacked as soon as it is loaded, and so be waited for.
  using words = packed_values<std::uint32_t, sizeof(T) * matmul_vector / 4>;

  [[nodiscard]] WARPFOLD_DEVICE std::int64_t pass_stride() const {
    return from_.is_along_inner ? lines_per_pass * from_.line_stride : steps_per_pass * from_.inner_stride;
  }

  const panel_source& from_;
  // Where this thread's first vector lies in a panel.
  int line_;
  int k_;
  const T* next_;
  int lines_left_;  // From that line to the end of the panel or the operand.
  int passes_;      // Those in which this thread's first line exists.
  bool has_whole_vectors_;
  words held_[passes] = {};
};

}  // namespace warpfold::detail
