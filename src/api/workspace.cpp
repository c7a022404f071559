#include "api/workspace.hpp"

#include <cstdint>

#include "api/arguments.hpp"
#include "warpfold/host/abi.hpp"

namespace warpfold::detail {

std::optional<input_view> checked_workspace(const launch_options& launch, device_id device) {
  if (device.kind == device_kind::cpu) return std::nullopt;
  const auto bytes = static_cast<std::int64_t>(launch.workspace.bytes);
  return checked_array({launch.workspace.data, to_c(device), WF_UINT8, 1, &bytes, nullptr}, "workspace",
                       launch.stream);
}

bool skips_cpu_run(const launch_options& launch, const layout& shape) {
  if (launch.dry_run != nullptr) write_plan(*launch.dry_run, "cpu; " + to_string(shape));
  return launch.dry_run != nullptr;
}

}  // namespace warpfold::detail
