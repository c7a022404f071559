// Merging and rounding exact accumulators in device memory, and the ways to add to them that are no
// reduction.
#include "cuda/kernel_tables.hpp"
#include "warpfold/device/exact/list.cuh"

namespace warpfold::detail::gpu {
namespace {

// A thread takes each word of a single accumulator.
__global__ void exact_merge_kernel(std::int64_t* words, const std::int64_t* other, int count) {
  const auto word = static_cast<int>(threadIdx.x);
  ptx::follow_previous_kernel();
  std::int64_t merged = 0;
  if (word == exact::word::states) {
    merged = exact::merged_states(words, other);
  } else if (word < count) {
    merged = add(words[word], other[word]);
  }
  __syncthreads();
  if (word < count) words[word] = merged;
}

// In the next two kernels a thread takes each cell, and has its words in shared memory.
grid_shape thread_for_each_cell(const exact::field& field) {
  const int bytes = exact_table_shape{field.form.words()}.word_pitch() * 8;
  const int threads = clamp(floor_power(max_shared_bytes / 2 / bytes), +warp_size, 128);
  return {ceil_div<std::int64_t>(field.cells, threads), threads, threads * bytes};
}

WARPFOLD_DEVICE std::int64_t* own_words(const exact::field& field) {
  return dynamic_shared<std::int64_t>(0) + threadIdx.x * exact_table_shape{field.form.words()}.word_pitch();
}

__global__ void merge_cells_kernel(exact::field field, std::int64_t* cells, exact::field other,
                                   const std::int64_t* other_cells) {
  ptx::follow_previous_kernel();
  if (grid_rank() >= field.cells) return;
  other.load(other_cells + grid_rank(), own_words(field));
  field.add(cells + grid_rank(), own_words(field));
}

__global__ void round_cells_kernel(exact::field field, const std::int64_t* cells,
                                   const __grid_constant__ indexer index, exact_target target) {
  ptx::follow_previous_kernel();
  if (grid_rank() >= field.cells) return;
  const offset_set at = index.output(grid_rank());
  std::int64_t* const words = own_words(field);
  field.load(cells + at.input, words);
  field.form.is_weighted ? store_rounded<true>(words, field.form, target, at.output)
                         : store_rounded<false>(words, field.form, target, at.output);
}

template <class T>
__global__ void add_to_each_cell_kernel(exact::field field, std::int64_t* cells, const T* values,
                                        const std::uint8_t* mask, bool skip_nan,
                                        const __grid_constant__ indexer index) {
  ptx::follow_previous_kernel();
  if (grid_rank() >= field.cells) return;
  const offset_set at = index.output(grid_rank());
  field.add_value(cells + at.output, values[at.input], mask == nullptr || mask[at.mask] != 0, skip_nan);
}

}  // namespace

void launch_add_to_each_cell(const reduction_plan& call, cudaStream_t stream) {
  visit_dtype(call.input_type, [&]<class T>(std::type_identity<T>) {
    if constexpr (is_float(dtype_of<T>)) {
      launch<add_to_each_cell_kernel<T>>(thread_for_each(call.field.cells), stream, call.field,
                                         static_cast<std::int64_t*>(call.results.output),
                                         static_cast<const T*>(call.input), call.mask, call.skip_nan,
                                         indexer(call.shape));
    }
  });
}

void launch_exact_merge(const exact_state& sum, const exact_state& other, cudaStream_t stream) {
  if (sum.is_single()) {
    return launch<exact_merge_kernel>({1, round_up(exact::most_words, +warp_size)}, stream, sum.words,
                                      other.words, sum.format().words());
  }
  launch<merge_cells_kernel>(thread_for_each_cell(sum.field()), stream, sum.field(), sum.first_cell(),
                             other.field(), other.first_cell());
}

void launch_exact_round(const exact_state& sum, const layout& cells, const exact_target& target,
                        cudaStream_t stream) {
  launch<round_cells_kernel>(thread_for_each_cell(sum.field()), stream, sum.field(), sum.first_cell(),
                             indexer(cells), target);
}

void launch_exact_list(const exact_call& first, const array_list& list, const grid_shape& grid,
                       std::int64_t* partial, std::int64_t* sum, cudaStream_t stream) {
  visit_dtype(first.input_type, [&]<class T>(std::type_identity<T>) {
    if constexpr (is_float(dtype_of<T>)) {
      using terms = exact_terms<exact_types_with(dtype_of<T>), exact_kind::products, false>;
      const typename terms::elements elements(first.input_type);
      const typename terms::input from = {first.arrays, elements, false, {}, elements};
      launch<exact_list_kernel<terms>>(grid, stream, from, indexer(first.shape), list, partial, sum);
    }
  });
}

}  // namespace warpfold::detail::gpu
