// The evidence for the planners' tuning table. It halves and doubles each number in turn, and prints the
// range of the time ratios over the calls that the number can affect. A ratio above 1 means that the change
// is slower.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <exception>
#include <functional>
#include <string>
#include <vector>

#include "cuda/backend.hpp"
#include "gpu/check.hpp"
#include "gpu/kernels.hpp"
#include "gpu/shapes.hpp"

namespace bench {
namespace {

using namespace warpfold;
using detail::tuning_table;

constexpr device_id gpu = device_id::cuda();
constexpr std::int64_t mega = 1 << 20;
constexpr std::int64_t input_bytes = 2048 * mega;
constexpr std::int64_t output_bytes = 1024 * mega;

template <class T>
T* allocate(std::int64_t bytes) {
  void* data = nullptr;
  check(cudaMalloc(&data, bytes));
  return static_cast<T*>(data);
}

struct workload {
  std::string name;
  std::int64_t values;  // Of four bytes.
  std::function<void(const float* input, const tuning_table& tuning)> run;
};
using workloads = std::vector<workload>;

// Makes calls, and times them. Sums are of float32, and maxima of any type that those bits are read as. Its
// memory lasts until the program ends.
class workbench {
 public:
  workbench() {
    fill_random(input_, dtype::float32, input_bytes / 4, {}, nullptr);
    fill_mask(mask_, 256 * mega, 50, nullptr);
    check(cudaEventCreate(&start_));
    check(cudaEventCreate(&stop_));
  }

  [[nodiscard]] workload reduction_of(const extents& shape, const reduce_options& options,
                                      bool transposed = false, reduction op = reduction::sum) const {
    const auto run = [=, this](const float* data, const tuning_table& tuning) {
      const input_view input = view_of(data, shape, transposed);
      const output_view output(output_, dtype::float32, result_shape(input.shape(), options), gpu);
      const auto plan = detail::plan_reduction(op, {&input, 1}, {&output, 1}, options);
      detail::gpu::reduce(plan, tuning);
    };
    return {to_string(shape), detail::checked_size(shape, "shape"), run};
  }

  [[nodiscard]] workload scan_of(const extents& shape, const scan_options& options,
                                 bool transposed = false) const {
    const auto run = [=, this](const float* data, const tuning_table& tuning) {
      const input_view input = view_of(data, shape, transposed);
      detail::gpu::scan(
          detail::plan_scan(scan_op::sum, input, {output_, dtype::float32, input.shape(), gpu}, options),
          tuning);
    };
    return {to_string(shape), detail::checked_size(shape, "shape"), run};
  }

  [[nodiscard]] workload maximum_of(dtype type, const extents& shape, const axis_list& axes) const {
    const auto run = [=, this](const float* data, const tuning_table& tuning) {
      const reduce_options options = {.axes = axes};
      const input_view input(data, type, shape, gpu);
      const output_view output(output_, type, result_shape(shape, options), gpu);
      detail::gpu::reduce(detail::plan_reduction(reduction::max, {&input, 1}, {&output, 1}, options), tuning);
    };
    return typed_workload(type, shape, run);
  }

  [[nodiscard]] workload running_maximum_of(dtype type, const extents& shape, int axis) const {
    const auto run = [=, this](const float* data, const tuning_table& tuning) {
      detail::gpu::scan(detail::plan_scan(scan_op::max, {data, type, shape, gpu}, {output_, type, shape, gpu},
                                          {.axis = axis}),
                        tuning);
    };
    return typed_workload(type, shape, run);
  }

  // A backward call takes the input as its own gradient, and writes the weight's after the output.
  [[nodiscard]] workload rows_of(detail::row_operation operation, dtype type, const extents& shape) const {
    const auto run = [=, this](const float* data, const tuning_table& tuning) {
      const input_view input(data, type, shape, gpu);
      const input_view output(output_, type, shape, gpu);
      const input_view weight_gradient(output_ + 192 * mega, type, {shape[1]}, gpu);
      detail::row_views views = {.input = &input, .output = &output};
      if (operation == detail::row_operation::norm_backward) {
        views.gradient = &input;
        views.weight_gradient = &weight_gradient;
      }
      detail::gpu::run_rows(detail::plan_row_call(operation, {}, views, 1, {}), tuning);
    };
    return typed_workload(type, shape, run);
  }

