// Telling JSON and printed lists from tables.
#pragma once

#include <string_view>

#include "table/options.hpp"

namespace warpfold::cli::table {

// Whether `text` is nothing but lists in brackets, of which a table's reader would lose values. A list may
// follow a name, as in tensor([1, 2]) or x = [1, 2].
bool is_bracketed_list(std::string_view text, const options& given);

}  // namespace warpfold::cli::table
