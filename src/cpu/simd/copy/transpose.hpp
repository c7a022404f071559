// Transposes elements of any size, in blocks that registers hold.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <utility>

#include "cpu/simd/vectors.hpp"
#include "cpu/tuning.hpp"

WARPFOLD_TARGET_BEGIN
namespace warpfold::detail::cpu::WARPFOLD_TARGET {

// Element j of the source's row i becomes element i of the destination's row j.
template <class T>
struct transposition {
  const T* from;
  T* to;
  std::int64_t height;  // The source's rows.
  std::int64_t width;
  std::int64_t from_pitch;
  std::int64_t to_pitch;
};

// A square of `Width` elements, or two of them, one above the other.
template <class T, int Width, int Height>
class register_block {
 public:
  // `rows` gives the offset from `from` of each row of the source, and `columns` that from `to` of each row
  // of the destination. Only the first `width` of those are written.
  template <class Unit, class Offsets>
  WARPFOLD_INLINE static void transpose(const Unit* from, Offsets rows, Unit* to, Offsets columns,
                                        int width = Width) {
    row held[Width];
    WARPFOLD_UNROLL
    for (int i = 0; i < Width; ++i) {
      held[i] = read_rows(from + rows[i], from + rows[i + Height - Width],
                          std::make_integer_sequence<int, Height>{});
    }
    WARPFOLD_UNROLL
    for (int round = 0; round < rounds; ++round) {
      row zipped[Width];
      WARPFOLD_UNROLL
      for (int i = 0; i < Width / 2; ++i) {
        zipped[2 * i] = shuffle<zip<0>>(held[i], held[Width / 2 + i]);
        zipped[2 * i + 1] = shuffle<zip<1>>(held[i], held[Width / 2 + i]);
      }
      WARPFOLD_UNROLL
      for (int i = 0; i < Width; ++i) held[i] = zipped[i];
    }
    WARPFOLD_UNROLL
    for (int i = 0; i < Width; ++i) {
      if (i < width) write_vector(to + columns[i], held[i]);
    }
  }

 private:
  static constexpr int rounds = log2_of(Width);
  using row = vector<T, Height * sizeof(T)>;

  // Takes lanes in turn from two vectors, out of the first or the second half of each square's row.
  template <int Half>
  struct zip {
    static constexpr int source(int lane, int lanes) {
      return lane % 2 * lanes + lane / Width * Width + (Half * Width + lane % Width) / 2;
    }
  };

  template <int... Lane>
  WARPFOLD_INLINE static row read_rows(const void* upper, const void* lower,
                                       std::integer_sequence<int, Lane...> /*lanes*/) {
    constexpr int bytes = Width * sizeof(T);
    return __builtin_shufflevector(read_vector<T, bytes>(upper), read_vector<T, bytes>(lower), Lane...);
  }
};

template <class T>
class transposer {
 public:
  // Shuffles are cheapest within 16 bytes, so a wide vector holds two squares of that side.
  static constexpr int block_width = 16 / sizeof(T);
  static constexpr int block_height = lesser(vector_bytes, 32) / sizeof(T);

  // Transposes all that vectors can, and returns the rest. It touches no gap between rows.
  static transposition<T> run(transposition<T> work, array_side array) {
    const bool packed_source = work.from_pitch == work.width;
    const bool packed_destination = work.to_pitch == work.height;
    if (packed_source && work.width <= 4 && work.height >= line) {
      work.width == 2   ? records<2, true>(work)
      : work.width == 3 ? records<3, true>(work)
                        : records<4, true>(work);
      work.height = 0;
    } else if (packed_destination && work.height <= 4 && work.width >= line) {
      work.height == 2   ? records<2, false>(work)
      : work.height == 3 ? records<3, false>(work)
                         : records<4, false>(work);
      work.height = 0;
    } else if (work.height >= block_height && work.width >= block_width) {
      whole_blocks(work, array);
      work.height = 0;
    } else if (packed_source && work.width < block_width) {
      // A load runs on into the next rows, so the last rows are left.
      for (; work.height >= block_height + block_width; work.height -= block_height) {
        for (int i = 0; i < block_height * work.width; i += line)
          prefetch(address_of(work.from + i), tuning::prefetch_bytes);
        partial_block(work, block_height, work.width);
        work.from += block_height * work.from_pitch;
        work.to += block_height;
      }
    } else if (packed_destination && work.height < block_height) {
      // A store runs on into the next rows, which later stores put right.
      for (; work.width >= block_width + block_height; work.width -= block_width) {
        partial_block(work, work.height, block_width);
        work.from += block_width;
        work.to += block_width * work.to_pitch;
      }
    }
    return work;
  }

