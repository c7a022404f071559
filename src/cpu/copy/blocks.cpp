#include "cpu/copy/blocks.hpp"

#include <algorithm>
#include <cstdlib>

#include "cpu/tuning.hpp"

namespace warpfold::detail::cpu {
namespace {

using std::int64_t;

// The side of a block that an axis belongs to. The width is contiguous in the array, and the height in the
// buffer. The layers are one more axis, which fills a block whose other sides are short.
enum class block_side : std::uint8_t { none, width, height, layers };

// An axis of a copy, with its strides in bytes.
struct blocked_axis : copy_axis {
  block_side side = block_side::none;
  int64_t step = 1;  // The indices in one block.
};

// Makes `count` copies of the first `length` offsets, each `stride` after the one before.
void repeat_offsets(int64_t* offsets, int64_t length, int64_t count, int64_t stride) {
  for (int64_t k = 1; k < count; ++k) {
    for (int64_t i = 0; i < length; ++i) offsets[k * length + i] = offsets[i] + k * stride;
  }
}

// The longest part, if `extent` is divided evenly into the fewest that are within `limit`.
int64_t even_part(int64_t extent, int64_t limit) { return ceil_div(extent, ceil_div(extent, limit)); }

class block_copier {
 public:
  block_copier(const subarray& whole, int element_bytes, int64_t item_length)
      : size_(item_length * element_bytes) {
    for (const copy_axis& each : whole.axes) {
      if (each.to >= item_length)
        axes_.push_back({{each.extent, each.from * element_bytes, each.to * element_bytes}});
    }
    std::ranges::sort(axes_, {}, [](const copy_axis& each) { return std::abs(each.from); });
    const int64_t most_height = choose_sides();
    const int64_t area = tuning::block_bytes / size_;
    width_ = cut(block_side::width, area / std::min(most_height, tuning::min_block_side), columns_);
    height_ = cut(block_side::height, std::max(area / width_, tuning::min_block_side), rows_);
    add_layers(std::min(area / (width_ * height_), tuning::max_block_side));
    list_lines();
  }

  // Blocks go in the order of the array. Each waits until the next is known, which it prefetches.
  void run(block_function* copy, const std::byte* array, std::byte* buffer) const {
    listed_block waiting{};
    const auto visit = [&](const listed_block& next) {
      if (waiting.from != nullptr) {
        waiting.ahead = address_of(next.from) - address_of(waiting.from);
        copy(waiting);
      }
      const std::uintptr_t ahead = waiting.ahead;
      waiting = next;
      waiting.ahead = ahead;
    };
    for_each_block(axes_.size(),
                   {array, buffer, size_, rows_, height_, columns_, width_, layers_, lines_, line_count_, 0},
                   visit);
    copy(waiting);
  }

 private:
  // The axis that continues `length` items along the width or the height, if its side is `current`.
  blocked_axis* next_along(block_side side, int64_t length, block_side current) {
    blocked_axis* next = std::ranges::find_if(axes_, [&](const blocked_axis& each) {
      return each.side == current && (side == block_side::width ? each.from : each.to) == length * size_;
    });
    return next != axes_.end() ? next : nullptr;
  }

  // Gives a side the free axis that continues its `length` items, if there is one.
  bool extend(block_side side, int64_t& length) {
    blocked_axis* next = next_along(side, length, block_side::none);
    if (next == nullptr || length >= tuning::max_block_side) return false;
    next->side = side;
    length *= next->extent;
    return true;
  }

  // The side that is shorter chooses first, and a vector holds twice as much of the height as of the width.
  // If the sides stop each other early, the height takes all the axes. Returns the height.
  int64_t choose_sides() {
    int64_t width = 1;
    int64_t height = 1;
    while ((2 * width < height && extend(block_side::width, width)) || extend(block_side::height, height) ||
           extend(block_side::width, width)) {
    }
    const int least = min_transposed_side(size_);
    if ((least != 0 && std::min(width, height) >= least) || height >= tuning::min_gathered_items)
      return height;
    for (blocked_axis& each : axes_)
      each.side = each.side == block_side::width ? block_side::none : each.side;
    while (extend(block_side::height, height)) {
    }
    return height;
  }

  // Cuts a side to at most `limit` items, lists where they lie on the other side of the copy, and returns
  // their number.
  int64_t cut(block_side side, int64_t limit, int64_t* offsets) {
    int64_t length = 1;
    offsets[0] = 0;
    while (blocked_axis* next = next_along(side, length, side)) {
      // The parts of an axis are about equal, and if possible fill whole vectors.
      const int64_t room = std::min(limit, tuning::max_block_side) / length;
      next->step = std::min({round_up<int64_t>(even_part(next->extent, room), 16), room, next->extent});
      repeat_offsets(offsets, length, next->step, side == block_side::width ? next->to : next->from);
      length *= next->step;
      if (next->step < next->extent) break;
    }
    return length;
  }

