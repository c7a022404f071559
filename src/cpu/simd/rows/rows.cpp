// The kernels of softmax, the norms and cross-entropy.
#include <cstdint>

#include "cpu/simd/rows/held_row.hpp"
#include "cpu/simd/rows/streamed_row.hpp"

WARPFOLD_TARGET_BEGIN
namespace warpfold::detail::cpu::WARPFOLD_TARGET {
namespace {

// A short row takes a few dozen cycles, so a call or a spill would show.
template <class Op, class Row>
[[gnu::flatten, gnu::noinline]] void run_on_each_row(row_task& task) {
  Row row(task);
  for (std::int64_t index = task.first_row; index < task.end_row; ++index) {
    row.move_to(index);
    Op::run(row);
  }
}

template <class A>
struct operation_runner {
  row_task& task;

  template <class Op>
  void operator()(Op /*operation*/) const {
    const bool is_held = task.tiling.length > 0 && task.tiling.length == task.tiling.chunk_length;
    is_held ? run_on_each_row<Op, held_row<A>>(task) : run_on_each_row<Op, streamed_row<A>>(task);
  }
};

template <class A>
void run_operation(row_task& task) {
  visit_row_operation(task.call->operation, operation_runner<A>{task});
}

template <class A>
void standardise_rows(row_task& task, void* standardisers) {
  streamed_row<A> row(task);
  for (std::int64_t index = task.first_row; index < task.end_row; ++index) {
    row.move_to(index);
    static_cast<standardiser<A>*>(standardisers)[index] = standardiser_of(row, row.load(row_operand::input));
  }
}

template <class A>
void sum_strip(row_task& task, const void* standardisers, std::int64_t column) {
  for (std::int64_t row = task.first_row; row < task.end_row; ++row) {
    push_column_terms(task, row, task.tiling.chunk_at(column),
                      static_cast<const standardiser<A>*>(standardisers)[row],
                      {static_cast<const A*>(task[row_operand::input].read(row, column))},
                      {static_cast<const A*>(task[row_operand::gradient].read(row, column))});
  }
}

template <class A>
constexpr row_kernels row_kernels_of = {run_operation<A>, standardise_rows<A>, sum_strip<A>};

}  // namespace

row_kernels find_row_kernels(dtype real) {
  return real == dtype::float64 ? row_kernels_of<double> : row_kernels_of<float>;
}

}  // namespace warpfold::detail::cpu::WARPFOLD_TARGET
WARPFOLD_TARGET_END
