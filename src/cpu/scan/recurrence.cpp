// The linear recurrence. Threads take independent sequences, and walk along them a tile at a time.
#include "cpu/scan/recurrence.hpp"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdlib>

#include "cpu/backend.hpp"
#include "cpu/runtime/float_environment.hpp"
#include "cpu/runtime/thread_budget.hpp"
#include "warpfold/device/plan/indexer.hpp"

namespace warpfold::detail::cpu {
namespace {

// `A` is the type of the arithmetic.
template <class A>
class recurrence_job {
 public:
  recurrence_job(const recurrence_plan& plan, const target& simd)
      : plan_(plan),
        simd_(simd),
        kernel_(simd.recurrence(dtype_of<A>)),
        along_(plan.shape.reduced[0]),
        index_(plan.shape),
        across_(plan.shape.kept.empty() ? axis{1} : plan.shape.kept.back()),
        width_(choose_width()),
        groups_across_(ceil_div<std::int64_t>(across_.extent, width_)) {}

  void run() const {
    const std::int64_t values = index_.outputs() * along_.extent;
    const std::int64_t groups = index_.outputs() / across_.extent * groups_across_;
    const std::int64_t items = groups * (plan_.segments ? plan_.segments->count : 1);
    const int threads = affordable_threads(useful_threads(values, sizeof(A)), sizeof(buffers),
                                           values * plan_.b.element_bytes);
    auto* const scratch = reinterpret_cast<buffers*>(thread_scratch(threads * std::int64_t{sizeof(buffers)}));
    const auto per_task = ceil_div<std::int64_t>(items, std::int64_t{threads} * tasks_per_thread);
    parallel_for(ceil_div(items, per_task), threads, [&](std::int64_t task, int thread) {
      const default_float_environment environment;
      for (std::int64_t item = task * per_task; item < std::min(items, (task + 1) * per_task); ++item)
        run_group(item % groups, item / groups, scratch[thread]);
    });
  }

 private:
  static constexpr int tile_values = 2048;
  static constexpr int tasks_per_thread = 16;

  struct alignas(cache_line_bytes) buffers {
    A a[tile_values];
    A b[tile_values];
    A staging[tile_values];  // For elements of a narrower type.
    A initial[max_recurrence_lanes];
    A subtrees[64 * 2 * max_recurrence_lanes];
  };

  struct tile_shape {
    int positions;
    int sequences;
    int lanes;

    // The values that the kernel and the conversions touch.
    [[nodiscard]] int padded_size() const { return round_up(positions * lanes, conversion_step); }
  };

  // How many sequences go side by side. Long rows are faster on their own than transposed.
  [[nodiscard]] int choose_width() const {
    const bool are_columns = std::abs(across_.stride.input) < std::abs(along_.stride.input);
    if (across_.extent < recurrence_step / 4 || (!are_columns && along_.extent >= 256)) return 1;
    return max_recurrence_lanes;
  }

  void run_group(std::int64_t group, std::int64_t segment, buffers& own) const {
    const std::int64_t first = group % groups_across_ * width_;
    const auto sequences = static_cast<int>(std::min<std::int64_t>(width_, across_.extent - first));
    const int lanes = sequences == 1 ? 1 : round_up(sequences, recurrence_step);
    const offset_set origin = index_.output(group / groups_across_ * across_.extent + first);
    const std::int64_t start = plan_.segments ? (*plan_.segments)[segment] : 0;
    const std::int64_t stop = plan_.segments ? (*plan_.segments)[segment + 1] : along_.extent;
    const recurrence_terms& terms = plan_.terms;
    for (int lane = 0; terms.has_initial && lane < lanes; ++lane)
      own.initial[lane] = lane < sequences ? terms.initial_at<A>(origin + across_.stride * lane, segment) : 0;

    const int height = floor_power(tile_values / lanes);
    std::uint64_t number = 0;
    for (std::int64_t position = start; position < stop; position += height, ++number) {
      const tile_shape shape = {static_cast<int>(std::min<std::int64_t>(height, stop - position)), sequences,
                                lanes};
      const offset_set at = origin + along_.stride * position;
      load(terms.a, &offset_set::partner, at, shape, own.a, own.staging);
      load(plan_.b, &offset_set::input, at, shape, own.b, own.staging);
      kernel_({.a = own.a,
               .b = own.b,
               .positions = shape.positions,
               .lanes = lanes,
               .number = number,
               .is_last = stop - position <= height,
               .initial = terms.has_initial && number == 0 ? own.initial : nullptr,
               .subtrees = own.subtrees});
      store(own.b, shape, at.output, own.staging);
    }
  }

  // The padding becomes zeros.
  void load(const recurrence_term& term, std::int64_t offset_set::* field, const offset_set& at,
            const tile_shape& shape, A* values, A* staging) const {
    const int size = shape.padded_size();
    if (term.data == nullptr) {
      std::fill_n(values, size, convert<A>(term.number));
      return;
    }
    const bool converts = term.type != dtype_of<A>;
    auto* const elements = reinterpret_cast<std::byte*>(converts ? staging : values);
    const int filled = shape.sequences == shape.lanes ? shape.positions * shape.lanes : 0;
    std::fill(elements + filled * term.element_bytes, elements + size * term.element_bytes, std::byte{0});
    simd_.mover(term.element_bytes, array_side::source)(term.address(at.*field), elements,
                                                        {shape.positions, along_.stride.*field, shape.lanes},
                                                        {shape.sequences, across_.stride.*field, 1});
    if (converts) simd_.loader(term.type, dtype_of<A>)(elements, values, {1, 0, 0}, {size, 1, 1});
  }

  void store(const A* results, const tile_shape& shape, std::int64_t offset, A* staging) const {
    const bool converts = plan_.result_type != dtype_of<A>;
    if (converts)
      simd_.storer(dtype_of<A>, plan_.result_type)(results, staging, {1, 0, 0}, {shape.padded_size(), 1, 1});
    const int bytes = size_of(plan_.result_type);
    simd_.mover(bytes, array_side::destination)(
        converts ? staging : results, static_cast<std::byte*>(plan_.output) + offset * bytes,
        {shape.positions, shape.lanes, along_.stride.output}, {shape.sequences, 1, across_.stride.output});
  }

  const recurrence_plan& plan_;
  const target& simd_;
  recurrence_function* kernel_;
  axis along_;
  indexer index_;
  axis across_;
  int width_;
  std::int64_t groups_across_;
};

}  // namespace

void linear_recurrence(const recurrence_plan& plan, const target& simd) {
  if (plan.result_type == dtype::float64) return recurrence_job<double>(plan, simd).run();
  recurrence_job<float>(plan, simd).run();
}

}  // namespace warpfold::detail::cpu
