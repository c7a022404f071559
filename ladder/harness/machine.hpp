// The CPU and the first GPU: what they are, what they hold, and how fast their memory is.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "ladder/harness/catalogue.hpp"

namespace ladder {

struct gpu_facts {
  int multiprocessors;
  std::size_t l2_bytes;
  std::size_t free_bytes;
  int cub_version;
  int architecture;  // 90 for sm_90.
};

struct machine {
  // Leaves the GPU alone unless one of `steps` needs it.
  explicit machine(std::span<const rung> steps);

  // Far more than the caches hold.
  [[nodiscard]] std::size_t rotation_bytes(const rung& step) const;
  // Throws unless `steps` can be run on `count` values.
  void require_room(std::int64_t count, std::span<const rung> steps) const;

  std::string cpu_text;
  std::string gpu_text;  // Without a GPU, the reason.
  std::optional<gpu_facts> gpu;
};

gpu_facts query_gpu();

// The bytes a second that y = a x + y reads and writes, on arrays of `bytes` each.
double cpu_saxpy_bandwidth(std::size_t bytes);
double gpu_saxpy_bandwidth(std::size_t bytes);

}  // namespace ladder
