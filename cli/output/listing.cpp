#include "output/listing.hpp"

#include <algorithm>

#include "output/print.hpp"
#include "table/number.hpp"
#include "table/text.hpp"

namespace warpfold::cli {
namespace {

// Row -1 is the header.
std::string text_at(const listing& list, std::int64_t row, std::size_t column) {
  return row < 0 ? list.header[column] : list.cell(row, column);
}

std::size_t characters(std::string_view text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return byte >> 6 != 2; });
}

// A spreadsheet may drop white space at the start of a cell. It takes -1.5 for a number, but -inf for a
// formula.
bool starts_like_formula(std::string_view name) {
  if (name.find_first_of("\t\r") == 0) return true;
  const std::size_t sign = name.find_first_of("=+-@");
  if (sign == std::string_view::npos || sign != name.find_first_not_of(" \t\n\v\f\r")) return false;
  return !table::is_number(name) || name.find_first_of("iI") != std::string_view::npos;
}

// An apostrophe keeps a spreadsheet from running a formula, and quotes keep spaces at the ends.
std::string csv_name(const std::string& name) {
  const bool formula = starts_like_formula(name);
  const bool padded = name.starts_with(' ') || name.ends_with(' ');
  if (!formula && !padded && name.find_first_of(",;\"\t\r\n") == std::string::npos) return name;
  std::string quoted = formula ? "\"'" : "\"";
  for (const char c : name) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

}  // namespace

void print_aligned(const listing& list) {
  constexpr std::size_t widest = 40;  // A longer name pushes only its own row aside.
  std::vector<std::size_t> widths(list.header.size());
  const auto shown = [&](std::int64_t row, std::size_t c) { return table::printable(text_at(list, row, c)); };
  for (std::int64_t row = -1; row < list.rows; ++row) {
    for (std::size_t c = 0; c < widths.size(); ++c)
      widths[c] = std::max(widths[c], std::min(characters(shown(row, c)), widest));
  }
  std::string pending;
  for (std::int64_t row = -1; row < list.rows; ++row) {
    for (std::size_t c = 0; c < widths.size(); ++c) {
      const std::string text = shown(row, c);
      const std::string padding(widths[c] - std::min(widths[c], characters(text)), ' ');
      print_buffered(pending, c < list.name_columns ? text + padding : padding + text);
      print_buffered(pending, c + 1 < widths.size() ? "  " : "\n");
    }
  }
  print(pending);
}

void print_csv(const listing& list) {
  std::string pending;
  for (std::int64_t row = -1; row < list.rows; ++row) {
    for (std::size_t c = 0; c < list.header.size(); ++c) {
      const std::string text = text_at(list, row, c);
      print_buffered(pending, row < 0 || c < list.name_columns ? csv_name(text) : text);
      print_buffered(pending, c + 1 < list.header.size() ? "," : "\n");
    }
  }
  print(pending);
}

void print_json_rows(const listing& list) {
  std::string pending = "[";
  for (std::int64_t row = 0; row < list.rows; ++row) {
    print_buffered(pending, row > 0 ? ", {" : "{");
    for (std::size_t c = 0; c < list.header.size(); ++c) {
      const std::string text = list.cell(row, c);
      print_buffered(pending, json_string(list.header[c]) + ": ");
      print_buffered(pending, c < list.name_columns ? json_string(text) : std::string(json_number(text)));
      print_buffered(pending, c + 1 < list.header.size() ? ", " : "}");
    }
  }
  print(pending + "]");
}

// '<' is escaped too, so that the output cannot close a script element of a page.
std::string json_string(std::string_view text) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string json = "\"";
  for (const unsigned char byte : text) {
    if (byte < ' ' || byte == '<') {
      json.append("\\u00") += {digits[byte / 16], digits[byte % 16]};
      continue;
    }
    if (byte == '"' || byte == '\\') json += '\\';
    json += static_cast<char>(byte);
  }
  return json + '"';
}

}  // namespace warpfold::cli
