// The matrix product. One kernel serves every shape of tile.
//
// A team walks along its part of the inner axis a panel at a time, and loads the next panel while it
// multiplies this one. Each thread holds the chains of a few outputs in registers. At the end of a run it
// adds them into the tree, whose unfinished subtrees wait in local memory. Zeros at the end change no result,
// so panels, runs and teams beyond the end of the inner axis are simply filled with them.
#pragma once

#include <cstdint>
#include <type_traits>

#include "warpfold/core/storage.hpp"
#include "warpfold/device/matmul/panel.cuh"
#include "warpfold/device/plan/indexer.hpp"
#include "warpfold/device/runtime/launch.cuh"
#include "warpfold/ops/sum.hpp"
#include "warpfold/ops/tree.hpp"

namespace warpfold::detail {

struct matmul_work {
  panel_source a;
  panel_source b;
  void* output;
  std::int64_t output_row_stride;
  std::int64_t output_column_stride;
  bool output_has_vectors;
  basic_indexer<matmul_offsets> index;  // Its outputs are the matrices of the batch.

  std::int64_t first_tile;
  divider<std::int64_t> tiles_down;
  divider<std::int64_t> tiles_across;
  int runs_per_team;
  divider<int> splits;
  void* partials;  // A small row-major matrix for each block. Null if there is one split.
  int partial_rows;
  int partial_columns;
};

// The part of a matrix that a tile's results go to.
template <class T>
struct tile_destination {
  T* data;
  std::int64_t row_stride;
  std::int64_t column_stride;
  int rows;
  int columns;
  bool has_vectors;

  // Writes N neighbouring results of a row, except those outside the matrix. Adding 0 turns -0 into +0.
  template <int N, class A>
  WARPFOLD_DEVICE void write(int row, int column, const A* sums) const {
    if (row >= rows) return;
    packed_values<T, N> results;
    WARPFOLD_UNROLL
    for (int j = 0; j < N; ++j) results.value[j] = to_element<T>(add(sums[j], A{0}));
    T* const first = data + row * row_stride + column * column_stride;
    if (has_vectors && column + N <= columns) {
      *reinterpret_cast<packed_values<T, N>*>(first) = results;
    } else {
      WARPFOLD_UNROLL
      for (int j = 0; j < N; ++j) {
        if (column + j < columns) first[j * column_stride] = results.value[j];
      }
    }
  }
};

// Where a tile lies. Neighbouring tiles share their columns of b, which is usually the larger operand.
struct tile_place {
  matmul_offsets matrix;
  std::int64_t row;
  std::int64_t column;

  WARPFOLD_DEVICE tile_place(const matmul_work& work, int tile, int tile_rows, int tile_columns) {
    const division<std::int64_t> down = work.tiles_down.divide(work.first_tile + tile);
    const division<std::int64_t> across = work.tiles_across.divide(down.quotient);
    matrix = work.index.output(across.quotient);
    row = down.remainder * tile_rows;
    column = across.remainder * tile_columns;
  }

  template <class T>
  [[nodiscard]] WARPFOLD_DEVICE tile_destination<T> in_output(const matmul_work& work) const {
    return {static_cast<T*>(work.output) + matrix.output + row * work.output_row_stride +
                column * work.output_column_stride,
            work.output_row_stride,
            work.output_column_stride,
            static_cast<int>(lesser<std::int64_t>(work.a.lines - row, work.partial_rows)),
            static_cast<int>(lesser<std::int64_t>(work.b.lines - column, work.partial_columns)),
            work.output_has_vectors};
  }
};

// The outputs of one thread. They are vectors of neighbouring rows and columns, evenly spaced over the tile,
// so that a warp reads shared memory without bank conflicts.
template <class A, kernel_kind Kind>
class thread_outputs {
  static constexpr int tile_rows = tile_of(Kind, sizeof(A)).rows;
  static constexpr int tile_columns = tile_of(Kind, sizeof(A)).columns;
  static constexpr int rows = tile_of(Kind, sizeof(A)).thread_rows;
  static constexpr int columns = tile_of(Kind, sizeof(A)).thread_columns;
  static constexpr int threads_down = tile_rows / rows;
  static constexpr int threads_across = tile_columns / columns;
  static constexpr int row_vector = lesser(rows, matmul_vector);
  static constexpr int column_vector = lesser(columns, matmul_vector);

 public:
  using values = packed_values<A, rows * columns>;
  values sums = {};

  // Four neighbouring lanes form a square. Each 16-byte load of shared memory then serves two of them.
  WARPFOLD_DEVICE explicit thread_outputs(int thread)
      : row_(threads_down == 1 ? 0 : (thread / (2 * threads_across) * 2 + thread / 2 % 2) * row_vector),
        column_((threads_down == 1 ? thread : thread % (2 * threads_across) / 4 * 2 + thread % 2) *
                column_vector) {}

