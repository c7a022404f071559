// The least and the greatest value of each column, for types of one and two bytes. They also answer `all` and
// `any`. A thread of the direct kernel takes 16 bytes of each row, and compares two values with each
// instruction. The results stay packed too, and leave in one store.
#pragma once

#include <cstdint>

#include "warpfold/device/grid/partials.cuh"
#include "warpfold/device/load/packed_keys.cuh"
#include "warpfold/device/plan/reduce/column_extremes.hpp"
#include "warpfold/device/reduce/direct.cuh"

namespace warpfold::detail {

// The operator. Its state is the range of the keys in each column of a vector.
template <int Bytes>
struct packed_range {
  struct state {
    word_vector least;
    word_vector greatest;
  };
  static_assert(sizeof(state) == column_extremes_state_bytes);

  [[nodiscard]] WARPFOLD_DEVICE state identity() const { return {{~0U, ~0U, ~0U, ~0U}, {}}; }

  [[nodiscard]] WARPFOLD_DEVICE state combine(state left, const state& right) const {
    WARPFOLD_UNROLL
    for (int i = 0; i < 4; ++i) {
      left.least.words[i] = least_keys<Bytes>(left.least.words[i], right.least.words[i]);
      left.greatest.words[i] = greatest_keys<Bytes>(left.greatest.words[i], right.greatest.words[i]);
    }
    return left;
  }
};

struct column_source {
  static constexpr bool is_paired = false;
  operand_array input;
  packed_keys keys;
  column_vectors vectors;
};

// The threads of a vector take its rows in turn.
struct column_extremes_fold : vector_fold {
  template <int Bytes>
  WARPFOLD_DEVICE static state_of<packed_range<Bytes>> fold(const column_source& from,
                                                            const packed_range<Bytes>& /*op*/,
                                                            const direct_work& work,
                                                            const direct_split& split) {
    constexpr int batch = direct_vector_batch;
    const std::int64_t origin = from.vectors.first_of(split.output).input * Bytes;
    const int gap = 1 << work.thread_shift;

    // One instruction compares the two 16-bit halves of a word, but none compares four bytes. For bytes,
    // comparing the halves finds the extremes of the odd ones. The even ones get a second range, over the
    // same words shifted left by a byte.
    const packed_range<2> pairs;
    state_of<packed_range<2>> high = pairs.identity();
    state_of<packed_range<2>> low = pairs.identity();
    WARPFOLD_ROLLED
    for (int first = split.begin + split.rank; first < split.end; first += batch * gap) {
      // A short batch reads the last row several times.
      int rows[batch];
      WARPFOLD_UNROLL
      for (int j = 0; j < batch; ++j) rows[j] = lesser(first + j * gap, split.end - 1);
      std::int64_t offsets[batch];
      work.positions.locate(rows, origin, offsets);
      const unsigned char* addresses[batch];
      int skews = 0;
      WARPFOLD_UNROLL
      for (int j = 0; j < batch; ++j) {
        addresses[j] = from.input.data + offsets[j];
        skews |= misalignment(addresses[j]);
      }
      word_vector loaded[batch];
      if (__all_sync(__activemask(), skews == 0) != 0) {
        WARPFOLD_UNROLL
        for (int j = 0; j < batch; ++j) ptx::load_16_bytes(loaded[j].words, addresses[j]);
      } else {
        load_unaligned(loaded, addresses, from.input.begin, from.input.end);
      }

      WARPFOLD_UNROLL
      for (word_vector& keys : loaded) {
        word_vector shifted;
        WARPFOLD_UNROLL
        for (int i = 0; i < 4; ++i) {
          keys.words[i] = from.keys.encode<Bytes>(keys.words[i]);
          shifted.words[i] = keys.words[i] << 8;
        }
        high = pairs.combine(high, {keys, keys});
        if constexpr (Bytes == 1) low = pairs.combine(low, {shifted, shifted});
      }
    }
    if constexpr (Bytes == 1) {
      return {interleave(low.least, high.least), interleave(low.greatest, high.greatest)};
    } else {
      return high;
    }
  }