 private:
  static constexpr int line = cache_line_bytes / sizeof(T);

  // The offsets of rows, where the last stands in for any after it.
  struct pitched_rows {
    std::int64_t pitch;
    int count;

    WARPFOLD_INLINE std::int64_t operator[](int row) const { return lesser(row, count - 1) * pitch; }
  };

  // Reads the first `height` rows of a block, and writes the first `width`.
  WARPFOLD_INLINE static void block(const T* from, std::int64_t from_pitch, T* to, std::int64_t to_pitch,
                                    int height = block_height, int width = block_width) {
    register_block<T, block_width, block_height>::transpose(from, pitched_rows{from_pitch, height}, to,
                                                            pitched_rows{to_pitch, block_width}, width);
  }

  [[gnu::noinline]] static void partial_block(const transposition<T>& work, std::int64_t height,
                                              std::int64_t width) {
    block(work.from, work.from_pitch, work.to, work.to_pitch, static_cast<int>(height),
          static_cast<int>(width));
  }

  // The inner loop follows the rows of the array, and prefetches those of a later strip. Blocks at the edges
  // overlap their neighbours.
  static void whole_blocks(const transposition<T> work, array_side array) {
    const bool reads = array == array_side::source;
    const copy_axis down{work.height, work.from_pitch, 1};
    const copy_axis across{work.width, 1, work.to_pitch};
    const copy_axis outer = reads ? down : across;
    const copy_axis inner = reads ? across : down;
    const int strip = reads ? block_height : block_width;
    const int step = reads ? block_width : block_height;
    const std::int64_t pitch_bytes = (reads ? work.from_pitch : work.to_pitch) * std::int64_t{sizeof(T)};
    const std::int64_t ahead = outer.extent <= tuning::rows_to_prefetch
                                   ? tuning::transposed_length * std::int64_t{sizeof(T)}
                                   : tuning::rows_to_prefetch * pitch_bytes;
    for (std::int64_t first = 0; first < inner.extent; first += tuning::transposed_length) {
      const std::int64_t end = lesser(first + tuning::transposed_length, inner.extent);
      for (std::int64_t next_strip = 0; next_strip < outer.extent; next_strip += strip) {
        const std::int64_t i = lesser(next_strip, outer.extent - strip);
        for (std::int64_t next = first; next < end; next += step) {
          const std::int64_t j = lesser(next, inner.extent - step);
          const T* from = work.from + i * outer.from + j * inner.from;
          T* to = work.to + i * outer.to + j * inner.to;
          if ((next & (line - 1)) == 0) {
            for (int k = 0; k < strip; ++k) prefetch(address_of(reads ? from : to), ahead + k * pitch_bytes);
          }
          block(from, work.from_pitch, to, work.to_pitch);
        }
      }
    }
  }

  // Splits packed records of N members into N rows, or joins the rows into records.
  template <int N, bool Splits>
  static void records(const transposition<T> work) {
    const std::int64_t count = Splits ? work.height : work.width;
    for (std::int64_t next = 0; next < count; next += line) {
      const std::int64_t first = lesser(next, count - line);
      const T* from = work.from + first * (Splits ? N : 1);
      T* to = work.to + first * (Splits ? 1 : N);
      WARPFOLD_UNROLL
      for (int k = 0; k < N; ++k)
        prefetch(address_of((Splits ? from : to) + k * line), tuning::prefetch_bytes);
      WARPFOLD_LANE_LOOP
      for (int i = 0; i < line; ++i) {
        WARPFOLD_UNROLL
        for (int k = 0; k < N; ++k)
          to[Splits ? k * work.to_pitch + i : i * N + k] = from[Splits ? i * N + k : k * work.from_pitch + i];
      }
    }
  }
};

}  // namespace warpfold::detail::cpu::WARPFOLD_TARGET
WARPFOLD_TARGET_END
