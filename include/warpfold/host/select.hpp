// Compaction, inline over the C interface. Each call either leaves its count in a view of one int64 and does
// not wait, or waits and returns it. Results that do not fit are dropped, and still counted.
#pragma once

#include <array>
#include <cstdint>

#include "warpfold/host/abi.hpp"
#include "warpfold/host/buffer.hpp"

namespace warpfold {

struct select_options {
  void* stream = nullptr;  // A cudaStream_t on the arrays' device.
  workspace_view workspace = {};
  call_plan* dry_run = nullptr;  // If not null, the call is not run, and its plan is written here.
};

namespace detail {

inline wf_select_options to_c(const select_options& options) {
  return {.size = sizeof(wf_select_options),
          .stream = options.stream,
          .workspace = options.workspace,
          .dry_run = options.dry_run};
}

// Lends `call` a count on `device`, waits, and returns it.
template <class Call>
std::int64_t wait_for_count(device_id device, const select_options& options, const Call& call) {
  refuse_dry_run(options.dry_run);
  const buffer place(device, sizeof(std::int64_t), options.stream);
  call(output_view(place.data(), dtype::int64, extents(), device));
  std::int64_t count = 0;
  place.copy_to_host(&count);
  return count;
}

}  // namespace detail

// Copies the values of `input` at which `mask` is true to the start of `output`, in row-major order.
inline void select(const input_view& input, const input_view& mask, const output_view& output,
                   const output_view& count, const select_options& options = {}) {
  const std::array arrays = {detail::to_c(input), detail::to_c(mask), detail::to_c(output),
                             detail::to_c(count)};
  const wf_select_options c_options = detail::to_c(options);
  detail::check(wf_select(&arrays[0], &arrays[1], &arrays[2], &arrays[3], &c_options));
}

[[nodiscard]] inline std::int64_t select(const input_view& input, const input_view& mask,
                                         const output_view& output, const select_options& options = {}) {
  return detail::wait_for_count(input.device(), options, [&](const output_view& count) {
    select(input, mask, output, count, options);
  });
}

// Writes the m + 1 offsets of the m runs of equal neighbours in `keys`. The count is m.
inline void run_offsets(const input_view& keys, const output_view& offsets, const output_view& count,
                        const select_options& options = {}) {
  const std::array arrays = {detail::to_c(keys), detail::to_c(offsets), detail::to_c(count)};
  const wf_select_options c_options = detail::to_c(options);
  detail::check(wf_run_offsets(&arrays[0], &arrays[1], &arrays[2], &c_options));
}

[[nodiscard]] inline std::int64_t run_offsets(const input_view& keys, const output_view& offsets,
                                              const select_options& options = {}) {
  return detail::wait_for_count(
      keys.device(), options, [&](const output_view& count) { run_offsets(keys, offsets, count, options); });
}

}  // namespace warpfold
