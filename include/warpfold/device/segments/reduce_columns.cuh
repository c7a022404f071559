// The first step of a reduction of segments with any number of columns, at any strides, and of groups and
// windows. Nothing is staged: a thread reads a few columns of each row from wherever the row lies.
#pragma once

#include <cstdint>

#include "warpfold/device/load/source.cuh"
#include "warpfold/device/reduce/side_by_side.cuh"
#include "warpfold/device/segments/merge_path.cuh"
#include "warpfold/device/segments/partials.cuh"

namespace warpfold::detail {

// Only the built-in operators take windows, and their states are no larger than this.
inline constexpr int max_window_state_bytes = 40;

// A thread's columns of some rows. Past its last column, it reads that one again.
template <int Rows>
struct located_rows {
  const unsigned char* first[Rows];
  std::int64_t gap;  // From one column to the next, in bytes.
  int last;
  bool packed;

  [[nodiscard]] WARPFOLD_DEVICE const unsigned char* at(int j, int k) const {
    return j == 0 ? first[k] : first[k] + lesser(j, last) * gap;
  }
};

// Only groups over several axes need this, so it is not inlined.
__device__ __noinline__ inline std::int64_t locate_position(const indexer& index, operand which,
                                                            std::int64_t position) {
  return component(index.position(position), which);
}

// One thread's columns.
template <class Source, class Op>
class segment_columns {
  using value = typename Source::value;
  static constexpr int state_bytes = sizeof(state_of<Op>);
  static constexpr int rows = segment_rows_per_batch(sizeof(value));
  // The stack holds the largest subtree that the planner can choose. Overlapping windows may need any size
  // that a GPU could finish.
  static constexpr int depth =
      state_bytes <= max_window_state_bytes ? 28 : log2_of(max_segment_subtree(state_bytes) / rows) + 1;

 public:
  static constexpr int width = segment_columns_per_thread(sizeof(value), state_bytes);
  using totals = items<state_of<Op>, width>;

  WARPFOLD_DEVICE segment_columns(const Source& from, const Op& op, const segment_column_work& work,
                                  const indexer& index, std::int64_t thread)
      : from_(from), op_(op), work_(work), index_(index) {
    const division<std::int64_t> run = work.threads_per_run.divide(thread);
    const std::int64_t column = work.takes_neighbours ? run.remainder * width : run.remainder;
    gap_ = work.takes_neighbours ? 1 : work.threads_per_run.value();
    first_ = run.quotient * work.columns.extent + column;
    count_ = 1;
    WARPFOLD_UNROLL
    for (int j = 1; j < width; ++j) count_ += column + j * gap_ < work.columns.extent ? 1 : 0;
    origin_ = index.output(first_);
  }

  // The tree over some of a segment's positions. In a window, `shift` leads from those to the input's.
  [[nodiscard]] WARPFOLD_DEVICE totals fold(const segmented_axis& segments, index_range<std::int64_t> range,
                                            std::int64_t segment_start, std::int64_t shift) const {
    const side_by_side<Op, width> together{op_};
    const index_array& order = segments.map.order;
    tree_stack<side_by_side<Op, width>, depth> stack;
    WARPFOLD_ROLLED
    for (std::int64_t start = range.start; start < range.stop; start += rows) {
      // A short batch reads its last row several times, so that all its loads are in flight together.
      const auto length = static_cast<int>(lesser<std::int64_t>(range.stop - start, rows));
      std::int64_t positions[rows];
      segments.find_positions(positions, start + shift, length);
      if (order.exists() && start + 2 * rows < range.stop) {
        ptx::prefetch_line(static_cast<const char*>(order.data) +
                           (start + 2 * rows) * order.stride * (order.wide ? 8 : 4));
      }
      items<value, rows * width> values;
      const std::uint32_t kept = read(values.item, positions);

      // A value's index counts from the start of its segment or window, and in a group from that of the
      // input.
      const std::int64_t index_origin = order.exists() ? 0 : segment_start + shift;
      const totals subtree = fold_first<rows>(together, length, [&](int k) {
        return together.each([&](int j) {
          const int item = k * width + j;
          return Source::template fold<1>(op_, values.item + item, kept >> item, positions[k] - index_origin);
        });
      });
      if (range.length() <= rows) return subtree;
      stack.push(together, subtree);
    }
    return stack.total(together);
  }

  // Keeps totals as partials.
  WARPFOLD_DEVICE void store(const totals& own, state_of<Op>* row) const {
    WARPFOLD_UNROLL
    for (int j = 0; j < width; ++j) {
      if (j < count_) row[first_ + j * gap_] = own.item[j];
    }
  }

