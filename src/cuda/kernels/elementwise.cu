// The element-wise formulas. There is one kernel for each type of arithmetic, which branches on
// the formula and on the types of the arrays.
//
// A row is the output's innermost axis. Neighbouring threads take neighbouring values of a row, so that loads
// and stores coalesce at any alignment. Each thread takes several, evenly spaced along the row, so that it
// finds its place in the arrays only once for all of them.
#include "cuda/kernel_tables.hpp"
#include "warpfold/device/load/any_elements.cuh"
#include "warpfold/device/plan/indexer.hpp"
#include "warpfold/device/runtime/launch.cuh"
#include "warpfold/ops/formulas.hpp"

namespace warpfold::detail::gpu {
namespace {

constexpr int values_per_thread = 8;

template <class A>
constexpr dtype_set types_for = sizeof(A) == 8 ? float_types : float_types & ~set_of(dtype::float64);

struct elementwise_work {
  formula chosen;
  double constant;
  elementwise_arrays arrays;
  basic_indexer<elementwise_offsets> index;  // Its outputs are the rows.
  divider<std::int64_t> threads_per_row;
};

// The values that one thread takes.
struct thread_values {
  elementwise_offsets first;
  elementwise_offsets step;
  int count;

  // Reading past the last value gives that one again.
  [[nodiscard]] WARPFOLD_DEVICE clamped_run<strided_run<std::int64_t>> in(
      const void* data, int element_bytes, std::int64_t elementwise_offsets::* array) const {
    return {{static_cast<const unsigned char*>(data) + first.*array * element_bytes,
             step.*array * element_bytes, false},
            count - 1};
  }

  // An array that the call lacks leaves `values` as they are.
  template <class A>
  WARPFOLD_DEVICE void read(const elementwise_array& from, std::int64_t elementwise_offsets::* array,
                            A* values) const {
    if (from.data == nullptr) return;
    const int element_bytes = from.type == dtype::float64 ? 8 : from.type == dtype::float32 ? 4 : 2;
    any_elements<A, types_for<A>, 0>(from.type).template read<values_per_thread, 1>(
        values, in(from.data, element_bytes, array));
  }
};

template <class A>
__global__ void elementwise_kernel(const __grid_constant__ elementwise_work work) {
  const division<std::int64_t> place = work.threads_per_row.divide(grid_rank());
  const std::int64_t column = place.remainder;
  const std::int64_t spacing = work.threads_per_row.value();
  ptx::follow_previous_kernel();
  if (place.quotient >= work.index.outputs()) return;
  thread_values own = {work.index.output(place.quotient) + work.index.step() * column,
                       work.index.step() * spacing, 0};
  WARPFOLD_UNROLL
  for (int j = 0; j < values_per_thread; ++j) own.count += column + j * spacing < work.index.length() ? 1 : 0;

  const elementwise_arrays& arrays = work.arrays;
  A x[values_per_thread] = {};
  A y[values_per_thread] = {};
  A results[values_per_thread] = {};
  own.read(arrays.x, &elementwise_offsets::x, x);
  own.read(arrays.y, &elementwise_offsets::y, y);
  own.read(arrays.scale, &elementwise_offsets::scale, results);
  const std::uint32_t kept =
      arrays.mask.data == nullptr
          ? ~0U
          : read_flags<values_per_thread, 1>(own.in(arrays.mask.data, 1, &elementwise_offsets::mask));

  const A constant = convert<A>(work.constant);
  visit_formula(work.chosen, [&]<formula F>(formula_constant<F>) {
    WARPFOLD_UNROLL
    for (int j = 0; j < values_per_thread; ++j)
      results[j] = evaluate_formula(F, x[j], y[j], results[j], constant);
  });
  visit_storage<types_for<A>>(arrays.output.type, [&]<class T>(std::type_identity<T>) {
    T* const output = static_cast<T*>(arrays.output.data) + own.first.output;
    WARPFOLD_UNROLL
    for (int j = 0; j < values_per_thread; ++j) {
      if (j < own.count)
        output[j * own.step.output] = to_element<T>((kept >> j & 1) != 0 ? results[j] : A{0});
    }
  });
}

}  // namespace

void launch_elementwise(const elementwise_plan& call, cudaStream_t stream) {
  struct {
    per_axis<elementwise_axis> kept, reduced;
  } shape = {call.axes, {call.axes.back()}};
  shape.kept.erase(shape.kept.size() - 1);
  const basic_indexer<elementwise_offsets> index(shape);
  const auto threads_per_row = ceil_div<std::int64_t>(index.length(), values_per_thread);
  const elementwise_work work = {call.chosen, call.constant, call.arrays, index,
                                 divider<std::int64_t>(threads_per_row)};
  const grid_shape grid = thread_for_each(index.outputs() * threads_per_row);
  if (call.is_double) return launch<elementwise_kernel<double>>(grid, stream, work);
  launch<elementwise_kernel<float>>(grid, stream, work);
}

}  // namespace warpfold::detail::gpu
