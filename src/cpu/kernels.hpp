// The interface between the drivers, which are compiled once and know no operator or type, and the kernels,
// which are compiled for each instruction set and know no shape. A kernel works on a tile: a small row-major
// matrix of values.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include "plan/reduction_plan.hpp"

namespace warpfold::detail::cpu {

// The widest vector of any target. A kernel may read this far past the end of a row, and ignores what it
// finds.
inline constexpr std::int64_t widest_vector_bytes = 64;

inline constexpr int cache_line_bytes = 64;

// One call of a kernel reduces at most 2^max_tile_length_bits values into each output.
inline constexpr int max_tile_length_bits = 20;
// A kernel keeps its stack of partials after the packs that it returns, and needs this many more for it.
inline constexpr int spare_packs = max_tile_length_bits + 1;

// Whether each row of a tile holds the values of one output, or each column does.
enum class direction : std::uint8_t { rows, columns };

// One operand's values in a tile. Each row is contiguous, and starts `pitch` values after the one before.
struct plane {
  const void* data;
  std::int64_t pitch;
  std::int64_t prefetch_bytes;  // How far ahead of each load to prefetch.
};

// A block of the input, converted to the kernel's value type. Where the call has no partner or no mask, that
// plane is `values` again.
struct tile {
  plane values;
  plane partner;
  plane mask;
};

// Which values of a tile make each result.
struct fold_shape {
  std::int64_t outputs;      // The number of rows, or of columns.
  std::int64_t length;       // Values for each output.
  std::int64_t first_index;  // The logical index of the first of them.
  // If set, these `segments + 1` rising offsets divide the length into segments, each with outputs of its
  // own.
  const std::int64_t* bounds = nullptr;
  std::int64_t segments = 1;
};

// What a kernel needs to know of a call besides its values.
struct kernel_options {
  reduction op;
  double correction;
  bool has_mask;
  bool skip_nan;
};

// Results as float64 or int64, and the number of values behind each.
struct wide_results {
  void* first;
  void* second;  // Of minmax.
  std::int64_t count;
  const std::int64_t* counts;  // If set, one for each result instead.
};

// Kernels hold states in packs of `lanes`. In a column pack each lane belongs to another output. A row pack
// belongs to one output, and stands for the tree over its lanes.
struct reduction_kernels {
  using fold_function = void(const kernel_options&, const tile&, const fold_shape&, std::byte* packs);
  using merge_function = void(std::byte* left, const std::byte* right, std::int64_t packs);

  dtype value_type;
  int lanes;
  int pack_bytes;
  fold_function* fold_rows;     // One row pack for each output.
  fold_function* fold_columns;  // One column pack for each `lanes` outputs.
  merge_function* merge_rows;
  merge_function* merge_columns;
  void (*rows_to_columns)(std::byte* packs, std::int64_t rows);
  void (*finish)(const kernel_options&, const std::byte* columns, std::int64_t packs, const wide_results&);

  // The bytes of `packs` packs, rounded up to whole cache lines.
  [[nodiscard]] std::int64_t bytes_for(std::int64_t packs) const {
    return round_up<std::int64_t>(packs * pack_bytes, cache_line_bytes);
  }
  // The number of column packs that hold `outputs` states.
  [[nodiscard]] std::int64_t packs_for(std::int64_t outputs) const {
    return (outputs + lanes - 1) >> std::countr_zero(static_cast<unsigned>(lanes));
  }
};

// One axis of a copy, with its strides in elements.
struct copy_axis {
  std::int64_t extent;
  std::int64_t from;
  std::int64_t to;
};

using copy_function = void(const void* from, void* to, const copy_axis& outer, const copy_axis& inner);

struct scan_tile;
using scan_function = void(const scan_tile&);

struct exact_row;
struct exact_target;
using exact_function = void(const exact_row&, const exact_target&);

// What each instruction set provides.
struct target {
  const char* name;
  const reduction_kernels& (*kernels)(const reduction_plan& plan);
  // A scan of float32 or float64.
  scan_function* (*scan)(reduction op, dtype type, direction orientation);
  // From a stored type to a value type. `inner.to` is 1.
  copy_function* (*loader)(dtype from, dtype to);
  // Within a value type. `outer.from` and `inner.to` are 1.
  copy_function* (*transposer)(dtype type);
  // From a value type to a result type of its kind that is no wider. `inner.from` is 1.
  copy_function* (*storer)(dtype from, dtype to);
  exact_function* (*exact)(dtype value_type);
};

}  // namespace warpfold::detail::cpu
