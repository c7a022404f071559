// The interface between the driver of the calls on rows and their kernels.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "cpu/rows/tiles.hpp"

namespace warpfold::detail::cpu {

// A stored float as a real, or a stored integer as an int64. A uint64 above that range gives its highest.
template <class To>
To read_element(const void* address, dtype type) {
  return visit_dtype(type, [address]<class T>(std::type_identity<T>) -> To {
    if constexpr (std::integral<T> != std::integral<To>) {
      return 0;
    } else if constexpr (std::same_as<T, std::uint64_t>) {
      return static_cast<To>(lesser<T>(*static_cast<const T*>(address), highest<To>));
    } else {
      return convert<To>(*static_cast<const T*>(address));
    }
  });
}

// The trees down some columns, part way. After n rows, level k holds a subtree of 2^k rows if bit k of n is
// set. The sums of the weight's terms and of the bias's each have a stack, which is null if it is not wanted.
struct column_stacks {
  std::array<std::byte*, 2> each = {};
  std::int64_t level_bytes = 0;

  template <class A>
  [[nodiscard]] A* level(int stack, int index) const {
    return reinterpret_cast<A*>(each[stack] + index * level_bytes);
  }
};

// Consecutive rows of a call, with the memory of the thread that computes them.
struct row_task {
  const row_call* call;
  row_tiling tiling;
  std::array<tiled_array, row_operands> arrays;
  std::int64_t first_row = 0;
  std::int64_t end_row = 0;
  // Each of these holds a chunk: what an operation keeps, and the input and the gradient under a mask.
  std::byte* kept = nullptr;
  std::array<std::byte*, 2> masked = {};
  std::array<std::byte*, 2> partials = {};  // Each holds a quarter of a chunk.
  column_stacks columns = {};

  tiled_array& operator[](row_operand which) { return arrays[static_cast<int>(which)]; }
};

struct row_kernels {
  // Runs the call's operation. Only rows of one chunk may have column stacks.
  void (*run)(row_task& task);
  // The other two sum the columns of longer rows. The first writes each row's standardiser, at the row's
  // index. The second then adds the terms of one chunk of every row to the stacks.
  void (*standardise)(row_task& task, void* standardisers);
  void (*sum_columns)(row_task& task, const void* standardisers, std::int64_t column);
};

}  // namespace warpfold::detail::cpu