  [[nodiscard]] workload selection_of(std::int64_t count) const {
    const auto run = [=, this](const float* data, const tuning_table& tuning) {
      detail::gpu::select(
          detail::plan_select({data, dtype::float32, {count}, gpu}, {mask_, dtype::boolean, {count}, gpu},
                              {output_ + 256, dtype::float32, {count}, gpu}, {output_, dtype::int64, {}, gpu},
                              {}),
          tuning);
    };
    return {to_string(extents{count}), count, run};
  }

  // Adds `make(shape, offsets)` for each distribution of segment lengths.
  template <class Make>
  static void add_segments(workloads& list, std::int64_t columns, const Make& make,
                           std::int64_t values = 64 * mega) {
    for_each_segmentation(static_cast<std::int32_t>(values / columns), [&](const segmentation& cut) {
      const std::int64_t count = std::ssize(cut.offsets);
      auto* const offsets = allocate<std::int32_t>(4 * count);
      check(cudaMemcpy(offsets, cut.offsets.data(), 4 * count, cudaMemcpyHostToDevice));
      list.push_back(make({cut.offsets.back(), columns}, view(offsets, {count}, gpu)));
      list.back().name = fmt::format("{} x{}", cut.name, columns);
    });
  }

  // The time with `changed` over that with the default table. The two take turns, and no input is in L2.
  double time_ratio(const workload& work, const tuning_table& changed) {
    std::array<double, 7> ratios{};
    for (double& ratio : ratios) ratio = time_batch(work, changed) / time_batch(work, detail::default_tuning);
    std::ranges::sort(ratios);
    if (first_results(work, changed) != first_results(work, detail::default_tuning))
      throw std::logic_error("a tuning number changed the result of " + work.name);
    return ratios[ratios.size() / 2];
  }

 private:
  // A transposed view has its first two axes swapped.
  static input_view view_of(const float* data, const extents& shape, bool transposed) {
    input_view packed(data, dtype::float32, shape, gpu);
    if (!transposed) return packed;
    return shape.size() == 2 ? packed.permute({1, 0}) : packed.permute({1, 0, 2});
  }

  template <class Run>
  static workload typed_workload(dtype type, const extents& shape, const Run& run) {
    return {fmt::format("{} {}", name(type), to_string(shape)),
            detail::checked_size(shape, "shape") * size_of(type) / 4, run};
  }

  double time_batch(const workload& work, const tuning_table& tuning) {
    // The host queues the calls while this runs, so that small ones are timed on the GPU.
    if (work.values < 16 * mega) check(cudaMemsetAsync(output_, 0, output_bytes));
    check(cudaEventRecord(start_));
    for (int call = 0; call < std::clamp<std::int64_t>(256 * mega / work.values, 2, 64); ++call) {
      if (4 * (cursor_ + work.values) > input_bytes) cursor_ = 0;
      work.run(input_ + cursor_, tuning);
      cursor_ += (work.values + 127) / 128 * 128;
    }
    check(cudaEventRecord(stop_));
    check(cudaEventSynchronize(stop_));
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, start_, stop_));
    return milliseconds;
  }

  std::vector<std::byte> first_results(const workload& work, const tuning_table& tuning) {
    std::vector<std::byte> bytes(mega / 4);
    check(cudaMemset(output_, 0, bytes.size()));
    work.run(input_, tuning);
    check(cudaMemcpy(bytes.data(), output_, bytes.size(), cudaMemcpyDeviceToHost));
    return bytes;
  }

  float* input_ = allocate<float>(input_bytes);
  std::byte* output_ = allocate<std::byte>(output_bytes + mega);
  bool* mask_ = allocate<bool>(256 * mega);
  std::int64_t cursor_ = 0;
  cudaEvent_t start_ = nullptr;
  cudaEvent_t stop_ = nullptr;
};

struct tuned_number {
  const char* name;
  int tuning_table::* field;
};

