// Columns of a packed matrix with only a few, such as the coordinates of points. Each row is one element, and
// the matrix a flat array for reduce_rows.
#pragma once

#include <cstdint>

#include "warpfold/device/reduce_rows.cuh"
#include "warpfold/device/side_by_side.cuh"

namespace warpfold::detail::gpu {

inline constexpr int most_record_fields = 4;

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

inline bool has_records(const layout& shape) {
  if (shape.kept.size() != 1 || shape.reduced.size() != 1) return false;
  const axis& fields = shape.kept[0];
  return fields.extent > 1 && fields.extent <= most_record_fields && fields.stride.input == 1 &&
         shape.reduced[0].stride.input == fields.extent;
}

template <class T, int Fields = 2, class Op, class Writer>
void reduce_records(const T* input, const Op& op, const Writer& write, const layout& shape,
                    cudaStream_t stream) {
  if constexpr (Fields < most_record_fields) {
    if (shape.kept[0].extent > Fields) return reduce_records<T, Fields + 1>(input, op, write, shape, stream);
  }
  const layout flat{{}, {{shape.reduced[0].extent, {1, 0, 0, 0, 0}}}};
  reduce_rows(typed_source(reinterpret_cast<const record<T, Fields>*>(input), unchanged{}, flat),
              by_field<Op, Fields>{op}, field_writer<Writer>{write, shape.kept[0].stride}, flat, stream);
}

}  // namespace warpfold::detail::gpu
