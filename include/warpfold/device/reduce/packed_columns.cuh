// The columns of a packed matrix that has only a few. Each row is taken as one record, and the matrix as a
// flat array of records for rows.cuh.
#pragma once

#include <cstdint>

#include "warpfold/device/reduce/rows.cuh"
#include "warpfold/device/reduce/side_by_side.cuh"

namespace warpfold::detail {

template <class T, int Fields>
struct record {
  T field[Fields];
};

template <class Op, int Fields>
struct by_field {
  using each_field = side_by_side<Op, Fields>;
  using state = typename each_field::state;
  Op op;

  [[nodiscard]] WARPFOLD_DEVICE state identity() const { return each_field{op}.identity(); }
  [[nodiscard]] WARPFOLD_DEVICE state combine(const state& left, const state& right) const {
    return each_field{op}.combine(left, right);
  }
  template <class T>
  [[nodiscard]] WARPFOLD_DEVICE state lift(const record<T, Fields>& row, std::int64_t index) const {
    return each_field::each([&](int k) { return detail::lift(op, row.field[k], index); });
  }
};

template <class Writer>
struct field_writer {
  Writer write;
  offset_set step;

  template <class Op, int Fields>
  WARPFOLD_DEVICE void operator()(const by_field<Op, Fields>& fields,
                                  const items<state_of<Op>, Fields>& totals, std::int64_t count,
                                  const offset_set& at) const {
    WARPFOLD_UNROLL
    for (int k = 0; k < Fields; ++k) write(fields.op, totals.item[k], count, at + step * k);
  }
};

template <int Fields = 2, class T, class Op, class Writer>
void launch_reduce_packed_columns(const grid_shape& grid, const row_work& work, const axis& columns,
                                  const source<typed_elements<T>>& from, const Op& op, const Writer& write,
                                  const bound_workspace& memory) {
  if constexpr (Fields < max_packed_columns) {
    if (columns.extent > Fields)
      return launch_reduce_packed_columns<Fields + 1>(grid, work, columns, from, op, write, memory);
  }
  launch_reduce_rows(grid, work, source<typed_elements<record<T, Fields>>>{from.arrays, {}},
                     by_field<Op, Fields>{op}, field_writer<Writer>{write, columns.stride}, memory);
}

}  // namespace warpfold::detail