void vary(workbench& bench, const workloads& list, std::initializer_list<tuned_number> numbers) {
  for (const auto& [name, field] : numbers) {
    fmt::print("{:<34}", name);
    for (const int value : {detail::default_tuning.*field / 2, detail::default_tuning.*field * 2}) {
      tuning_table changed;
      changed.*field = value;
      try {
        std::vector<std::pair<double, std::string>> ratios;
        for (const workload& work : list) ratios.emplace_back(bench.time_ratio(work, changed), work.name);
        const auto [best, worst] = std::ranges::minmax(ratios);
        fmt::print(" | {}: {:.2f} {} to {:.2f} {}", value, best.first, best.second, worst.first,
                   worst.second);
      } catch (const error& refusal) {
        fmt::print(" | {}: {}", value, refusal.what());
      }
    }
    fmt::print("\n");
  }
}

#define NUMBER(field) \
  tuned_number { #field, &tuning_table::field }

// Matrices of a large and of a medium size, reduced or scanned by `make(shape)`.
template <class Make>
workloads matrices(std::initializer_list<std::int64_t> widths, const Make& make) {
  workloads list;
  for (const std::int64_t values : {256 * mega, 4 * mega}) {
    for (const std::int64_t width : widths)
      list.push_back(make({std::max<std::int64_t>(values / width, 1), std::min(width, values)}));
  }
  return list;
}

void vary_reductions(workbench& bench) {
  const auto rows = [&](const extents& shape) { return bench.reduction_of(shape, {.axes = {1}}); };
  const auto columns = [&](const extents& shape) { return bench.reduction_of(shape, {.axes = {0}}); };
  vary(bench, matrices({300, 400, 600, 900, 4096, 50'257, 256 * mega}, rows),
       {NUMBER(min_row_bytes), NUMBER(row_tiles_per_block), NUMBER(row_min_blocks_per_sm),
        NUMBER(row_max_blocks_per_sm)});
  vary(bench, matrices({20, 40, 100, 1025, 16'384, 24'000, 48'000, 1'400'000, 3'000'000}, columns),
       {NUMBER(min_columns), NUMBER(min_column_length), NUMBER(columns_per_block),
        NUMBER(column_blocks_per_sm), NUMBER(column_bytes_per_partial_byte)});

  workloads tiled = matrices({3, 24, 100, 384}, rows);
  std::ranges::copy(matrices({7, 33, 16'384}, columns), std::back_inserter(tiled));
  for (const std::int64_t side : {7, 56})
    tiled.push_back(bench.reduction_of({4 * mega / (side * side), 64, side, side}, {.axes = {0, 2, 3}}));
  vary(bench, tiled,
       {NUMBER(tile_bytes), NUMBER(tile_threads), NUMBER(tile_blocks_per_sm),
        NUMBER(input_bytes_per_partial_byte), NUMBER(negligible_partial_bytes)});

  workloads reordered;
  for (const std::int64_t length : {2, 3, 8, 16, 24, 40})
    reordered.push_back(bench.reduction_of({1440, 64 * mega / 1440 / length, length}, {.axes = {2}}, true));
  vary(bench, reordered, {NUMBER(max_transposing_output_bytes), NUMBER(transposing_run_bytes)});

  workloads transposed;
  for (const std::int64_t height : {20, 40, 100, 1000, 16'384, 50'257})
    transposed.push_back(bench.reduction_of({height, 64 * mega / height}, {}, true));
  vary(bench, transposed,
       {NUMBER(transposed_threads_per_sm), NUMBER(min_transposed_row),
        NUMBER(transposed_bytes_per_partial_byte), NUMBER(transposed_subtrees_per_thread)});

  workloads segments;
  for (const std::int64_t width : {1, 12, 24}) {
    workbench::add_segments(segments, width, [&](const extents& shape, const input_view& offsets) {
      return bench.reduction_of(shape, {.offsets = offsets});
    });
  }
  vary(bench, segments,
       {NUMBER(segment_tile_bytes), NUMBER(segment_prefetch_tiles), NUMBER(max_staged_segment_row_bytes),
        NUMBER(min_segment_subtree)});

  workloads wide_segments;
  const auto by_offsets = [&](const extents& shape, const input_view& offsets) {
    return bench.reduction_of(shape, {.offsets = offsets});
  };
  for (const std::int64_t width : {64, 1001}) {
    for (const std::int64_t values : {4 * mega, 64 * mega})
      workbench::add_segments(wide_segments, width, by_offsets, values);
  }
  vary(bench, wide_segments,
       {NUMBER(subtree_threads_per_sm), NUMBER(min_column_subtree), NUMBER(segment_threads_per_sm),
        NUMBER(segment_rows_per_thread)});
}

void vary_direct_reductions(workbench& bench) {
  workloads sizes;
  for (const std::int64_t values : {mega * 3 / 4, mega * 3 / 2, 6 * mega, 12 * mega}) {
    for (const std::int64_t width : {12, 1000}) {
      for (const int axis : {0, 1})
        sizes.push_back(bench.maximum_of(dtype::int32, {values / width, width}, {axis}));
    }
  }
  vary(bench, sizes, {NUMBER(max_small_values), NUMBER(max_medium_bytes), NUMBER(direct_threads_per_sm)});

  workloads small;
  for (const std::int64_t length : {6000, 12'000, 20'000, 40'000}) {
    small.push_back(bench.reduction_of({length}, {}));
    small.push_back(bench.reduction_of({length / 4, 8}, {.axes = {0}}));
  }
  vary(bench, small, {NUMBER(max_unsplit_row_tiles), NUMBER(direct_unsplit_batches)});

  workloads large;
  for (const std::int64_t width : {6, 12, 49, 721}) {
    large.push_back(bench.maximum_of(dtype::uint8, {256 * mega / width, width}, {1}));
    large.push_back(bench.maximum_of(dtype::int16, {mega / width, 128, width}, {0, 2}));
    large.push_back(bench.maximum_of(dtype::int64, {32 * mega / width, width}, {0}));
  }
  vary(bench, large,
       {NUMBER(min_vector_run), NUMBER(direct_values_per_thread), NUMBER(direct_vectors_per_thread),
        NUMBER(direct_row_bytes)});
}

void vary_staged_scans(workbench& bench) {
  workloads large;
  for (const dtype type : {dtype::uint8, dtype::bfloat16, dtype::int32}) {
    for (const std::int64_t width : {24, 197, 4555, 110'819}) {
      for (const int axis : {0, 1})
        large.push_back(bench.running_maximum_of(type, {256 * mega / size_of(type) / width, width}, axis));
    }
  }
  vary(bench, large,
       {NUMBER(staged_scan_bytes), NUMBER(staged_scan_blocks_per_sm), NUMBER(partial_store_bytes),
        NUMBER(staged_scan_cost), NUMBER(strided_scan_cost)});

  workloads transposed;
  for (const std::int64_t width : {24, 197, 4555, 110'819}) {
    for (const int axis : {0, 1})
      transposed.push_back(bench.scan_of({64 * mega / width, width}, {.axis = axis}, true));
  }
  vary(bench, transposed, {NUMBER(staged_tree_cost), NUMBER(staged_chunk_cost), NUMBER(staged_tile_cost)});

  workloads small;
  for (const std::int64_t length : {100, 200}) {
    for (const int axis : {0, 1}) small.push_back(bench.scan_of({length, length}, {.axis = axis}));
  }
  vary(bench, small, {NUMBER(max_small_staged_length)});
}

void vary_scans(workbench& bench) {
  workloads flat;
  workloads selections;
  for (const std::int64_t count : {mega, 3 * mega, 6 * mega, 16 * mega, 256 * mega}) {
    flat.push_back(bench.scan_of({count}, {}));
    selections.push_back(bench.selection_of(count));
  }
  vary(bench, flat, {NUMBER(scan_prefetch_tiles), NUMBER(single_wave_tiles_per_sm)});
  vary(bench, selections, {NUMBER(select_blocks_per_sm)});

  vary(bench,
       matrices({4500, 5500, 6500, 7500, 10'000},
                [&](const extents& shape) { return bench.scan_of(shape, {.axis = 1}); }),
       {NUMBER(max_idle_row_scan_percent)});

  workloads long_rows;
  for (const std::int64_t rows : {3, 6, 12, 24})
    long_rows.push_back(bench.scan_of({rows, (128 * mega / rows) | 1}, {.axis = 1}));
  vary(bench, long_rows, {NUMBER(max_deferring_tiles_across)});

  workloads segments;
  workbench::add_segments(segments, 1, [&](const extents& shape, const input_view& offsets) {
    return bench.scan_of(shape, {.offsets = offsets});
  });
  vary(bench, segments, {NUMBER(scan_subtree_bytes)});
}

void vary_rows(workbench& bench) {
  const auto rows = [&](detail::row_operation operation, std::int64_t values,
                        std::initializer_list<std::int64_t> lengths) {
    workloads list;
    for (const dtype type : {dtype::bfloat16, dtype::float32}) {
      for (const std::int64_t length : lengths)
        list.push_back(bench.rows_of(operation, type, {values / length, length}));
    }
    return list;
  };
  using enum detail::row_operation;
  vary(bench, rows(softmax, 64 * mega, {16, 64, 197, 1100, 2500}),
       {NUMBER(min_row_lanes), NUMBER(min_row_block_warps), NUMBER(max_narrow_row_warps),
        NUMBER(row_exchange_percent)});
  vary(bench, rows(softmax, 64 * mega, {5120, 11'008, 32'000, 50'257}), {NUMBER(row_cluster_percent)});
  vary(bench, rows(softmax, mega, {1024, 4096, 16'384, 32'000}),
       {NUMBER(max_row_block_warps), NUMBER(row_threads_per_sm)});
  vary(bench, rows(norm_backward, 16 * mega, {128, 768, 4096}), {NUMBER(column_sum_threads_per_sm)});
}

void vary_exact_sums(workbench& bench) {
  const auto rows = [&](const extents& shape) {
    return bench.reduction_of(shape, {.axes = {1}, .exact = true});
  };
  const auto columns = [&](const extents& shape) {
    return bench.reduction_of(shape, {.axes = {0}, .exact = true});
  };
  workloads tables = matrices({1024, 16'384, 256 * mega}, rows);
  std::ranges::copy(matrices({3, 64}, columns), std::back_inserter(tables));
  tables.push_back(rows({1, mega}));
  vary(bench, tables,
       {NUMBER(exact_warp_bytes), NUMBER(exact_min_block_bytes), NUMBER(exact_warps_per_sm),
        NUMBER(exact_batches_per_warp), NUMBER(exact_min_split), NUMBER(exact_unsplit_waves)});

  workloads short_sums = matrices({4, 33, 700, 1500}, rows);
  for (const std::int64_t outputs : {12'000, 24'000}) short_sums.push_back(rows({outputs, 100}));
  workbench::add_segments(short_sums, 1, [&](const extents& shape, const input_view& offsets) {
    return bench.reduction_of(shape, {.offsets = offsets, .exact = true});
  });
  vary(bench, short_sums,
       {NUMBER(exact_slot_bytes), NUMBER(exact_longest_over_mean), NUMBER(max_interval_length),
        NUMBER(min_interval_outputs), NUMBER(fallback_partial_bytes), NUMBER(fallback_blocks_per_sm)});

  workloads variances;
  for (const std::int64_t outputs : {12, 24})
    variances.push_back(
        bench.reduction_of({outputs, 100}, {.axes = {1}, .exact = true}, false, reduction::var));
  vary(bench, variances, {NUMBER(min_interval_variances)});
}

}  // namespace
}  // namespace bench

int main() try {
  warpfold::detail::gpu::require_device(0);
  bench::workbench bench;
  bench::vary_reductions(bench);
  bench::vary_direct_reductions(bench);
  bench::vary_scans(bench);
  bench::vary_staged_scans(bench);
  bench::vary_rows(bench);
  bench::vary_exact_sums(bench);
  return 0;
} catch (const std::exception& failure) {
  static_cast<void>(std::fprintf(stderr, "warpfold_tuning: %s\n", failure.what()));
  return 1;
}
