#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ladder/harness/machine.hpp"

namespace warpfold::cli {

inline constexpr int longest_time_limit = 86'400;

struct ladder_request {
  std::optional<std::string> file;
  std::int64_t size = 1 << 24;
  std::uint64_t seed = 1;
  std::vector<ladder::rung> rungs = {ladder::all_rungs().begin(), ladder::all_rungs().end()};
  std::optional<std::string> csv;
  std::optional<std::string> html;
  bool profile = false;
  std::string reports = "ladder-reports";
  bool once = false;
  std::optional<std::string> kernel;
  int time_limit = 10;  // The seconds that a call of that kernel may take.
  bool starter = false;
};

void run_ladder(const ladder_request& request);

// The values of a .npy file as float32, in the order in which they are stored. Throws if there are none, or
// more than `host` can run `steps` on.
std::vector<float> read_floats(const std::string& path, const ladder::machine& host,
                               std::span<const ladder::rung> steps);

}  // namespace warpfold::cli
