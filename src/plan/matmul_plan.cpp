#include "plan/matmul_plan.hpp"

#include <cstdlib>
#include <utility>

#include "plan/simplify.hpp"
#include "plan/views.hpp"

namespace warpfold::detail {
namespace {

// Both back ends handle a few rows well, and waste most of a tile on a few columns.
constexpr std::int64_t short_side = 32;

// The stride of the axis that is `back` places from the end, or 0 if the array has no such axis.
template <class T>
std::int64_t stride_from_end(const view<T>& array, int back) {
  return back <= array.rank() ? stride_of(&array, array.rank() - back) : 0;
}

// Joins to `side` the batch axes that continue it, and along which `other` repeats.
void extend_by_batch(matmul_axis& side, per_axis<matmul_axis>& batch, std::int64_t matmul_offsets::* other) {
  for (int i = batch.size() - 1; i >= 0; --i) {
    if (batch[i].stride.*other != 0) continue;
    if (side.extent == 1) side.stride = batch[i].stride;
    if (batch[i].stride != side.stride * side.extent) continue;
    side.extent *= batch[i].extent;
    batch.erase(i);
  }
}

// (a b)' = b' a'. The order of its two factors does not change an FMA.
void transpose(matmul_call& call) {
  std::swap(call.a, call.b);
  std::swap(call.rows, call.columns);
  for (matmul_axis* each : {&call.rows, &call.columns, &call.inner})
    std::swap(each->stride.a, each->stride.b);
  for (matmul_axis& each : call.batch) std::swap(each.stride.a, each.stride.b);
}

}  // namespace

matmul_call plan_matmul(const input_view& a, const input_view& b, const output_view& output,
                        const launch_options& launch) {
  const bool has_rows = a.rank() > 1;
  const bool has_columns = b.rank() > 1;
  const int batch_rank = greater(greater(a.rank(), b.rank()) - 2, 0);
  per_axis<matmul_axis> batch;
  for (int i = 0; i < batch_rank; ++i) {
    const int back = batch_rank + 2 - i;
    batch.push_back(
        {output.shape()[i], {stride_of(&output, i), stride_from_end(a, back), stride_from_end(b, back)}});
  }
  const matmul_offsets origin = sort_into_memory_order(batch);
  merge_axes(batch);

  matmul_axis rows = {1};
  matmul_axis columns = {1};
  if (has_rows)
    rows = {output.shape()[batch_rank], {stride_of(&output, batch_rank), stride_from_end(a, 2), 0}};
  if (has_columns) columns = {output.shape().back(), {stride_from_end(output, 1), 0, stride_from_end(b, 1)}};
  extend_by_batch(rows, batch, &matmul_offsets::b);
  extend_by_batch(columns, batch, &matmul_offsets::a);

  matmul_call call = {
      .a = start_of(&a, origin.a),
      .b = start_of(&b, origin.b),
      .output = start_of(&output, origin.output),
      .type = a.dtype(),
      .batch = batch,
      .rows = rows,
      .columns = columns,
      .inner = {a.shape().back(), {0, stride_from_end(a, 1), stride_from_end(b, has_columns ? 2 : 1)}},
      .device = a.device(),
      .launch = launch};
  if (lesser(rows.extent, columns.extent) <= short_side
          ? columns.extent < rows.extent
          : std::abs(rows.stride.output) < std::abs(columns.stride.output))
    transpose(call);
  return call;
}

}  // namespace warpfold::detail