 private:
  // The high bytes of both vectors' pairs, side by side.
  WARPFOLD_DEVICE static word_vector interleave(word_vector low, const word_vector& high) {
    WARPFOLD_UNROLL
    for (int i = 0; i < 4; ++i) low.words[i] = __byte_perm(low.words[i], high.words[i], 0x7351);
    return low;
  }
};

struct column_extremes_writer {
  struct target {
    void* data;      // Null if that extreme is not wanted.
    bool is_second;  // Whether it has the second output's strides.
  };

  packed_keys keys;
  column_vectors vectors;
  bool as_truth;  // Each result is a bool, which says whether the extreme is not zero.
  target least;
  target greatest;

  template <int Bytes>
  WARPFOLD_DEVICE void operator()(const packed_range<Bytes>& /*op*/, state_of<packed_range<Bytes>> range,
                                  std::int64_t /*count*/, const offset_set& number) const {
    WARPFOLD_UNROLL
    for (int i = 0; i < 4; ++i) {
      std::uint32_t& low = range.least.words[i];
      std::uint32_t& high = range.greatest.words[i];
      low = keys.decode<Bytes>(low);
      high = keys.decode<Bytes>(high);
      if (Bytes == 2 && keys.nans != 0) {
        // A NaN is at one end of the range or the other, by its sign.
        const std::uint32_t tested = __vmaxu2(low & packed_keys::magnitudes, high & packed_keys::magnitudes);
        low = keys.nan_where(tested, low);
        high = keys.nan_where(tested, high);
      }
    }
    const offset_set at = vectors.first_of(static_cast<int>(number.output));
    if (least.data != nullptr) write<Bytes>(range.least, least, at);
    if (greatest.data != nullptr) write<Bytes>(range.greatest, greatest, at);
  }

 private:
  template <int Bytes>
  WARPFOLD_DEVICE void write(word_vector results, const target& to, const offset_set& at) const {
    const std::int64_t first = to.is_second ? at.second_output : at.output;
    const std::int64_t step = to.is_second ? vectors.step.second_output : vectors.step.output;
    if (as_truth) {
      WARPFOLD_UNROLL
      for (std::uint32_t& word : results.words)
        word = Bytes == 1 ? bytes_as_flags(word) : __vminu2(word, 0x00010001);
      if constexpr (Bytes == 2) {
        const std::uint32_t* const pairs = results.words;
        const uint2 flags = {__byte_perm(pairs[0], pairs[1], 0x6420),
                             __byte_perm(pairs[2], pairs[3], 0x6420)};
        return store(flags, static_cast<std::uint8_t*>(to.data) + first, step);
      }
    }
    using element = std::conditional_t<Bytes == 1, std::uint8_t, std::uint16_t>;
    store(bit_cast<uint4>(results), static_cast<element*>(to.data) + first, step);
  }

  template <class Vector, class T>
  WARPFOLD_DEVICE static void store(const Vector& results, T* first, std::int64_t step) {
    if (step == 1 && reinterpret_cast<std::uintptr_t>(first) % sizeof(Vector) == 0)
      return ptx::store_vector(reinterpret_cast<Vector*>(first), results);
    constexpr int count = sizeof(Vector) / sizeof(T);
    const auto each = bit_cast<raw_vector<T, count>>(results);
    WARPFOLD_UNROLL
    for (int j = 0; j < count; ++j) first[j * step] = each[j];
  }
};

template <int Bytes>
void launch_column_extremes(const grid_shape& grid, const column_extremes_work& work,
                            const partials_plan& partials, const operand_array& input,
                            const column_extremes_writer& write, const layout& shape,
                            const bound_workspace& memory) {
  using op = packed_range<Bytes>;
  launch<reduce_direct_kernel<column_extremes_fold, column_source, op, column_extremes_writer>>(
      grid, memory.stream, work, column_source{input, write.keys, work.vectors}, op{}, write,
      partials_of<op>(partials, memory));
  launch_fold_partials(partials, op{}, write, indexer(layout_of_vectors(work.outputs, shape)), memory);
}

}  // namespace warpfold::detail
