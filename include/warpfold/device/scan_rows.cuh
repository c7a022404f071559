// Scans of long, contiguous, aligned rows, of which a flat array is one, in one pass. A tile stays in
// registers from its load to its store.
#pragma once

#include <cstdint>

#include "warpfold/device/look_back.cuh"
#include "warpfold/device/tile_queue.cuh"

namespace warpfold::detail {

template <class In, class Out, class Op>
struct row_scan_shape {
  static constexpr int widest = greater(sizeof(In), sizeof(Out));
  static constexpr bool exists = 16 % sizeof(In) == 0 && 16 % sizeof(Out) == 0 && sizeof(state_of<Op>) <= 8;
  static constexpr int pack = greater(16 / widest, 1);  // Neighbours in one lane.
  static constexpr int values = greater(
      sizeof(state_of<Op>) <= 4 && widest <= 4 ? 32 : 16 / ceil_div(+widest, 8), +pack);  // In one lane.
  static constexpr int tile = look_back_threads * values;
};

struct row_scan_work {
  divider<int> rows;  // Tiles count rows fastest, so that with many rows a tile's siblings are long done.
  offset_set row_stride;
  std::int64_t length;
  int tiles;  // Of a row.
  bool exclusive;
  int prefetch_tiles;
};

// A warp's share is `packs` runs of a pack a lane. This makes them prefixes within the warp.
template <int Pack, int Packs, class Op>
WARPFOLD_DEVICE void scan_packs(const Op& op, state_of<Op>* states) {
  if constexpr (Packs == 1) {
    scan_block<Pack>(op, states);
    scan_lanes<warp_size, Pack>(op, states, whole_warp);
  } else {
    constexpr int half = Pack * Packs / 2;
    scan_packs<Pack, Packs / 2>(op, states);
    scan_packs<Pack, Packs / 2>(op, states + half);
    const state_of<Op> sibling = shuffle(states[half - 1], warp_size - 1);
    WARPFOLD_UNROLL
    for (int j = half; j < 2 * half; ++j) states[j] = op.combine(sibling, states[j]);
  }
}

template <class T, int N>
using pack_vector = std::conditional_t<
    N * sizeof(T) == 16, uint4,
    std::conditional_t<
        N * sizeof(T) == 8, uint2,
        std::conditional_t<N * sizeof(T) == 4, std::uint32_t,
                           std::conditional_t<N * sizeof(T) == 2, std::uint16_t, std::uint8_t>>>>;

template <class In, class Out, class Op, class Transform, class Initial>
__global__ void __launch_bounds__(look_back_threads, 4)
    scan_rows_kernel(const In* input, Out* output, const __grid_constant__ Op op,
                     const __grid_constant__ Transform transform, const Initial initial,
                     const __grid_constant__ row_scan_work work, const tile_queue queue) {
  using shape = row_scan_shape<In, Out, Op>;
  constexpr int pack = shape::pack;
  constexpr int packs = shape::values / pack;
  // Of value j of this lane, from its first.
  const auto offset_of = [](int j) { return j / pack * warp_size * pack + j % pack; };
  ptx::follow_previous_kernel();

  // Tickets go to blocks roughly in order, so while its own is on the way a block fetches for a later one.
  if (threadIdx.x == warp_size && alignof(pack_vector<In, pack>) == 16) {
    const division<int> later = work.rows.divide(static_cast<int>(blockIdx.x) + work.prefetch_tiles);
    const std::int64_t position = std::int64_t{later.quotient} * shape::tile;
    if (position + shape::tile <= work.length)
      ptx::prefetch(input + later.remainder * work.row_stride.input + position, shape::tile * sizeof(In));
  }
  const division<int> tile = work.rows.divide(queue.take());
  const std::int64_t start = std::int64_t{tile.quotient} * shape::tile;
  const std::int64_t first =
      start + (static_cast<int>(threadIdx.x / warp_size * warp_size) * shape::values + lane_index() * pack);
  const bool is_full = start + shape::tile <= work.length;
  const auto room = static_cast<int>(lesser<std::int64_t>(work.length - first, shape::tile));
  input += tile.remainder * work.row_stride.input + first;
  output += tile.remainder * work.row_stride.output + first;

  // Nothing flows leftwards, so the states past the row's end may be anything.
  items<state_of<Op>, shape::values> states;
  if (is_full) {
    raw_pack<In, pack> raw[packs];
    WARPFOLD_UNROLL
    for (int i = 0; i < packs; ++i) {
      const auto loaded = *reinterpret_cast<const pack_vector<In, pack>*>(input + offset_of(i * pack));
      memcpy(raw[i].words, &loaded, sizeof(loaded));
    }
    WARPFOLD_UNROLL
    for (int j = 0; j < shape::values; ++j)
      states.item[j] = lift(op, transform(raw[j / pack][j % pack]), first + offset_of(j));
  } else {
    WARPFOLD_UNROLL
    for (int j = 0; j < shape::values; ++j) {
      const int offset = lesser(offset_of(j), room - 1);
      states.item[j] = lift(op, transform(input[offset]), first + offset);
    }
  }

  scan_packs<pack, packs>(op, states.item);
  prefixes<Op, shape::values> own(op, states.item);
  look_back(op, queue.boxes<state_of<Op>>() + tile.remainder * look_back_boxes(work.tiles), tile.quotient,
            work.tiles, states.item[shape::values - 1],
            [&](const state_of<Op>& sibling) { own.take_in(sibling); });
  const state_of<Op> before = own.settle(initial(op));
  if (work.exclusive) {
    WARPFOLD_UNROLL
    for (int i = packs - 1; i >= 0; --i) {
      const state_of<Op> previous =
          i == 0 ? before : shuffle(states.item[greater(i * pack - 1, 0)], warp_size - 1);
      shift_lanes<warp_size, pack>(states.item + i * pack, previous, whole_warp);
    }
  }

  const auto result = [&](int j) {
    return convert<Out>(finish(op, states.item[j], first + offset_of(j) + (work.exclusive ? 0 : 1)));
  };
  if (is_full) {
    WARPFOLD_UNROLL
    for (int i = 0; i < packs; ++i) {
      items<Out, pack> results;
      WARPFOLD_UNROLL
      for (int j = 0; j < pack; ++j) results.item[j] = result(i * pack + j);
      *reinterpret_cast<pack_vector<Out, pack>*>(output + offset_of(i * pack)) =
          bit_cast<pack_vector<Out, pack>>(results);
    }
  } else {
    WARPFOLD_UNROLL
    for (int j = 0; j < shape::values; ++j) {
      if (offset_of(j) < room) output[offset_of(j)] = result(j);
    }
  }
  queue.leave();
}

// Returns false, and does nothing, unless this kernel can take the layout and is the faster one for it.
template <class In, class Out, class Op, class Transform, class Initial>
bool try_scan_rows(const In* input, Out* output, const Op& op, const Transform& transform,
                   const Initial& initial, const layout& shape, bool exclusive, cudaStream_t stream) {
  using tiling = row_scan_shape<In, Out, Op>;
  if constexpr (!tiling::exists) {
    return false;
  } else {
    const axis rows = shape.kept.empty() ? axis{1, {}} : shape.kept[0];
    const axis& row = shape.reduced[0];
    const std::int64_t tiles = ceil_div<std::int64_t>(row.extent, tiling::tile);
    const auto is_aligned = [](const auto* data, std::int64_t stride) {
      return (reinterpret_cast<std::uintptr_t>(data) | stride * sizeof(*data)) %
                 (tiling::pack * sizeof(*data)) ==
             0;
    };
    const bool fills_tiles = rows.extent == 1 || 4 * row.extent >= 3 * tiles * tiling::tile;
    if (shape.kept.size() > 1 || row.stride.input != 1 || row.stride.output != 1 || !fills_tiles ||
        !is_aligned(input, rows.stride.input) || !is_aligned(output, rows.stride.output)) {
      return false;
    }
    const queue_memory memory(
        stream, rows.extent * look_back_boxes(tiles) * std::int64_t{sizeof(mailbox<state_of<Op>>)});
    const row_scan_work work = {divider<int>(static_cast<int>(rows.extent)),
                                rows.stride,
                                row.extent,
                                static_cast<int>(tiles),
                                exclusive,
                                tuning.scan_prefetch_tiles};
    launch<scan_rows_kernel<In, Out, Op, Transform, Initial>>({rows.extent * tiles, look_back_threads},
                                                              stream, input, output, op, transform, initial,
                                                              work, memory.queue());
    return true;
  }
}

}  // namespace warpfold::detail
