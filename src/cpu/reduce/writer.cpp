#include "cpu/reduce/writer.hpp"

#include <concepts>
#include <limits>
#include <type_traits>

namespace warpfold::detail::cpu {
namespace {

// The min or max of no values is the identity of the kernel's wider type. Clamped, it is that of the
// result's.
void clamp_to(dtype type, std::int64_t* results, std::int64_t count) {
  visit_dtype(type, [&]<class T>(std::type_identity<T>) {
    if constexpr (std::integral<T> && sizeof(T) < sizeof(std::int64_t)) {
      using limits = std::numeric_limits<T>;
      for (std::int64_t i = 0; i < count; ++i)
        results[i] = clamp<std::int64_t>(results[i], limits::min(), limits::max());
    }
  });
}

}  // namespace

writer::writer(const reduction_plan& plan, const target& simd, const reduction_kernels& kernels,
               const kernel_options& options)
    : kernels_(kernels),
      options_(options),
      to_(plan.results),
      clamps_((plan.leaves_values_out() || plan.segments) && facts(to_.op).result == result_kind::element &&
              !is_float(to_.type) && size_of(to_.type) < 8),
      output_(simd, is_float(to_.type) ? dtype::float64 : dtype::int64, to_.type) {}

void writer::write(const std::byte* columns, const output_window& outputs, std::byte* buffer) const {
  const std::int64_t packs_per_row = kernels_.packs_for(outputs.columns.count);
  const std::int64_t packs = outputs.rows.count * packs_per_row;
  auto* first = reinterpret_cast<std::int64_t*>(buffer);
  std::int64_t* second = first + packs * kernels_.lanes;
  kernels_.finish(options_, columns, packs, {first, second, outputs.count, outputs.counts});
  const std::int64_t pitch = packs_per_row * kernels_.lanes;
  store(first, pitch, outputs, to_.output, &offset_set::output);
  if (to_.second_output != nullptr)
    store(second, pitch, outputs, to_.second_output, &offset_set::second_output);
}

void writer::store(std::int64_t* results, std::int64_t pitch, const output_window& outputs, void* output,
                   array_choice array) const {
  if (clamps_) clamp_to(to_.type, results, outputs.rows.count * pitch);
  output_.store(results, pitch, outputs.origin, outputs.rows, outputs.columns, output, array);
}

}  // namespace warpfold::detail::cpu
