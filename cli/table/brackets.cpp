#include "table/brackets.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "table/number.hpp"
#include "table/text.hpp"

namespace warpfold::cli::table {
namespace {

constexpr std::string_view spaces = " \t\r\n";
constexpr std::string_view item_ends = " \t\r\n,:[]{}()";

bool is_opening(char c) { return c == '[' || c == '{' || c == '('; }
bool is_closing(char c) { return c == ']' || c == '}' || c == ')'; }

std::string_view past(std::string_view text, std::string_view skipped) {
  return text.substr(std::min(text.find_first_not_of(skipped), text.size()));
}

std::string_view first_item(std::string_view text) {
  text = past(text, spaces);
  return text.substr(0, text.find_first_of(item_ends));
}

std::string_view last_item(std::string_view text) {
  text = text.substr(0, text.find_last_not_of(spaces) + 1);
  return text.substr(text.find_last_of(item_ends) + 1);
}

bool is_value(std::string_view item) { return !item.empty() && (is_number(item) || is_missing(item, {})); }

struct list {
  std::size_t bytes = 0;
  bool is_closed = false;
  bool has_object = false;
  bool has_value_at_bracket = false;  // As a cell, that value would be text.
};

// `text` starts with an opening bracket.
list read_list(std::string_view text) {
  list found;
  for (std::int64_t depth = 0; found.bytes < text.size() && !found.is_closed; ++found.bytes) {
    const char c = text[found.bytes];
    if (is_opening(c)) {
      ++depth;
      const std::string_view item = first_item(text.substr(found.bytes + 1));
      found.has_object |= c == '{' && item.find_first_of("\"'") == 0;
      found.has_value_at_bracket |= is_value(item);
    } else if (is_closing(c)) {
      found.is_closed = --depth == 0;
      found.has_value_at_bracket |= is_value(last_item(text.substr(0, found.bytes)));
    }
  }
  return found;
}

}  // namespace

bool is_bracketed_list(std::string_view text, const options& given) {
  // A list that starts later might run past the end of `text`.
  const std::size_t unread_bytes = text.size() - std::min(text.size(), longest_row);
  bool loses_values = false;
  for (text = past(text, spaces); text.size() > unread_bytes; text = past(text, spaces)) {
    // A name holds no number and no separator, or it would be cells of a row.
    const std::size_t opening = text.find_first_of("[{(\r\n\t;|,0123456789");
    if (opening == std::string_view::npos || !is_opening(text[opening])) return false;
    const list found = read_list(text.substr(opening));
    if (!found.is_closed && text[opening] == '(') return false;
    // Rows of tuples are read correctly if the chosen columns lie between their first and last.
    loses_values |= found.has_object || (found.has_value_at_bracket && given.columns.empty());
    text = past(text.substr(opening + found.bytes), ",; ");
    if (!text.empty() && text.find_first_of("\r\n") != 0) return false;
  }
  return loses_values;
}

}  // namespace warpfold::cli::table
