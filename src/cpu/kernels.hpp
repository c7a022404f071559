// The interface between the drivers, which are compiled once and know no operator or type, and the kernels,
// which are compiled for each instruction set and know no shape. A kernel works on a tile: a small row-major
// matrix of values.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "plan/reduction_plan.hpp"
#include "warpfold/core/formula.hpp"
#include "warpfold/core/keys.hpp"

namespace warpfold::detail::cpu {

// The widest vector of any target. Unless its tile says otherwise, a kernel may read this far past the end of
// a row, and ignores what it finds.
inline constexpr std::int64_t widest_vector_bytes = 64;

inline constexpr int cache_line_bytes = 64;

// Addresses to prefetch are integers, since they may lie outside any array.
WARPFOLD_INLINE std::uintptr_t address_of(const void* pointer) {
  return reinterpret_cast<std::uintptr_t>(pointer);
}

WARPFOLD_INLINE void prefetch(std::uintptr_t base, std::int64_t bytes) {
  __builtin_prefetch(reinterpret_cast<const void*>(base + bytes));  // NOLINT(performance-no-int-to-ptr)
}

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
// plane is `values` again. A mask stays in bytes.
struct tile {
  plane values;
  plane partner;
  plane mask;
  bool stops_at_ends = false;  // Nothing past the end of a row may be read. Then rows fill the widest vector.
  bool in_streams = false;     // Whether rows are best prefetched as several streams at once.
  // If set, the offset in `values` of each row, in place of a pitch. It lists `rows_ahead` more, to prefetch.
  const std::int64_t* row_offsets = nullptr;
  std::int64_t rows_ahead = 0;

  // The part that starts at this value.
  [[nodiscard]] tile from(std::int64_t row, std::int64_t column, int value_bytes) const {
    tile part = *this;
    for (plane* each : {&part.values, &part.partner, &part.mask}) {
      const int bytes = each == &part.mask ? 1 : value_bytes;
      each->data = static_cast<const std::byte*>(each->data) + (row * each->pitch + column) * bytes;
    }
    return part;
  }
};

// Which values of a tile make each result.
struct fold_shape {
  std::int64_t outputs;      // The number of rows, or of columns.
  std::int64_t length;       // Values for each output.
  std::int64_t first_index;  // The logical index of the first of them.
  // If set, the length holds segments, each with outputs of its own. They may overlap. A tile of rows then
  // has one row, and a vector may be read at any start.
  const std::int64_t* starts = nullptr;
  const std::int64_t* lengths = nullptr;
  std::int64_t segments = 1;

  [[nodiscard]] WARPFOLD_INLINE std::int64_t start_of(std::int64_t segment) const {
    return starts != nullptr ? starts[segment] : 0;
  }
  [[nodiscard]] WARPFOLD_INLINE std::int64_t length_of(std::int64_t segment) const {
    return starts != nullptr ? lengths[segment] : length;
  }
};

// What a kernel needs to know of a call besides its values.
struct kernel_options {
  reduction op;
  dtype input_type;
  dtype result_type;
  double correction;
  bool has_mask;
  bool skip_nan;
  magnitude_kind measure;
  bool takes_greatest;
};

// Where results go, and the number of values behind each.
struct finished_results {
  void* first;
  void* second;  // Of minmax.
  std::int64_t count;
  const std::int64_t* counts;  // If set, one for each result instead.
};

inline constexpr int skewed_levels = 4;
inline constexpr int skewed_rows = 1 << skewed_levels;

// Consecutive rows whose columns are runs of one output's values.
struct skewed_group {
  const void* values[skewed_rows];
  const void* partner[skewed_rows];
  std::int64_t runs;            // At least a vector of them.
  const std::uint8_t* starts;   // The low byte of the index of each run's first value.
  std::int64_t prefetch_bytes;  // 0 for no prefetching.
  // A carry has a row of states for each level. In one more row, the kernel leaves the subtree that each run
  // completes.
  const void* carry_in;
  void* carry_out;
  std::int64_t carry_pitch;
};

// What an operator needs of the order in which its values combine.
enum class value_order : std::uint8_t {
  tree,
  sequence,  // Any grouping will do, from the first value to the last.
  any,
};

// Kernels hold states in packs of `lanes`. In a column pack each lane belongs to another output. A row pack
// belongs to one output, and stands for the tree over its lanes.
struct reduction_kernels {
  using fold_function = void(const kernel_options&, const tile&, const fold_shape&, std::byte* packs);
  using merge_function = void(std::byte* left, const std::byte* right, std::int64_t packs);
  using finish_function = void(const kernel_options&, const std::byte* columns, std::int64_t packs,
                               const finished_results&);

  dtype value_type;
  value_order order;
  int lanes;
  int pack_bytes;
  fold_function* fold_rows;     // One row pack for each output.
  fold_function* fold_columns;  // One column pack for each `lanes` outputs.
  merge_function* merge_rows;
  merge_function* merge_columns;
  void (*rows_to_columns)(std::byte* packs, std::int64_t rows);  // Null if `fold_rows` leaves column packs.
  finish_function* finish;
  // Whether the folds keep up with memory. Then `fold_columns` goes along the rows, and so gains by tall
  // tiles.
  bool keeps_up = false;
  std::optional<dtype> finished_type = std::nullopt;  // What `finish` writes, if not float64 or int64.
  // Only where the state is one float. The second is `fold_rows` for a tile of states.
  void (*fold_skewed)(const skewed_group&) = nullptr;
  fold_function* fold_subtrees = nullptr;
  // Only for sums of floats: `fold_columns` for a tile with `row_offsets`.
  fold_function* fold_listed_rows = nullptr;
  // If set, it tells whether no further value could change any of these outputs.
  bool (*are_final)(const kernel_options&, const std::byte* columns, std::int64_t outputs) = nullptr;
  // Only where values are left out: how many each lane of a column pack has kept.
  const std::int64_t* (*kept_counts)(const std::byte* pack) = nullptr;

