#pragma once

#include <cstdint>
#include <string>

#include "warpfold/warpfold.h"

namespace warpfold {

enum class device_kind : wf_device_kind { cpu = WF_CPU, cuda = WF_CUDA };

// Where an array lives, which is where it is reduced.
struct device_id {
  device_kind kind = device_kind::cpu;
  std::int32_t index = 0;

  static constexpr device_id cpu() { return {}; }
  static constexpr device_id cuda(std::int32_t index = 0) { return {device_kind::cuda, index}; }

  friend bool operator==(const device_id&, const device_id&) = default;
};

// "cpu" or "cuda:N".
inline std::string name(device_id device) {
  return device.kind == device_kind::cpu ? "cpu" : "cuda:" + std::to_string(device.index);
}

}  // namespace warpfold
