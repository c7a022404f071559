// How many threads the environment allows a process that has chosen no count.
#pragma once

#include <optional>
#include <string>

namespace warpfold::detail::cpu {

// WARPFOLD_NUM_THREADS if it is set. Otherwise the usable cores, or OMP_NUM_THREADS if that is lower.
int default_thread_count();

// The tightest CPU quota of the process's cgroups and their ancestors, rounded up to whole cores.
// `membership` is the file that lists those cgroups, and `mount` the folder under which they are mounted.
std::optional<int> cgroup_quota(const std::string& membership = "/proc/self/cgroup",
                                const std::string& mount = "/sys/fs/cgroup");

}  // namespace warpfold::detail::cpu