  // Advances every chain through one panel of each operand.
  WARPFOLD_DEVICE void multiply(const A* a_panel, const A* b_panel) {
    constexpr matmul_tile tile = tile_of(Kind, sizeof(A));
    WARPFOLD_UNROLL
    for (int k = 0; k < tile.depth; ++k) {
      A a[rows];
      A b[columns];
      read<row_vector, threads_down>(a, a_panel + tile.start_of(k, tile_rows) + row_);
      read<column_vector, threads_across>(b, b_panel + tile.start_of(k, tile_columns) + column_);
      WARPFOLD_UNROLL
      for (int i = 0; i < rows * columns; ++i)
        sums.value[i] = multiply_add(a[i / columns], b[i % columns], sums.value[i]);
    }
  }

  // Adds a subtree that lies before this one.
  WARPFOLD_DEVICE void prepend(const values& earlier) {
    WARPFOLD_UNROLL
    for (int i = 0; i < rows * columns; ++i) sums.value[i] = add(earlier.value[i], sums.value[i]);
  }

  template <class T>
  WARPFOLD_DEVICE void write(const tile_destination<T>& to) const {
    WARPFOLD_UNROLL
    for (int i = 0; i < rows; ++i) {
      const int row = row_ + i / row_vector * threads_down * row_vector + i % row_vector;
      WARPFOLD_UNROLL
      for (int j = 0; j < columns; j += column_vector)
        to.template write<column_vector>(row, column_ + j * threads_across, &sums.value[i * columns + j]);
    }
  }

 private:
  template <int Vector, int Threads, int N>
  WARPFOLD_DEVICE static void read(A (&to)[N], const A* first) {
    WARPFOLD_UNROLL
    for (int i = 0; i < N; i += Vector) {
      const auto loaded = *reinterpret_cast<const packed_values<A, Vector>*>(first + i * Threads);
      WARPFOLD_UNROLL
      for (int j = 0; j < Vector; ++j) to[i + j] = loaded.value[j];
    }
  }

