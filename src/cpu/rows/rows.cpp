// The driver of softmax, the norms and cross-entropy. Threads share the rows. The gradient of a weight is the
// tree over the rows, so each task takes an aligned block of 2^k of them, whose sums are a subtree.
#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "cpu/backend.hpp"
#include "cpu/copy/scatter.hpp"
#include "cpu/rows/task.hpp"
#include "cpu/runtime/float_environment.hpp"
#include "cpu/runtime/ordered_section.hpp"
#include "cpu/runtime/thread_budget.hpp"

namespace warpfold::detail::cpu {
namespace {

row_tiling tile_rows_of(const row_call& call, std::int64_t chunk_length) {
  const dtype real = call.is_double ? dtype::float64 : dtype::float32;
  const auto& [length, stride] = call.shape.along();
  const std::int64_t rows = index_count(call.shape.kept);
  if (length > chunk_length) return {real, rows, length, chunk_length, 1};

  const std::int64_t row_bytes = greater<std::int64_t>(length, 1) * size_of(real);
  const bool is_strided = std::max({std::abs(stride.input), std::abs(stride.gradient), std::abs(stride.mask),
                                    std::abs(stride.output)}) > 1;
  const std::int64_t least =
      is_strided ? lesser(tuning::min_copied_rows, tuning::max_row_tile_bytes / row_bytes) : 1;
  return {real, rows, length, length, lesser(greater(tuning::row_tile_bytes / row_bytes, least), rows)};
}

// The stacks for `rows` rows of `length` columns.
class stack_layout {
 public:
  stack_layout() = default;
  stack_layout(const row_call& call, dtype real, std::int64_t rows, std::int64_t length)
      : level_bytes_(padded_bytes(length, real)) {
    const std::int64_t levels = std::bit_width(static_cast<std::uint64_t>(greater<std::int64_t>(rows, 1)));
    for (int i = 0; i < 2; ++i) bytes_[i] = call.columns[i].exists() ? levels * level_bytes_ : 0;
  }

  [[nodiscard]] std::int64_t bytes() const { return bytes_[0] + bytes_[1]; }
  [[nodiscard]] column_stacks at(std::byte* memory) const {
    return {{bytes_[0] > 0 ? memory : nullptr, bytes_[1] > 0 ? memory + bytes_[0] : nullptr}, level_bytes_};
  }

 private:
  std::int64_t level_bytes_ = 0;
  std::int64_t bytes_[2] = {};
};

// Makes the tasks of one pass over the rows, each in the scratch of its thread.
class task_maker {
 public:
  task_maker(const row_call& call, const row_tiling& tiling, const target& simd)
      : blank_{&call, tiling, arrays_of(call, tiling, simd, std::make_integer_sequence<int, row_operands>{})},
        chunk_bytes_(padded_bytes(tiling.chunk_length, tiling.real)),
        partials_bytes_(padded_bytes(tiling.chunk_length / 4, tiling.real)) {
    for (const tiled_array& each : blank_.arrays) {
      array_bytes_ += each.buffer_bytes();
      staging_bytes_ = greater(staging_bytes_, each.staging_bytes());
    }
  }

  [[nodiscard]] std::int64_t bytes() const {
    return staging_bytes_ + array_bytes_ + 2 * partials_bytes_ + (has_mask() ? 3 : 1) * chunk_bytes_;
  }

  [[nodiscard]] row_task make(std::byte* scratch, std::int64_t first_row, std::int64_t rows) const {
    row_task task = blank_;
    task.first_row = first_row;
    task.end_row = lesser(first_row + rows, task.tiling.rows);
    std::byte* next = scratch + staging_bytes_;
    for (tiled_array& each : task.arrays)
      each.begin(std::exchange(next, next + each.buffer_bytes()), scratch, task.end_row);
    for (std::byte*& each : task.partials) each = std::exchange(next, next + partials_bytes_);
    task.kept = next;
    if (has_mask()) task.masked = {next + chunk_bytes_, next + 2 * chunk_bytes_};
    return task;
  }

