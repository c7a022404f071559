#include "cpu/reduce/skewed.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <utility>

namespace warpfold::detail::cpu {
namespace {

using std::int64_t;

int state_bytes_of(const job& call) { return call.kernels.pack_bytes / call.kernels.lanes; }

// The most runs that a tile meets, or that a kernel needs.
int64_t carry_pitch_of(const job& call, const tiling& tiles) {
  return round_up<int64_t>(tiles.length / tiles.period + 2 + call.kernels.lanes, cache_line_bytes);
}

// Of two carries: a kernel reads one and writes the other.
int64_t carries_bytes(const job& call, const tiling& tiles) {
  return 2 * (skewed_levels + 1) * carry_pitch_of(call, tiles) * state_bytes_of(call);
}

int64_t subtrees_bytes(const job& call, const tiling& tiles) {
  return round_up(ceil_div<int64_t>(tiles.length, skewed_rows) * state_bytes_of(call), widest_vector_bytes) +
         widest_vector_bytes;
}

}  // namespace

skewed_tile::skewed_tile(const job& call, const tiling& tiles, const offset_set& origin,
                         const index_range& values, std::byte* buffer)
    : call_(call),
      origin_(origin),
      values_(values),
      run_axes_(values.axes.first(tiles.run_axes)),
      row_axes_(values.axes.subspan(tiles.run_axes)),
      period_(tiles.period),
      state_bytes_(state_bytes_of(call)),
      carry_pitch_(carry_pitch_of(call, tiles)),
      subtrees_(buffer),
      carries_(subtrees_ + subtrees_bytes(call, tiles)),
      read_buffer_(carries_ + carries_bytes(call, tiles)) {}

int64_t skewed_tile::buffer_bytes(const job& call, const tiling& tiles) {
  return subtrees_bytes(call, tiles) + carries_bytes(call, tiles) + call.input.buffer_bytes(skewed_rows);
}

// Runs are neighbours in memory only within the last of their axes. A subtree that crosses the end of that
// axis is reduced by itself, and so is a last one with too few values.
void skewed_tile::fold(std::byte* pack) const {
  const int64_t neighbours = run_axes_.back().extent;
  const int64_t end = values_.first + values_.count;
  const int64_t end_run = ceil_div(end, period_);
  for (int64_t run = values_.first / period_; run < end_run;) {
    const int64_t axis_start = run - run % neighbours;
    const int64_t next = std::min(axis_start + neighbours, end_run);
    const int64_t count = std::max<int64_t>(next - run, call_.kernels.lanes + 1);
    fold_runs(std::max(next - count, axis_start), count);
    if (run * period_ > values_.first && run * period_ % skewed_rows != 0)
      fold_alone(run * period_ & -skewed_rows, pack);
    run = next;
  }
  if (end % skewed_rows != 0) fold_alone(end & -skewed_rows, pack);
  const plane subtrees{subtrees_, 0, 0};
  call_.kernels.fold_subtrees(call_.options, {subtrees, subtrees, subtrees},
                              {1, ceil_div<int64_t>(values_.count, skewed_rows), 0}, pack);
}

void skewed_tile::fold_runs(int64_t first, int64_t count) const {
  const offset_set first_run = origin_ + index_range{run_axes_, first, 1}.start();
  std::byte* carry = carries_;
  std::byte* spare = carries_ + (skewed_levels + 1) * carry_pitch_ * state_bytes_;
  skewed_group group{};
  group.period = period_;
  group.carry_pitch = carry_pitch_;
  const int64_t group_bytes = skewed_rows * row_axes_.back().stride.input * call_.element_bytes;
  if (count * call_.element_bytes < tuning::long_stream_bytes)
    group.prefetch_bytes =
        std::abs(group_bytes) < tuning::prefetch_bytes ? tuning::prefetch_bytes : group_bytes;

  // Each run but the first takes its carry from the last rows of the run before.
  point_at(group, first_run, period_ - skewed_rows);
  group.runs = count - 1;
  group.start = (first + 1) * period_;
  group.carry_in = spare;
  group.carry_out = carry + state_bytes_;
  call_.kernels.fold_skewed(group);

  group.runs = count;
  group.start = first * period_;
  for (int64_t row = 0; row < period_; row += skewed_rows, std::swap(carry, spare)) {
    point_at(group, first_run, row);
    group.carry_in = carry;
    group.carry_out = spare;
    call_.kernels.fold_skewed(group);
    state_bytes_ == 4 ? put_in_order<std::uint32_t>(group, row) : put_in_order<std::uint64_t>(group, row);
  }
}

// The last row stands in for those past the end, which are in no subtree that is kept.
void skewed_tile::point_at(skewed_group& group, const offset_set& first_run, int64_t row) const {
  for (int64_t i = 0; i < skewed_rows;) {
    const int64_t index = std::min(row + i, period_ - 1);
    const auto [values, partner] =
        call_.input.addresses_at(first_run + index_range{row_axes_, index, 1}.start());
    const axis& inner = row_axes_.back();
    const int64_t values_step = inner.stride.input * call_.element_bytes;
    const int64_t partner_step =
        call_.input.planes() > 1 ? inner.stride.partner * call_.element_bytes : values_step;
    const int64_t count = std::min(skewed_rows - i, inner.extent - index % inner.extent);
    for (int64_t k = 0; k < count; ++k, ++i) {
      group.values[i] = values + k * values_step;
      group.partner[i] = partner + k * partner_step;
    }
  }
}

// Keeps the subtrees that lie in the tile, and end within their runs.
template <class Word>
void skewed_tile::put_in_order(const skewed_group& group, int64_t row) const {
  const auto* from =
      static_cast<const std::byte*>(group.carry_out) + skewed_levels * carry_pitch_ * sizeof(Word);
  std::byte* const to = subtrees_;
  const auto count = static_cast<std::uint64_t>(values_.count);
  const int64_t period = period_;
  const int64_t runs = group.runs;
  const int64_t least_lead = row + skewed_rows - period;
  int64_t index = group.start + row - values_.first;
  for (int64_t run = 0; run < runs; ++run, index += period) {
    if (static_cast<std::uint64_t>(index | (skewed_rows - 1)) < count &&
        (index & (skewed_rows - 1)) >= least_lead)
      std::memcpy(to + (index >> skewed_levels) * sizeof(Word), from + run * sizeof(Word), sizeof(Word));
  }
}

// The subtree from value `first` on. `pack` is spare room for its states.
void skewed_tile::fold_alone(int64_t first, std::byte* pack) const {
  const index_range values{values_.axes, first,
                           std::min<int64_t>(skewed_rows, values_.first + values_.count - first)};
  const tile read = call_.input.read({origin_, {unit_axis, 0, 1}, values, direction::rows}, read_buffer_);
  call_.kernels.fold_rows(call_.options, read, {1, values.count, first}, pack);
  call_.kernels.rows_to_columns(pack, 1);
  std::memcpy(subtrees_ + (first - values_.first) / skewed_rows * state_bytes_, pack,
              static_cast<std::size_t>(state_bytes_));
}

}  // namespace warpfold::detail::cpu