  // The layers are the fastest of the free axes that would fill most of a block.
  void add_layers(int64_t limit) {
    blocked_axis* next = std::ranges::max_element(axes_, {}, [&](const blocked_axis& each) {
      return each.side == block_side::none ? std::min(each.extent, limit / 2 + 1) : 0;
    });
    if (next->side != block_side::none || limit < 2) return;
    next->side = block_side::layers;
    next->step = even_part(next->extent, limit);
    layers_ = {next->step, next->from, next->to};
  }

  // Axes that leave no gap of a cache line make one piece of memory, and the others repeat it.
  void list_lines() {
    const auto continues = [&](const blocked_axis& each, int64_t piece) {
      return each.from >= 0 && each.from < piece + cache_line_bytes;
    };
    int64_t piece = size_;
    const blocked_axis* each = axes_.begin();
    for (; each != axes_.end() && continues(*each, piece); ++each) piece += (each->step - 1) * each->from;
    line_count_ = std::min(ceil_div<int64_t>(piece - 1, cache_line_bytes) + 1, max_lines);
    for (int64_t i = 0; i < line_count_; ++i) lines_[i] = std::min(i * cache_line_bytes, piece - 1);
    for (; each != axes_.end(); ++each) {
      const int64_t count = std::min(each->step, max_lines / line_count_);
      repeat_offsets(lines_, line_count_, count, each->from);
      line_count_ *= count;
    }
  }

  // The last block along an axis may be shorter. That axis is the outermost of its side.
  template <class Visit>
  void for_each_block(int axes, const listed_block& first, const Visit& visit) const {
    while (axes > 0 && axes_[axes - 1].step == axes_[axes - 1].extent) --axes;
    if (axes == 0) return visit(first);
    const blocked_axis& outer = axes_[axes - 1];
    for (int64_t i = 0; i < outer.extent; i += outer.step) {
      listed_block next = first;
      next.from += i * outer.from;
      next.to += i * outer.to;
      if (i + outer.step > outer.extent) {
        int64_t& length = outer.side == block_side::width    ? next.width
                          : outer.side == block_side::height ? next.height
                                                             : next.layers.extent;
        length = length / outer.step * (outer.extent - i);
      }
      for_each_block(axes - 1, next, visit);
    }
  }

  static constexpr int64_t max_lines = 2 * tuning::max_block_side;

  int64_t size_;                 // Of an item, in bytes.
  per_axis<blocked_axis> axes_;  // From the fastest in the array to the slowest.
  int64_t width_;
  int64_t height_;
  copy_axis layers_{1, 0, 0};
  int64_t line_count_ = 0;
  int64_t rows_[tuning::max_block_side];
  int64_t columns_[tuning::max_block_side];
  int64_t lines_[max_lines];
};

// The elements in an item of the transposition, or 0 if copies of two axes serve as well.
int64_t item_length_of(const copy_plan& plan, int element_bytes) {
  const copy_axis& inner = plan.inner;
  const copy_axis& outer = plan.outer;
  if (plan.rest.empty() || inner.extent == 1) return 0;
  if (inner.from == 1) {
    const auto continues = [&](const copy_axis& each) { return each.from == inner.extent; };
    const bool is_transposed = continues(outer) || std::ranges::any_of(plan.rest, continues);
    return is_transposed && inner.extent * element_bytes <= max_item_bytes ? inner.extent : 0;
  }
  // Three cases are left to the copies of two axes. Many packed records of a few members have shuffles that
  // split them.
  const int64_t many = std::max<int64_t>(tuning::min_block_side, cache_line_bytes / element_bytes);
  const auto are_few = [&](int64_t members) { return members <= 4 || members * element_bytes < 16; };
  const bool splits = inner.from == outer.extent && inner.extent >= many && are_few(outer.extent);
  // Other shuffles join such records. They do not prefetch, so blocks are faster if the array's rows are
  // short and far apart, and a record has 16 bytes or more.
  const bool lie_apart =
      inner.from != outer.extent && outer.extent * element_bytes < tuning::long_stream_bytes;
  const bool joins = outer.to == inner.extent && outer.extent >= many && are_few(inner.extent) &&
                     !(lie_apart && inner.extent * element_bytes >= 16);
  // And two axes that fill a block by themselves need no third.
  const bool fill_a_block = inner.extent * element_bytes >= cache_line_bytes / 2 &&
                            outer.extent * element_bytes >= cache_line_bytes &&
                            inner.extent * outer.extent * element_bytes >= tuning::block_bytes;
  return outer.from == 1 && !splits && !joins && !fill_a_block ? 1 : 0;
}

}  // namespace

bool copy_in_blocks(const target& simd, const subarray& whole, int element_bytes, const std::byte* array,
                    std::byte* buffer) {
  const int64_t item_length = item_length_of(copy_plan(whole), element_bytes);
  if (item_length == 0) return false;
  block_copier(whole, element_bytes, item_length)
      .run(simd.block_mover(item_length * element_bytes), array + whole.from * element_bytes,
           buffer + whole.to * element_bytes);
  return true;
}

}  // namespace warpfold::detail::cpu
