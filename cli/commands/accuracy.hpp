#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace warpfold::cli {

struct accuracy_request {
  std::optional<std::string> file;
  std::vector<std::int64_t> sizes = {1 << 10, 1 << 14, 1 << 18, 1 << 22, 1 << 26};
  std::uint64_t seed = 1;
  std::optional<std::string> csv;
};

void run_accuracy(const accuracy_request& request);

}  // namespace warpfold::cli
