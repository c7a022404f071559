// Working out a table's separator, header and kinds of column from its first rows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "table/options.hpp"

namespace warpfold::cli::table {

enum class content { nothing, numbers, text };

struct column {
  std::string name;  // Its position, from 1, if the header gives none.
  content holds = content::nothing;
  std::optional<char> mark;  // The decimal mark, once it is known.
};

struct layout {
  char separator{};
  bool has_header = false;
  std::vector<column> columns;
  std::size_t data_offset = 0;  // Just below the header or the title.
  std::int64_t data_line = 0;
  std::vector<std::string> notes;  // Guesses that the user should hear of.
};

// `head` starts at line `first_line`. Throws where two readings are as likely.
layout find_layout(std::string_view head, std::int64_t first_line, const options& given);

// Stray quotes can join rows, so the user hears of a row of several lines.
std::string note_of_long_row(std::int64_t line, std::int64_t lines);

// Throws "line 7: fault".
[[noreturn]] void refuse_line(std::int64_t line, const std::string& fault);

}  // namespace warpfold::cli::table
