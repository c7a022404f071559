// The element-wise formulas. Threads take runs of the output, and work on them a tile at a time.
#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "cpu/backend.hpp"
#include "cpu/copy/reader.hpp"
#include "cpu/copy/scatter.hpp"
#include "cpu/runtime/float_environment.hpp"
#include "cpu/runtime/thread_budget.hpp"
#include "plan/simplify.hpp"

namespace warpfold::detail::cpu {
namespace {

constexpr std::int64_t elementwise_tile_length = 1024;

// The axes as one array sees them. Alone, it can often merge more of them than all the arrays together.
layout layout_for(const elementwise_plan& plan, std::int64_t elementwise_offsets::* array) {
  layout shape;
  for (const elementwise_axis& each : plan.axes) shape.reduced.push_back({each.extent, {each.stride.*array}});
  merge_axes(shape.reduced);
  if (shape.reduced.empty()) shape.reduced.push_back({1});
  return shape;
}

index_range range_in(const layout& shape, std::int64_t first, std::int64_t count) {
  return {{shape.reduced.begin(), shape.reduced.end()}, first, count};
}

constexpr index_range only_row = {unit_axis, 0, 1};

// Gives tiles of one input as contiguous values of type V.
template <class V>
class elementwise_input {
 public:
  elementwise_input(const elementwise_plan& plan, const elementwise_array& array,
                    std::int64_t elementwise_offsets::* strides, const target& simd)
      : shape_(layout_for(plan, strides)),
        exists_(array.data != nullptr),
        reader_(array.data, exists_ ? array.type : value_type, value_type, &offset_set::input, shape_, simd) {
  }

  [[nodiscard]] std::int64_t buffer_bytes() const { return reader_.buffer_bytes(elementwise_tile_length); }

  const V* read(std::int64_t first, std::int64_t count, std::byte* buffer) const {
    if (!exists_) return nullptr;
    const index_range range = range_in(shape_, first, count);
    if (shape_.reduced.back().stride.input != 0 || !range.is_straight()) return read(range, buffer);
    const V repeated = *read(range_in(shape_, first, 1), buffer);
    std::fill_n(reinterpret_cast<V*>(buffer), count, repeated);
    return reinterpret_cast<const V*>(buffer);
  }

 private:
  static constexpr dtype value_type = sizeof(V) == 1 ? dtype::boolean : dtype_of<V>;

  const V* read(const index_range& range, std::byte* buffer) const {
    return static_cast<const V*>(reader_.read({{}, only_row, range, direction::rows}, buffer).values.data);
  }

  layout shape_;
  bool exists_;
  reader reader_;
};

// `A` is the type of the arithmetic.
template <class A>
class elementwise_job {
 public:
  elementwise_job(const elementwise_plan& plan, const target& simd)
      : plan_(plan),
        kernel_(simd.elementwise(plan.chosen, dtype_of<A>)),
        x_(plan, plan.arrays.x, &elementwise_offsets::x, simd),
        y_(plan, plan.arrays.y, &elementwise_offsets::y, simd),
        scale_(plan, plan.arrays.scale, &elementwise_offsets::scale, simd),
        mask_(plan, plan.arrays.mask, &elementwise_offsets::mask, simd),
        output_shape_(layout_for(plan, &elementwise_offsets::output)),
        writer_(simd, dtype_of<A>, plan.arrays.output.type),
        buffer_bytes_(std::max({x_.buffer_bytes(), y_.buffer_bytes(), scale_.buffer_bytes()})) {}

  void run() const {
    const std::int64_t size = index_count(plan_.axes);
    const int threads = useful_threads(size, sizeof(A));
    const std::int64_t thread_bytes = buffers_per_thread * buffer_bytes_;
    std::byte* const scratch = thread_scratch(threads * thread_bytes);
    const std::int64_t per_task = round_up(
        ceil_div<std::int64_t>(size, std::int64_t{threads} * tasks_per_thread), elementwise_tile_length);
    parallel_for(ceil_div(size, per_task), threads, [&](std::int64_t task, int thread) {
      const default_float_environment environment;
      const std::int64_t end = std::min(size, (task + 1) * per_task);
      for (std::int64_t first = task * per_task; first < end; first += elementwise_tile_length)
        run_tile(first, std::min(elementwise_tile_length, end - first), scratch + thread * thread_bytes);
    });
  }

 private:
  static constexpr int tasks_per_thread = 4;
  static constexpr int buffers_per_thread = 6;  // For the four inputs, the results and their conversion.

  void run_tile(std::int64_t first, std::int64_t count, std::byte* buffers) const {
    const auto buffer = [&](int number) { return buffers + number * buffer_bytes_; };
    const index_range range = range_in(output_shape_, first, count);
    const bool is_direct = !writer_.converts() && range.is_contiguous(&offset_set::input);
    A* const results = is_direct ? static_cast<A*>(plan_.arrays.output.data) + range.start().input
                                 : reinterpret_cast<A*>(buffer(4));
    kernel_({.x = x_.read(first, count, buffer(0)),
             .y = y_.read(first, count, buffer(1)),
             .scale = scale_.read(first, count, buffer(2)),
             .mask = mask_.read(first, count, buffer(3)),
             .constant = plan_.constant,
             .results = results,
             .count = count});
    if (!is_direct)
      writer_.store({results, count, buffer(5)}, {}, only_row, range, plan_.arrays.output.data,
                    &offset_set::input);
  }

  const elementwise_plan& plan_;
  elementwise_function* kernel_;
  elementwise_input<A> x_, y_, scale_;
  elementwise_input<std::uint8_t> mask_;
  layout output_shape_;
  scatterer writer_;
  std::int64_t buffer_bytes_;
};

}  // namespace

void elementwise(const elementwise_plan& plan, const target& simd) {
  if (plan.is_double) return elementwise_job<double>(plan, simd).run();
  elementwise_job<float>(plan, simd).run();
}

}  // namespace warpfold::detail::cpu
