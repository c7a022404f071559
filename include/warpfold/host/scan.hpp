// The built-in scans, inline over the C interface.
#pragma once

#include <cstdint>

#include "warpfold/core/scan.hpp"
#include "warpfold/host/abi.hpp"

namespace warpfold {

// A scan chosen at run time. The type of `output` is the result type, and it may be `input` itself. Does not
// wait.
inline void scan(scan_op op, const input_view& input, const output_view& output,
                 const scan_options& options = {}) {
  const auto flag = [](bool set, std::uint64_t bit) { return set ? bit : 0; };
  const wf_array c_input = detail::to_c(input);
  const wf_array c_output = detail::to_c(output);
  const wf_array offsets = options.offsets ? detail::to_c(*options.offsets) : wf_array{};
  const wf_array keys = options.keys ? detail::to_c(*options.keys) : wf_array{};
  const wf_scan_options c_options = {.size = sizeof(wf_scan_options),
                                     .stream = options.stream,
                                     .axis = options.axis ? &*options.axis : nullptr,
                                     .offsets = options.offsets ? &offsets : nullptr,
                                     .keys = options.keys ? &keys : nullptr,
                                     .flags = flag(options.exclusive, WF_EXCLUSIVE) |
                                              flag(options.reverse, WF_REVERSE) |
                                              flag(options.include_initial, WF_INCLUDE_INITIAL),
                                     .workspace = options.workspace,
                                     .dry_run = options.dry_run};
  detail::check(wf_scan(static_cast<wf_scan_op>(op), &c_input, &c_output, &c_options));
}

namespace detail {

template <scan_op Op>
struct scanner {
  void operator()(const input_view& input, const output_view& output,
                  const scan_options& options = {}) const {
    warpfold::scan(Op, input, output, options);
  }
};

}  // namespace detail

inline constexpr detail::scanner<scan_op::sum> cumulative_sum;
inline constexpr detail::scanner<scan_op::prod> cumulative_prod;
inline constexpr detail::scanner<scan_op::min> cumulative_min;
inline constexpr detail::scanner<scan_op::max> cumulative_max;

}  // namespace warpfold
