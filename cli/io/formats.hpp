// File formats that the command knows by name, and neither reads nor writes.
#pragma once

#include <string_view>

namespace warpfold::cli {

// Throws, with the way to a file that can be read, if the file that starts with `head` is in such a format.
void refuse_foreign_format(std::string_view name, std::string_view head);

// Whether the name's extension, in any letter case, stands for such a format or for text.
bool has_foreign_extension(std::string_view name);

}  // namespace warpfold::cli
