// The linear recurrence, inline over the C interface.
#pragma once

#include <cstdint>
#include <variant>

#include "warpfold/core/recurrence.hpp"
#include "warpfold/host/abi.hpp"

namespace warpfold {

// `output` becomes h, where h[i] = a[i] h[i-1] + b[i]. `a` broadcasts to b's shape. The type of `output` is
// the result type, and it may be `b` or `a` itself. Does not wait.
inline void linear_recurrence(const array_or_number& a, const input_view& b, const output_view& output,
                              const recurrence_options& options = {}) {
  const array_or_number* const initial = options.initial ? &*options.initial : nullptr;
  const input_view* const a_array = std::get_if<input_view>(&a);
  const input_view* const initial_array = std::get_if<input_view>(initial);
  const wf_array c_a = a_array != nullptr ? detail::to_c(*a_array) : wf_array{};
  const wf_array c_b = detail::to_c(b);
  const wf_array c_output = detail::to_c(output);
  const wf_array c_initial = initial_array != nullptr ? detail::to_c(*initial_array) : wf_array{};
  const wf_array offsets = options.offsets ? detail::to_c(*options.offsets) : wf_array{};
  const wf_recurrence_options c_options = {.size = sizeof(wf_recurrence_options),
                                           .stream = options.stream,
                                           .axis = options.axis ? &*options.axis : nullptr,
                                           .offsets = options.offsets ? &offsets : nullptr,
                                           .initial = initial_array != nullptr ? &c_initial : nullptr,
                                           .a_value = std::get_if<double>(&a),
                                           .initial_value = std::get_if<double>(initial),
                                           .flags = options.reverse ? std::uint64_t{WF_REVERSE} : 0,
                                           .workspace = options.workspace,
                                           .dry_run = options.dry_run};
  detail::check(wf_linear_recurrence(a_array != nullptr ? &c_a : nullptr, &c_b, &c_output, &c_options));
}

}  // namespace warpfold
