// Splitting text into rows and cells, with the quoting of RFC 4180.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace warpfold::cli::table {

constexpr std::size_t max_columns = 1 << 14;

// Separators with a meaning of their own.
constexpr char any_spaces = ' ';
constexpr char no_separator = '\n';

struct cell {
  std::string_view text;  // Without the spaces and quotes around it. A quote within is still doubled.
  bool quoted = false;
  std::string_view within_quotes;  // `text` with the spaces that its quotes enclose.

  // Both are UTF-8, with each quote single. A key keeps the spaces within quotes, and a name does not.
  [[nodiscard]] std::string name() const;
  [[nodiscard]] std::string key() const;
};

enum class row_kind {
  filled,
  empty,  // Only separators, as pandas writes a row of missing values.
  blank,  // Nothing, or only spaces.
  rule,   // Such as "-----", or a fence of Markdown.
};

struct row {
  std::vector<cell> cells;
  std::size_t bytes = 0;   // With the end of its line.
  std::int64_t lines = 0;  // More than 1 if a quoted cell has line breaks.
  const char* fault = nullptr;

  // Takes the row at the start of `text`. Lines end in LF, CRLF or CR.
  void split(std::string_view text, char separator);

  [[nodiscard]] row_kind kind() const;
};

}  // namespace warpfold::cli::table
