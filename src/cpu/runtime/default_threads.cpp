#include "cpu/runtime/default_threads.hpp"

#include <sched.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <limits>
#include <string_view>
#include <thread>

#include "warpfold/core/error.hpp"

namespace warpfold::detail::cpu {
namespace {

constexpr int unlimited = std::numeric_limits<int>::max();

// Where there is no quota, version 2 of cgroups holds "max" and version 1 holds -1.
int quota_in(const std::string& folder) {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (!(std::ifstream(folder + "/cpu.max") >> quota >> period)) {
    std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return unlimited;
  return static_cast<int>(std::min<std::int64_t>((quota - 1) / period + 1, unlimited));
}

int cores_in_affinity_mask() {
#ifdef __linux__
  if (cpu_set_t cores; sched_getaffinity(0, sizeof(cores), &cores) == 0) return CPU_COUNT(&cores);
#endif
  return std::max(static_cast<int>(std::thread::hardware_concurrency()), 1);
}

int usable_cores() { return std::min(cores_in_affinity_mask(), cgroup_quota().value_or(unlimited)); }

// The variable may list a count for each level of nesting, of which the first applies. It belongs to OpenMP,
// so a value that is no count is ignored rather than refused.
int openmp_limit() {
  const char* text = std::getenv("OMP_NUM_THREADS");
  const long count = text == nullptr ? 0 : std::strtol(text, nullptr, 10);
  return count > 0 && count < unlimited ? static_cast<int>(count) : unlimited;
}

}  // namespace

std::optional<int> cgroup_quota(const std::string& membership, const std::string& mount) {
  int tightest = unlimited;
  std::ifstream list(membership);
  // Each row is ID:CONTROLLERS:PATH. Version 2 has one hierarchy, which names no controllers.
  for (std::string id, controllers, path;
       std::getline(list, id, ':') && std::getline(list, controllers, ':') && std::getline(list, path);) {
    if (!controllers.empty() && ("," + controllers + ",").find(",cpu,") == std::string::npos) continue;
    const std::string root = controllers.empty() ? mount : mount + "/cpu";
    // A container may have its own cgroup mounted as the root, and then none of the folders below exist.
    tightest = std::min(tightest, quota_in(root));
    for (; path.size() > 1 && path.starts_with('/'); path.erase(path.rfind('/')))
      tightest = std::min(tightest, quota_in(root + path));
  }
  return tightest == unlimited ? std::nullopt : std::optional(tightest);
}

int default_thread_count() {
  const char* variable = std::getenv("WARPFOLD_NUM_THREADS");
  const std::string_view text = variable == nullptr ? "" : variable;
  if (text.empty()) return std::min(usable_cores(), openmp_limit());
  int count = 0;
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (problem != std::errc{} || end != text.data() + text.size() || count < 0)
    fail(status::invalid_argument, "WARPFOLD_NUM_THREADS is \"", text,
         "\"; use 1 or more, or 0 for every core");
  return count == 0 ? usable_cores() : count;
}

}  // namespace warpfold::detail::cpu