 private:
  template <int... Operand>
  static std::array<tiled_array, row_operands> arrays_of(const row_call& call, const row_tiling& tiling,
                                                         const target& simd,
                                                         std::integer_sequence<int, Operand...> /*all*/) {
    return {tiled_array(call, static_cast<row_operand>(Operand), tiling, simd)...};
  }

  [[nodiscard]] bool has_mask() const { return blank_.call->arrays[row_operand::mask].exists(); }

  row_task blank_;
  std::int64_t chunk_bytes_;
  std::int64_t partials_bytes_;
  std::int64_t array_bytes_ = 0;
  std::int64_t staging_bytes_ = 0;
};

// A task takes 12 KiB of stack. The passes are not inlined, or one frame would hold the tasks of them all.
template <class A>
class row_driver {
 public:
  row_driver(const row_call& call, const target& simd)
      : call_(call),
        simd_(simd),
        tiling_(tile_rows_of(call, tuning::row_chunk_length)),
        kernels_(simd.rows(tiling_.real)),
        tasks_(call, tiling_, simd),
        input_bytes_(tiling_.rows * tiling_.length * size_of(call.arrays[row_operand::input].type)),
        threads_(useful_threads(tiling_.rows * tiling_.length, sizeof(A))) {}

  void run() {
    if (!call_.sums_columns()) {
      limit_threads(tasks_.bytes(), tiling_.rows);
      return for_each_block(thread_scratch(threads_ * tasks_.bytes()), kernels_.run);
    }
    const stack_layout whole(call_, tiling_.real, tiling_.rows, tiling_.length);
    const bool fits =
        tiling_.chunk_length == tiling_.length && whole.bytes() <= partials_budget_for(input_bytes_);
    fits ? sum_columns_with_rows(whole) : sum_columns_in_strips();
  }

 private:
  void limit_threads(std::int64_t bytes_each, std::int64_t most) {
    threads_ = static_cast<int>(
        clamp<std::int64_t>(most, 1, affordable_threads(threads_, bytes_each, input_bytes_)));
  }

  [[nodiscard]] std::int64_t block_rows() const {
    const std::int64_t block_count = threads_ == 1 ? 1 : threads_ * tuning::tasks_per_thread;
    return ceil_power(greater(ceil_div(tiling_.rows, block_count), tiling_.tile_rows));
  }

  template <class Kernel>
  [[gnu::noinline]] void for_each_block(std::byte* scratch, const Kernel& kernel) const {
    const std::int64_t rows = block_rows();
    parallel_for(ceil_div(tiling_.rows, rows), threads_, [&](std::int64_t index, int thread) {
      row_task task = tasks_.make(scratch + thread * tasks_.bytes(), index * rows, rows);
      kernel(task);
    });
  }

  // One pass. Each block sums its own rows, and the blocks join the shared stacks in order.
  [[gnu::noinline]] void sum_columns_with_rows(const stack_layout& layout) {
    const std::int64_t length = tiling_.length;
    const std::int64_t own_bytes = tasks_.bytes() + layout.bytes();
    limit_threads(own_bytes, tiling_.rows);
    const std::int64_t rows = block_rows();
    const std::int64_t block_count = ceil_div(tiling_.rows, rows);
    const stack_layout shared_layout(call_, tiling_.real, block_count, length);
    std::byte* const scratch = thread_scratch(threads_ * own_bytes + shared_layout.bytes());
    const column_stacks shared = shared_layout.at(scratch + threads_ * own_bytes);

    ordered_section in_order;
    parallel_for(block_count, threads_, [&](std::int64_t index, int thread) {
      std::byte* const own = scratch + thread * own_bytes;
      row_task task = tasks_.make(own, index * rows, rows);
      task.columns = layout.at(own + tasks_.bytes());
      kernels_.run(task);
      in_order.run(index, [&] {
        for (int stack = 0; stack < 2; ++stack) {
          if (shared.each[stack] != nullptr)
            push(shared, stack, index, total(task.columns, stack, task.end_row - task.first_row, length));
        }
      });
    });
    // The threads' memory is free by now, and each thread's holds a chunk.
    write_columns(shared, block_count, 0, length, scratch);
  }