  // Of the first output, within the tile.
  int row_;
  int column_;
};

// Adds up the sums of a block's teams, which are warps, by the tree. The first team ends with the total.
template <class A, int N>
WARPFOLD_DEVICE void fold_teams(packed_values<A, N>& sums, int thread, int team, int teams) {
  WARPFOLD_ROLLED
  for (int distance = 1; distance < teams; distance *= 2) {
    const int position = team & (2 * distance - 1);
    A* const slots = dynamic_shared<A>(0) + (team >> __ffs(distance)) * N * warp_size + thread;
    __syncthreads();
    if (position == distance) {
      WARPFOLD_UNROLL
      for (int i = 0; i < N; ++i) slots[i * warp_size] = sums.value[i];
    }
    __syncthreads();
    if (position == 0 && team + distance < teams) {
      WARPFOLD_UNROLL
      for (int i = 0; i < N; ++i) sums.value[i] = add(sums.value[i], slots[i * warp_size]);
    }
  }
}

template <class T>
using matmul_real = std::conditional_t<sizeof(T) == 8, double, float>;

template <class T, kernel_kind Kind>
inline constexpr matmul_tile tile_for = tile_of(Kind, sizeof(matmul_real<T>));

template <class T, kernel_kind Kind>
__global__ void __launch_bounds__(tile_for<T, Kind>.max_threads(), tile_for<T, Kind>.blocks_per_sm)
    matmul_kernel(const __grid_constant__ matmul_work work) {
  using A = matmul_real<T>;
  constexpr matmul_tile tile = tile_of(Kind, sizeof(A));
  constexpr bool has_teams = tile.max_teams > 1;
  static_assert(matmul_run_length % tile.depth == 0 && (!has_teams || tile.threads() == warp_size));
  const int thread = static_cast<int>(threadIdx.x % tile.threads());
  const int team = has_teams ? static_cast<int>(threadIdx.x / tile.threads()) : 0;
  const int teams = has_teams ? static_cast<int>(blockDim.x / tile.threads()) : 1;
  const division<int> block = work.splits.divide(static_cast<int>(blockIdx.x));
  const tile_place place(work, block.quotient, tile.rows, tile.columns);

  // Find this team's part of the inner axis.
  const int span = work.runs_per_team * matmul_run_length;
  const std::int64_t first = (std::int64_t{block.remainder} * teams + team) * span;
  const int length = static_cast<int>(clamp<std::int64_t>(work.index.length() - first, 0, span));
  panel_loader<T, A, Kind, tile.rows> a(
      work.a, place.matrix.a + place.row * work.a.line_stride + first * work.a.inner_stride, place.row,
      thread);
  panel_loader<T, A, Kind, tile.columns> b(
      work.b, place.matrix.b + place.column * work.b.line_stride + first * work.b.inner_stride, place.column,
      thread);

  thread_outputs<A, Kind> own(thread);
  typename thread_outputs<A, Kind>::values stack[matmul_stack_levels];
  ptx::follow_previous_kernel();
  a.fetch(length);
  b.fetch(length);
  WARPFOLD_ROLLED
  for (int k = 0; k < length; k += tile.depth) {
    // Stage this panel, and start loading the next.
    const int buffer = team * tile.buffers() + k / tile.depth % tile.buffers();
    A* const a_panel = dynamic_shared<A>(0) + buffer * tile.buffer_values();
    A* const b_panel = a_panel + tile.start_of(tile.depth, tile.rows);
    a.store(a_panel);
    b.store(b_panel);
    tile.threads() == warp_size ? __syncwarp() : __syncthreads();
    const int remaining = length - k - tile.depth;
    if (remaining > 0) {
      a.fetch(remaining);
      b.fetch(remaining);
    }

    own.multiply(a_panel, b_panel);
    if (tile.buffers() == 1) __syncwarp();
    if (remaining > 0 && (k + tile.depth) % matmul_run_length != 0) continue;

    // A run has ended. Add the subtrees that it completes, and start the next one from 0.
    const int added = levels_added_to(k / matmul_run_length, remaining <= 0);
    int level = 0;
    WARPFOLD_ROLLED
    for (; added >> level != 0; ++level) {
      if ((added >> level & 1) != 0) own.prepend(stack[level]);
    }
    if (remaining > 0) {
      stack[level] = own.sums;
      own.sums = {};
    }
  }

  if constexpr (has_teams) fold_teams(own.sums, thread, team, teams);
  if (team != 0) return;
  if (work.partials == nullptr) return own.write(place.in_output<T>(work));
  const int partial_values = work.partial_rows * work.partial_columns;
  own.write(tile_destination<A>{static_cast<A*>(work.partials) + std::int64_t{blockIdx.x} * partial_values,
                                work.partial_columns, 1, work.partial_rows, work.partial_columns,
                                work.partial_columns % matmul_vector == 0});
}

// Each thread adds the partials of one output.
template <class T>
__global__ void fold_splits_kernel(const __grid_constant__ matmul_work work, int tiles, int tile_rows,
                                   int tile_columns) {
  using A = matmul_real<T>;
  const int partial_values = work.partial_rows * work.partial_columns;
  const int tile = static_cast<int>(grid_rank() / partial_values);
  const int output = static_cast<int>(grid_rank() % partial_values);
  ptx::follow_previous_kernel();
  if (tile >= tiles) return;

  const int splits = work.splits.value();
  const A* const partials =
      static_cast<const A*>(work.partials) + std::int64_t{tile} * splits * partial_values + output;
  const ops::sum<A> op;
  right_edge<ops::sum<A>> edge(op);
  prepend_blocks<8, 28>(op, edge, splits, [&](auto count, int first) {
    return fold_states<decltype(count)::value>(
        op, first, [&](int split) { return partials[std::int64_t{split} * partial_values]; });
  });
  tile_place(work, tile, tile_rows, tile_columns)
      .in_output<T>(work)
      .template write<1>(output / work.partial_columns, output % work.partial_columns, &edge.total());
}

template <class T>
void launch_matmul_of(const gpu_matmul_plan& plan, const matmul_call& call, const bound_workspace& memory) {
  struct {
    per_axis<matmul_axis> kept, reduced;
  } shape = {call.batch, {call.inner}};
  matmul_work work = {
      panel_source_of(call, call.a, &matmul_offsets::a, call.rows),
      panel_source_of(call, call.b, &matmul_offsets::b, call.columns),
      call.output,
      call.rows.stride.output,
      call.columns.stride.output,
      has_aligned_vectors(call, call.output, &matmul_offsets::output, call.columns, call.rows),
      basic_indexer<matmul_offsets>(shape),
      0,
      divider<std::int64_t>(plan.tiles_down),
      divider<std::int64_t>(plan.tiles_across),
      plan.runs_per_team,
      block_divider(plan.splits),
      memory.get<void>(plan.partials),
      plan.partial_rows,
      plan.partial_columns};
  for (; work.first_tile < plan.tiles; work.first_tile += plan.tiles_per_launch) {
    const std::int64_t tiles = lesser(plan.tiles_per_launch, plan.tiles - work.first_tile);
    grid_shape grid = plan.grid;
    grid.blocks = tiles * plan.splits;
    if (plan.kind == kernel_kind::matmul_tiny_tiles) {
      launch<matmul_kernel<T, kernel_kind::matmul_tiny_tiles>>(grid, memory.stream, work);
    } else if (plan.kind == kernel_kind::matmul_few_rows) {
      launch<matmul_kernel<T, kernel_kind::matmul_few_rows>>(grid, memory.stream, work);
    } else if (plan.kind == kernel_kind::matmul_small_tiles) {
      launch<matmul_kernel<T, kernel_kind::matmul_small_tiles>>(grid, memory.stream, work);
    } else if constexpr (sizeof(T) < 8) {
      launch<matmul_kernel<T, kernel_kind::matmul_large_tiles>>(grid, memory.stream, work);
    }
    if (plan.splits == 1) continue;
    launch<fold_splits_kernel<T>>(thread_for_each(tiles * plan.partial_rows * plan.partial_columns),
                                  memory.stream, work, static_cast<int>(tiles), plan.tile.rows,
                                  plan.tile.columns);
  }
}

}  // namespace warpfold::detail