  [[nodiscard]] fold_function* column_fold_for(const tile& input) const {
    return input.row_offsets != nullptr ? fold_listed_rows : fold_columns;
  }

  // The bytes of `packs` packs, rounded up to whole cache lines.
  [[nodiscard]] std::int64_t bytes_for(std::int64_t packs) const {
    return round_up<std::int64_t>(packs * pack_bytes, cache_line_bytes);
  }
  // The number of column packs that hold `outputs` states.
  [[nodiscard]] std::int64_t packs_for(std::int64_t outputs) const {
    return (outputs + lanes - 1) >> std::countr_zero(static_cast<unsigned>(lanes));
  }
  // The number of packs that a fold leaves.
  [[nodiscard]] std::int64_t packs_for(std::int64_t outputs, direction orientation) const {
    return orientation == direction::rows && rows_to_columns != nullptr ? outputs : packs_for(outputs);
  }
};

// One axis of a copy, with its strides in elements.
struct copy_axis {
  std::int64_t extent;
  std::int64_t from;
  std::int64_t to;
};

using copy_function = void(const void* from, void* to, const copy_axis& outer, const copy_axis& inner);

// A transposition whose rows lie anywhere. Item j of the array's row i becomes item i of the buffer's row j.
// An item is an element, or a few that are neighbours in both. Every offset is in bytes.
struct listed_block {
  const std::byte* from;
  std::byte* to;
  std::int64_t item_bytes;
  const std::int64_t* rows;  // The offset of each of the array's `height` rows.
  std::int64_t height;
  const std::int64_t* columns;  // The same for the buffer's `width` rows.
  std::int64_t width;
  copy_axis layers;           // They repeat the transposition.
  const std::int64_t* lines;  // An offset in each cache line that the block reads.
  std::int64_t line_count;
  std::uintptr_t ahead;  // Those lines are prefetched this much further on.
};
using block_function = void(const listed_block&);

inline constexpr int max_item_bytes = 32;

// The shortest side of a block that vectors can transpose, or 0 if none is long enough.
constexpr int min_transposed_side(std::int64_t item_bytes) {
  return item_bytes <= 2 ? 4 : item_bytes == 4 || item_bytes == 8 ? 2 : 0;
}

// Which side of a copy is the caller's array. The other is a buffer in cache.
enum class array_side : std::uint8_t { source, destination };

// A conversion takes this many values at a time, and its rows must be no shorter.
inline constexpr int conversion_step = 32;

// Whether a value of one type becomes the other as it is.
constexpr bool has_same_bits(dtype from, dtype to) {
  return from == to || (size_of(from) == size_of(to) && !is_float(from) && !is_float(to));
}

struct scan_tile;
using scan_function = void(const scan_tile&);

struct recurrence_tile;
using recurrence_function = void(const recurrence_tile&);

// Sets byte i of `differs` to whether key `first + i` differs from the next, for `count` keys.
using key_function = void(const key_array& keys, std::int64_t first, int count, std::uint8_t* differs);
inline constexpr int max_compared_keys = 1024;

struct exact_row;
struct exact_target;
using exact_function = void(const exact_row&, const exact_target&);

struct row_kernels;
struct matmul_kernels;

// Contiguous values in the type of the arithmetic. An array that the call lacks is null.
struct elementwise_tile {
  const void* x;
  const void* y;
  const void* scale;
  const std::uint8_t* mask;
  double constant;
  void* results;
  std::int64_t count;
};
using elementwise_function = void(const elementwise_tile&);

// What each instruction set provides.
struct target {
  const char* name;
  reduction_kernels (*kernels)(const reduction_plan& plan);
  // Those of a norm whose squares are taken to stay in range.
  reduction_kernels (*plain_norm)(const reduction_plan& plan);
  // A scan of float32 or float64.
  scan_function* (*scan)(reduction op, dtype type, direction orientation);
  recurrence_function* (*recurrence)(dtype type);
  key_function* compare_keys;
  // Copies elements as they are, with any strides.
  copy_function* (*mover)(int element_bytes, array_side array);
  // Copies blocks whose items have this size, which is at most `max_item_bytes`.
  block_function* (*block_mover)(std::int64_t item_bytes);
  // Converts contiguous rows from a stored type to a value type.
  copy_function* (*loader)(dtype from, dtype to);
  // Converts contiguous rows from a value type to a narrower result type of its kind.
  copy_function* (*storer)(dtype from, dtype to);
  exact_function* (*exact)(dtype value_type);
  // Softmax, the norms and cross-entropy, in float32 or float64.
  row_kernels (*rows)(dtype real);
  elementwise_function* (*elementwise)(formula chosen, dtype real);
  matmul_kernels (*matmul)(dtype real);
};

}  // namespace warpfold::detail::cpu
