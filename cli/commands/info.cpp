#include "commands/info.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <warpfold/warpfold.hpp>

#include "arrays/staging.hpp"
#include "output/print.hpp"

namespace warpfold::cli {
namespace {

std::optional<std::string> why_no_gpu() {
  try {
    describe(device_id::cuda());
    return std::nullopt;
  } catch (const error& fault) {
    return fault.what();
  }
}

std::string device_line(device_id device) {
  const device_info info = describe(device);
  const std::string target = info.target == "portable" ? "portable path (built without SIMD)" : info.target;
  return fmt::format("{}: {}, {}, {} {}{}, {:.1f} GiB\n", name(device), info.name, target, info.compute_units,
                     device == device_id::cpu() ? "thread" : "multiprocessor",
                     info.compute_units == 1 ? "" : "s", static_cast<double>(info.memory_bytes) / (1 << 30));
}

std::string info_text() {
  std::string text = fmt::format("warpfold {}\n", version());
  for (const device_id device : devices()) text += device_line(device);
  if (const auto reason = why_no_gpu()) text += fmt::format("no GPU: {}\n", *reason);
  return text + fmt::format("default device: {}\n", name(default_device()));
}

std::string info_json() {
  nlohmann::ordered_json all = {{"version", version()}, {"default_device", name(default_device())}};
  for (const device_id device : devices()) {
    const device_info info = describe(device);
    all["devices"].push_back({{"device", name(device)},
                              {"name", info.name},
                              {"target", info.target},
                              {"compute_units", info.compute_units},
                              {"memory_bytes", info.memory_bytes}});
  }
  if (const auto reason = why_no_gpu()) all["no_gpu"] = *reason;
  return all.dump(2) + "\n";
}

}  // namespace

void run_info(bool json) { print(json ? info_json() : info_text()); }

}  // namespace warpfold::cli
