// The options that every computing call shares: the caller's workspace, and the dry run.
#pragma once

#include <optional>
#include <span>

#include "api/checks/overlap.hpp"
#include "cuda/backend.hpp"
#include "warpfold/core/launch_options.hpp"
#include "warpfold/core/layout.hpp"

namespace warpfold::detail {

// The caller's workspace as an array of bytes, or nothing if the call does not use one.
std::optional<input_view> checked_workspace(const launch_options& launch, device_id device);

inline void require_apart_from_workspace(const input_view& workspace, const input_view& array) {
  require_apart(workspace, "workspace", array, "one of the call's arrays");
}

template <class T>
void require_apart_from_workspace(const input_view& workspace, const std::optional<view<T>>& array) {
  if (array) require_apart_from_workspace(workspace, input_view(*array));
}

template <class T>
void require_apart_from_workspace(const input_view& workspace, std::span<const view<T>> arrays) {
  for (const view<T>& array : arrays) require_apart_from_workspace(workspace, input_view(array));
}

// Throws unless the workspace is on the device and apart from `arrays`. The back end checks its size.
template <class... Arrays>
void require_workspace(const launch_options& launch, device_id device, const Arrays&... arrays) {
  if (launch.workspace.data == nullptr && launch.workspace.bytes == 0) return;
  if (const auto workspace = checked_workspace(launch, device))
    (require_apart_from_workspace(*workspace, arrays), ...);
}

// As gpu::with_scratch, on any device.
void with_scratch(device_id device, const launch_options& launch, std::int64_t bytes,
                  const gpu::scratch_user& use);

// Whether this is a dry run, in which case it also writes the plan of a call on the CPU.
bool skips_cpu_run(const launch_options& launch, const layout& shape);

}  // namespace warpfold::detail
