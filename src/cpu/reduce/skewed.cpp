#include "cpu/reduce/skewed.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <utility>

namespace warpfold::detail::cpu {
namespace {

using std::int64_t;

int state_bytes_of(const job& call) { return call.kernels.pack_bytes / call.kernels.lanes; }

// The most runs in a strip, and as many more as a kernel needs.
int64_t carry_pitch_of(const job& call, const tiling& tiles) {
  const int64_t runs = tiles.permuted_runs != 0 ? tuning::skewed_runs : tiles.length / tiles.period + 2;
  return round_up<int64_t>(runs + call.kernels.lanes, cache_line_bytes);
}

int64_t carry_bytes(const job& call, const tiling& tiles) {
  return (skewed_levels + 1) * carry_pitch_of(call, tiles) * state_bytes_of(call);
}

int64_t leads_bytes(const job& call, const tiling& tiles) {
  const int64_t runs = tiles.permuted_runs != 0 ? tiles.length / tiles.period + 1 : 0;
  return round_up<int64_t>(runs * skewed_levels * state_bytes_of(call), cache_line_bytes);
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
      permuted_runs_(tiles.permuted_runs),
      state_bytes_(state_bytes_of(call)),
      carry_pitch_(carry_pitch_of(call, tiles)),
      subtrees_(buffer),
      carry_(subtrees_ + subtrees_bytes(call, tiles)),
      spare_carry_(carry_ + carry_bytes(call, tiles)),
      indices_(reinterpret_cast<int64_t*>(spare_carry_ + carry_bytes(call, tiles))),
      starts_(reinterpret_cast<std::uint8_t*>(indices_ + carry_pitch_)),
      leads_(reinterpret_cast<std::byte*>(starts_ + carry_pitch_)),
      read_buffer_(leads_ + leads_bytes(call, tiles)) {}

int64_t skewed_tile::buffer_bytes(const job& call, const tiling& tiles) {
  return subtrees_bytes(call, tiles) + 2 * carry_bytes(call, tiles) +
         carry_pitch_of(call, tiles) * int64_t{sizeof(*indices_) + sizeof(*starts_)} +
         leads_bytes(call, tiles) + call.input.buffer_bytes(skewed_rows);
}

// A last subtree with too few values is reduced by itself.
void skewed_tile::fold(std::byte* pack) const {
  if (permuted_runs_ == 0) {
    fold_in_order(pack);
  } else {
    state_bytes_ == 4 ? fold_permuted<std::uint32_t>() : fold_permuted<std::uint64_t>();
  }
  const int64_t end = values_.first + values_.count;
  if (end % skewed_rows != 0) fold_alone(end & -skewed_rows, pack);
  const plane subtrees{subtrees_, 0, 0};
  call_.kernels.fold_subtrees(call_.options, {subtrees, subtrees, subtrees},
                              {1, ceil_div<int64_t>(values_.count, skewed_rows), 0}, pack);
}

// Runs are neighbours in memory only within the last of their axes. A subtree that crosses the end of that
// axis is reduced by itself.
void skewed_tile::fold_in_order(std::byte* pack) const {
  const int64_t neighbours = run_axes_.back().extent;
  const int64_t end_run = ceil_div(values_.first + values_.count, period_);
  for (int64_t run = values_.first / period_; run < end_run;) {
    const int64_t axis_start = run - run % neighbours;
    const int64_t next = std::min(axis_start + neighbours, end_run);
    const int64_t count = std::max<int64_t>(next - run, call_.kernels.lanes + 1);
    fold_runs(std::max(next - count, axis_start), count);
    if (run * period_ > values_.first && run * period_ % skewed_rows != 0)
      fold_alone(run * period_ & -skewed_rows, pack);
    run = next;
  }
}

// Each run but the first takes its carry from its neighbour.
void skewed_tile::fold_runs(int64_t first, int64_t count) const {
  const offset_set first_run = origin_ + index_range{run_axes_, first, 1}.start();
  for (int64_t run = 0; run < count; ++run) indices_[run] = (first + run) * period_ - values_.first;
  if (period_ % skewed_rows != 0) lead_in({first_run, count - 1}, carry_ + state_bytes_);
  sweep({first_run, count});
}

// The run before in the tree may lie in any strip, so a first pass leaves every run's carry in `leads_`.
template <class Word>
void skewed_tile::fold_permuted() const {
  const auto for_each_carry = [&](const strip& from, int64_t shift, const auto& copy) {
    for (int64_t run = 0; run < from.runs; ++run) {
      std::byte* lead = leads_ + (indices_[run] / period_ + shift) * skewed_levels * sizeof(Word);
      for (int64_t level = 0; level < skewed_levels; ++level)
        copy(carry_ + (level * carry_pitch_ + run) * sizeof(Word), lead + level * sizeof(Word));
    }
  };
  const bool carries = period_ % skewed_rows != 0;
  if (carries) {
    for_each_permuted_strip([&](const strip& from) {
      lead_in(from, carry_);
      for_each_carry(from, 1,
                     [](std::byte* carry, std::byte* lead) { std::memcpy(lead, carry, sizeof(Word)); });
    });
  }
  for_each_permuted_strip([&](const strip& from) {
    if (carries)
      for_each_carry(from, 0,
                     [](std::byte* carry, std::byte* lead) { std::memcpy(carry, lead, sizeof(Word)); });
    sweep(from);
  });
}

// Goes through the runs in the order of memory, and sets `indices_` for each strip. A last strip overlaps the
// one before if it would not fill a vector.
template <class Visit>
void skewed_tile::for_each_permuted_strip(const Visit& visit) const {
  const per_axis<axis> axes = in_memory_order(run_axes_);
  for (int64_t block = 0; block < values_.count / period_; block += permuted_runs_) {
    for (int64_t next = 0; next < permuted_runs_; next += tuning::skewed_runs) {
      const int64_t first = std::min<int64_t>(next, permuted_runs_ - call_.kernels.lanes);
      const index_range runs{axes, block + first, std::min(tuning::skewed_runs, permuted_runs_ - first)};
      for_each_copy({}, {unit_axis, 0, 1}, runs, &offset_set::output, 0,
                    [to = indices_, period = period_](int64_t number, int64_t run, const copy_axis outer,
                                                      const copy_axis inner) {
                      for (int64_t i = 0; i < outer.extent; ++i) {
                        for (int64_t k = 0; k < inner.extent; ++k)
                          to[run + i * outer.to + k] = (number + i * outer.from + k * inner.from) * period;
                      }
                    });
      visit(strip{origin_ + runs.start(), runs.count});
    }
  }
}

// Leaves in `carry` what the last rows of each run pass on to the next run of the tree.
void skewed_tile::lead_in(const strip& from, std::byte* carry) const {
  skewed_group group = group_of(from, period_);
  point_at(group, from.first_run, period_ - skewed_rows);
  group.carry_in = spare_carry_;
  group.carry_out = carry;
  fold_group(group);
}

// Goes down all the rows, starting from `carry_`.
void skewed_tile::sweep(const strip& from) const {
  skewed_group group = group_of(from, 0);
  std::byte* carry = carry_;
  std::byte* spare = spare_carry_;
  for (int64_t row = 0; row < period_; row += skewed_rows, std::swap(carry, spare)) {
    point_at(group, from.first_run, row);
    group.carry_in = carry;
    group.carry_out = spare;
    fold_group(group);
    state_bytes_ == 4 ? put_in_order<std::uint32_t>(group, row) : put_in_order<std::uint64_t>(group, row);
  }
}

// The group's runs start `shift` values after the strip's.
skewed_group skewed_tile::group_of(const strip& from, int64_t shift) const {
  std::transform(indices_, indices_ + from.runs, starts_,
                 [shift](int64_t index) { return static_cast<std::uint8_t>(index + shift); });
  skewed_group group{};
  group.runs = from.runs;
  group.starts = starts_;
  group.carry_pitch = carry_pitch_;
  const int64_t group_bytes = skewed_rows * row_axes_.back().stride.input * call_.element_bytes;
  if (from.runs * call_.element_bytes < tuning::long_stream_bytes)
    group.prefetch_bytes =
        std::abs(group_bytes) < tuning::prefetch_bytes ? tuning::prefetch_bytes : group_bytes;
  return group;
}

void skewed_tile::fold_group(const skewed_group& group) const {
  const int64_t size = call_.element_bytes;
  const int64_t step = tuning::staged_row_bytes / size;
  if (size == state_bytes_ || row_axes_.back().stride.input * size % tuning::competing_row_bytes != 0 ||
      group.runs < step)
    return call_.kernels.fold_skewed(group);

  alignas(cache_line_bytes) std::byte copies[2][skewed_rows][tuning::staged_row_bytes];
  skewed_group part = group;
  part.runs = step;
  part.prefetch_bytes = 0;
  // The last part overlaps the one before.
  for (int64_t next = 0; next < group.runs; next += step) {
    const int64_t first = std::min(next, group.runs - step);
    const auto copy = [&](const void* row, std::byte* to) {
      return std::memcpy(to, static_cast<const std::byte*>(row) + first * size,
                         static_cast<std::size_t>(step * size));
    };
    for (int row = 0; row < skewed_rows; ++row) {
      part.values[row] = copy(group.values[row], copies[0][row]);
      part.partner[row] =
          call_.input.planes() > 1 ? copy(group.partner[row], copies[1][row]) : part.values[row];
    }
    part.starts = group.starts + first;
    part.carry_in = static_cast<const std::byte*>(group.carry_in) + first * state_bytes_;
    part.carry_out = static_cast<std::byte*>(group.carry_out) + first * state_bytes_;
    call_.kernels.fold_skewed(part);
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
  const int64_t* const indices = indices_;
  const int64_t runs = group.runs;
  const int64_t least_lead = row + skewed_rows - period_;
  for (int64_t run = 0; run < runs; ++run) {
    const int64_t index = indices[run] + row;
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
