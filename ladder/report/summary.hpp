// A run of the ladder, as tables.
#pragma once

#include <string>
#include <vector>

#include "ladder/harness/measure.hpp"
#include "ladder/report/table.hpp"

namespace ladder {

// The input and the devices, a line each.
std::vector<std::string> setting_of(const findings& run);

// What there is to say beside the tables.
std::vector<std::string> notes_of(const findings& run);

// For people: sums on the GPU, scans, sums of rows, sums on the CPU and counters, each if there is any.
std::vector<table> tables_of(const findings& run);
std::string to_text(const findings& run);

// For programs: one table, with every figure in full.
std::string to_csv(const findings& run);

// Such as "2.1e-07", or "0".
std::string error_text(double error);

}  // namespace ladder
