// Whether a table's first row is plainly what the sample took it for: names or data.
#pragma once

#include "table/sample.hpp"

namespace warpfold::cli::table {

enum class certainty {
  plain,
  likely,   // The user is told how the row was read.
  unclear,  // The user is asked.
};

// The sample must have a row of data.
certainty judge_first_row(const sample& sampled, const options& given);

}  // namespace warpfold::cli::table
