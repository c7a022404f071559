// The interface between the driver of the linear recurrence and its kernel.
#pragma once

#include <cstdint>

namespace warpfold::detail::cpu {

// A tile has one lane, or a multiple of this many. With one, it has room for a multiple of this many
// positions.
inline constexpr int recurrence_step = 16;
inline constexpr int max_recurrence_lanes = 64;

// Some positions of several sequences, with a row for each position and a lane for each sequence.
struct recurrence_tile {
  void* a;
  void* b;  // It becomes the results.
  int positions;
  int lanes;
  // Along the sequences. All the earlier tiles had the same power of two of positions.
  std::uint64_t number;
  bool is_last;
  const void* initial;  // A row, or null.
  void* subtrees;       // Kept from tile to tile: a row of a and a row of b for each bit of `number`.
};

}  // namespace warpfold::detail::cpu
