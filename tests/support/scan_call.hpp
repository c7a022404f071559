// Scans and compactions, described on the host and independent of any device.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/call.hpp"
#include "warpfold/core/scan.hpp"

namespace warpfold::test {

struct scan_mode {
  bool exclusive = false;
  bool reverse = false;
  bool include_initial = false;
  bool in_place = false;
};

// Every combination that the contract allows.
std::vector<scan_mode> all_modes();

// Those signatures whose reduction has a scan.
std::vector<signature> with_scans(std::vector<signature> signatures);

struct scan_call {
  scan_op op;
  array input;
  scan_mode mode = {};
  int axis = 0;  // Negative ones count from the last.
  std::optional<dtype> result = std::nullopt;
  std::optional<array> offsets = std::nullopt;
  std::optional<array> keys = std::nullopt;
  std::optional<layout> output = std::nullopt;  // By default dense. Not used in place.

  [[nodiscard]] int axis_from_0() const { return axis < 0 ? axis + input.where().rank() : axis; }
  [[nodiscard]] dtype result_type() const;
  [[nodiscard]] layout output_layout() const;
};

// This and the next have two outputs: the array, then the count.
struct select_call {
  array input;
  array mask;
  layout output;
};

struct run_offsets_call {
  array keys;
  dtype result;
  layout output;
};

std::string to_string(const scan_call& work);
std::string to_string(const select_call& work);
std::string to_string(const run_offsets_call& work);

}  // namespace warpfold::test