  template <class Writer>
  WARPFOLD_DEVICE void write(const Writer& writer, totals own, std::int64_t segment,
                             std::int64_t length) const {
    offset_set at = origin_ + index_.step() * segment;
    WARPFOLD_ROLLED
    for (int left = count_; left > 0; --left, at = at + work_.columns.stride * gap_) {
      writer(op_, own.item[0], length, at);
      WARPFOLD_UNROLL
      for (int j = 1; j < width; ++j) own.item[j - 1] = own.item[j];
    }
  }

 private:
  // Returns a bit for each value that counts.
  WARPFOLD_DEVICE std::uint32_t read(value* values, const std::int64_t (&positions)[rows]) const {
    const auto rows_in = [&](operand which) {
      const operand_array& array = from_.arrays[which];
      const unsigned char* const column = array.address(component(origin_, which));
      located_rows<rows> found;
      found.gap = component(work_.columns.stride, which) * gap_ * array.element_bytes;
      found.last = count_ - 1;
      found.packed = work_.is_packed[which];
      if (index_.run_length().value() == index_.length()) {
        const std::int64_t step = component(index_.step(), which) * array.element_bytes;
        WARPFOLD_UNROLL
        for (int k = 0; k < rows; ++k) found.first[k] = column + positions[k] * step;
      } else {
        WARPFOLD_UNROLL
        for (int k = 0; k < rows; ++k)
          found.first[k] = column + locate_position(index_, which, positions[k]) * array.element_bytes;
      }
      return found;
    };
    if (width == 1 || work_.columns.extent > 1) return from_.template read<width, rows>(values, rows_in);

    // A single column is read once, since scattered loads are slow even when they hit the cache.
    items<value, rows> single;
    const std::uint32_t single_kept = from_.template read<1, rows>(single.item, rows_in);
    std::uint32_t kept = 0;
    WARPFOLD_UNROLL
    for (int item = 0; item < rows * width; ++item) {
      values[item] = single.item[item / width];
      kept |= (single_kept >> (item / width) & 1) << item;
    }
    return kept;
  }

  const Source& from_;
  const Op& op_;
  const segment_column_work& work_;
  const indexer& index_;
  std::int64_t first_;  // The first column's number among a segment's outputs.
  std::int64_t gap_;    // From one column's number to the next.
  int count_;           // The columns that exist.
  offset_set origin_;
};

// plan/reduce/segments.hpp says how the work is divided among the rows of threads.
template <class Source, class Op, class Writer>
__global__ void __launch_bounds__(segment_threads, sizeof(state_of<Op>) <= 4 && !Source::is_paired ? 6
                                                   : sizeof(state_of<Op>) <= 16                    ? 4
                                                                                                   : 3)
    reduce_segment_columns_kernel(const __grid_constant__ Source from, const __grid_constant__ Op op,
                                  const __grid_constant__ Writer write,
                                  const __grid_constant__ segment_partials<state_of<Op>> planned,
                                  const __grid_constant__ indexer index,
                                  const __grid_constant__ segment_column_work work) {
  const division<std::int64_t> item = work.threads_per_row.divide(grid_rank());
  const segment_columns<Source, Op> columns(from, op, work, index, item.remainder);
  ptx::follow_previous_kernel();
  const auto partials = planned.measured();

  // Find the segments.
  const std::int64_t slot = item.quotient - work.tail_rows;
  if (slot >= partials.slots(0)) return;
  const bool is_subtree = slot >= 0;
  const std::int64_t last = (slot + 1) * partials.subtree() - 1;
  std::int64_t segment =
      is_subtree ? segment_holding(partials, last) : item.quotient * work.segments_per_thread;
  int left = static_cast<int>(
      lesser<std::int64_t>(is_subtree ? 1 : work.segments_per_thread, partials.offsets.count - segment));
  WARPFOLD_ROLLED
  for (; left > 0; --left, ++segment) {
    // Find the values.
    const index_range<std::int64_t> bounds = partials.bounds(segment);
    const std::int64_t count = is_subtree ? partials.subtree() : bounds.length() & (partials.subtree() - 1);
    const std::int64_t first = is_subtree ? bounds.full_subtree_at(last, count) : bounds.stop - count;
    if (is_subtree && item.remainder == 0) partials.slot_segments[slot] = first < 0 ? -1 : segment;
    if (first < 0) return;

    // Fold them, and write the results unless the segment has other partials.
    const auto totals =
        columns.fold(partials, {first, first + count}, bounds.start, partials.window_shift(segment));
    if (bounds.length() < partials.subtree()) {
      columns.write(write, totals, segment, count);
    } else {
      columns.store(totals, is_subtree ? partials.node(0, first, 0) : &partials.tail(first, 0));
    }
  }
}

}  // namespace warpfold::detail
