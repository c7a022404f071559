// A table's first rows, split at one candidate separator, and the header and columns that result.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "table/layout.hpp"
#include "table/row.hpp"

namespace warpfold::cli::table {

struct sampled_row : row {
  std::size_t offset = 0;
  std::int64_t line = 0;
  bool comment = false;           // It began with "# ", which `cells` leaves out.
  bool follows_gap = false;       // A blank line or a comment is just above it.
  std::vector<content> contents;  // Of each cell.

  [[nodiscard]] std::size_t count(content kind) const;
};

struct sample {
  sample(std::string_view head, std::int64_t first_line, char candidate, const options& given);

  char separator;
  std::vector<sampled_row> rows;      // Only the filled ones.
  std::optional<sampled_row> broken;  // The malformed row that ended the sample, if any.
  std::vector<content> columns;       // What most cells of each hold.
  std::optional<std::size_t> header;  // This and `first_data` are indices into `rows`.
  std::size_t first_data = 0;
  std::size_t number_bytes = 0;  // How much of the text it reads as numbers.

  [[nodiscard]] std::span<const sampled_row> data() const { return std::span(rows).subspan(first_data); }

 private:
  void split_rows(std::string_view head, std::int64_t line, const options& given);
  void find_columns();
  void find_header(const options& given);
};

}  // namespace warpfold::cli::table
