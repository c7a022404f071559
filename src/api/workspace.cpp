#include "api/workspace.hpp"

#include <memory>

#include <cstdint>

#include "api/checks/arguments.hpp"
#include "warpfold/host/abi.hpp"

namespace warpfold::detail {

std::optional<input_view> checked_workspace(const launch_options& launch, device_id device) {
  if (device.kind == device_kind::cpu) return std::nullopt;
  const auto bytes = static_cast<std::int64_t>(launch.workspace.bytes);
  return checked_array({launch.workspace.data, to_c(device), WF_UINT8, 1, &bytes, nullptr}, "workspace",
                       launch.stream);
}

void with_scratch(device_id device, const launch_options& launch, std::int64_t bytes,
                  const gpu::scratch_user& use) {
  if (device.kind == device_kind::cuda) return gpu::with_scratch(device.index, launch, bytes, use);
  // A dry run needs only an address.
  const auto memory = std::make_unique_for_overwrite<std::byte[]>(launch.dry_run != nullptr ? 1 : bytes);
  use(memory.get(), launch);
}

bool skips_cpu_run(const launch_options& launch, const layout& shape) {
  if (launch.dry_run != nullptr) write_plan(*launch.dry_run, "cpu; " + to_string(shape));
  return launch.dry_run != nullptr;
}

}  // namespace warpfold::detail
