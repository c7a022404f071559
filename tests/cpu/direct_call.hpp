// Calls to the CPU back end itself, which unlike the front doors can name an instruction set.
#pragma once

#include <cstddef>
#include <random>
#include <span>
#include <vector>

#include "cpu/backend.hpp"

namespace warpfold::detail::cpu {

inline std::vector<float> random_floats(std::int64_t count) {
  std::minstd_rand random(1);
  std::vector<float> values(count);
  for (float& value : values) value = static_cast<float>(random() % 100003) / 5000 - 10;
  return values;
}

inline reduction_plan plan_of(reduction op, const input_view& input, void* output,
                              const reduce_options& options) {
  const output_view result(output, result_dtype(op, input.dtype()), result_shape(input.shape(), options));
  const input_view inputs[] = {input, input};
  return plan_reduction(op, std::span(inputs, input_count(op)), {&result, 1}, options);
}

// The bytes of the result.
inline std::vector<unsigned char> reduced(reduction op, const input_view& input,
                                          const reduce_options& options = {},
                                          const target& simd = active_target()) {
  const std::int64_t outputs = checked_size(result_shape(input.shape(), options), "the result");
  std::vector<unsigned char> bytes(outputs * size_of(result_dtype(op, input.dtype())));
  cpu::reduce(plan_of(op, input, bytes.data(), options), simd);
  return bytes;
}

}  // namespace warpfold::detail::cpu