  // Three passes, for rows whose stacks would be too large. The columns come before the input's gradient,
  // which may overwrite their terms.
  [[gnu::noinline]] void sum_columns_in_strips() {
    const row_tiling narrow = tile_rows_of(call_, tuning::column_strip_length);
    const task_maker strips(call_, narrow, simd_);
    const stack_layout layout(call_, tiling_.real, tiling_.rows, narrow.chunk_length);
    const std::int64_t strip_count = ceil_div(tiling_.length, narrow.chunk_length);
    const std::int64_t own_bytes = greater(tasks_.bytes(), strips.bytes() + layout.bytes());
    limit_threads(own_bytes, greater(tiling_.rows, strip_count));
    std::byte* const scratch =
        thread_scratch(threads_ * own_bytes + tiling_.rows * std::int64_t{sizeof(standardiser<A>)});
    void* const standardisers = scratch + threads_ * own_bytes;

    for_each_block(scratch, [&](row_task& task) { kernels_.standardise(task, standardisers); });
    parallel_for(strip_count, threads_, [&](std::int64_t strip, int thread) {
      std::byte* const own = scratch + thread * own_bytes;
      const std::int64_t column = strip * narrow.chunk_length;
      row_task task = strips.make(own, 0, tiling_.rows);
      task.columns = layout.at(own + strips.bytes());
      kernels_.sum_columns(task, standardisers, column);
      write_columns(task.columns, tiling_.rows, column, narrow.chunk_at(column), task.kept);
    });
    for_each_block(scratch, kernels_.run);
  }

  static void add_to(A* sums, const A* terms, std::int64_t length) {
    for (std::int64_t i = 0; i < length; ++i) sums[i] = add(terms[i], sums[i]);
  }

  // Gives a stack of `count` rows one more.
  void push(const column_stacks& stacks, int stack, std::int64_t count, const A* row) const {
    const int top = std::countr_one(static_cast<std::uint64_t>(count));
    A* const sums = stacks.level<A>(stack, top);
    std::copy_n(row, tiling_.length, sums);
    for (int level = 0; level < top; ++level) add_to(sums, stacks.level<A>(stack, level), tiling_.length);
  }

  // Joins the subtrees of a stack of `count` rows, from the smallest, in the place of that one.
  static A* total(const column_stacks& stacks, int stack, std::int64_t count, std::int64_t length) {
    auto levels = static_cast<std::uint64_t>(count);
    A* const sums = stacks.level<A>(stack, count == 0 ? 0 : std::countr_zero(levels));
    if (count == 0) std::fill_n(sums, length, A{0});
    while ((levels &= levels - 1) != 0)
      add_to(sums, stacks.level<A>(stack, std::countr_zero(levels)), length);
    return sums;
  }

  void write_columns(const column_stacks& stacks, std::int64_t count, std::int64_t column,
                     std::int64_t length, std::byte* staging) const {
    for (int stack = 0; stack < 2; ++stack) {
      const column_output& output = call_.columns[stack];
      if (!output.exists()) continue;
      A* const sums = total(stacks, stack, count, length);
      std::transform(sums, sums + length, sums, [](A sum) { return canonical(sum); });
      const axis along = {tiling_.length, {.output = output.stride}};
      scatterer(simd_, tiling_.real, output.type)
          .store({sums, length, staging}, {}, {unit_axis, 0, 1}, {{&along, 1}, column, length}, output.data,
                 &offset_set::output);
    }
  }

  const row_call& call_;
  const target& simd_;
  row_tiling tiling_;
  row_kernels kernels_;
  task_maker tasks_;
  std::int64_t input_bytes_;
  int threads_;
};

}  // namespace

void run_rows(const row_plan& plan, const target& simd) {
  const default_float_environment environment;
  plan.is_double ? row_driver<double>(plan, simd).run() : row_driver<float>(plan, simd).run();
}

}  // namespace warpfold::detail::cpu
