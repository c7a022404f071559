// Every rung, with what the harness has to know about it.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "ladder/harness/task.hpp"
#include "ladder/job.hpp"

namespace ladder {

class own_kernel;

enum class family { yours, cuda, rust, python, scan, rows, cpu };

std::string_view name(family group);

struct rung {
  std::string_view name;
  family group;
  std::string_view file;     // Under ladder/. Its first comment explains the rung.
  void (*call)(const job&);  // Null for Python, and where the build lacked CUDA or Rust.
  // No value passes through more rounded adds than this on its way to a result.
  double (*depth)(double count, double multiprocessors);
  task work = task::sum;
  bool reads_float16 = false;
  bool returns_to_host = false;
  bool races = false;                  // It is wrong on purpose.
  const own_kernel* kernel = nullptr;  // For the family `yours`.

  [[nodiscard]] bool on_gpu() const { return group != family::cpu; }
  [[nodiscard]] bool in_python() const { return file.ends_with(".py"); }
  [[nodiscard]] bool is_scan() const { return ladder::is_scan(work); }
  // The least traffic that its work needs.
  [[nodiscard]] int bytes_per_value() const { return is_scan() ? 8 : reads_float16 ? 2 : 4; }
};

std::span<const rung> all_rungs();
// The row for a user's kernel. Its `kernel` must be set before it is run.
rung own_rung();

// The rungs and families that `names` lists with commas, in the ladder's order. `python` has every rung in
// that language. Throws std::invalid_argument, with the known names, for any other.
std::vector<rung> choose_rungs(std::string_view names);

}  // namespace ladder
