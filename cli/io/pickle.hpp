#pragma once

#include <string_view>

namespace warpfold::cli {

// Whether a file that starts with `head` is a pickle of protocol 2 to 5. Raw values may well start with the
// same two bytes, so the opcodes that follow must fit too.
bool is_pickle(std::string_view head);

}  // namespace warpfold::cli
