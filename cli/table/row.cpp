#include "table/row.hpp"

#include <algorithm>

#include "table/text.hpp"

namespace warpfold::cli::table {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

bool is_space(char c) { return c == ' ' || c == '\t'; }
bool ends_line(char c) { return c == '\n' || c == '\r'; }

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

// Such as "=====", Markdown's "---:" or psql's "---+---".
bool is_rule(std::string_view text) {
  const auto is_stroke = [](char c) { return c == '-' || c == '='; };
  const auto is_part = [&](char c) { return is_stroke(c) || c == ':' || c == '+'; };
  return text.size() >= 3 && std::ranges::all_of(text, is_part) &&
         std::ranges::count_if(text, is_stroke) >= 2;
}

std::size_t closing_quote(std::string_view text, std::size_t opening) {
  std::size_t at = text.find('"', opening + 1);
  while (at != nowhere && at + 1 < text.size() && text[at + 1] == '"') at = text.find('"', at + 2);
  return at;
}

std::int64_t line_breaks(std::string_view text) {
  std::int64_t count = 0;
  for (std::size_t i = 0; i < text.size(); ++i)
    count += ends_line(text[i]) && !text.substr(i).starts_with("\r\n") ? 1 : 0;
  return count;
}

std::string unescaped(std::string_view text) {
  std::string single;
  for (std::size_t i = 0; i < text.size(); i += text[i] == '"' ? 2 : 1) single += text[i];
  return as_utf8(single);
}

}  // namespace

std::string cell::name() const { return quoted ? unescaped(text) : as_utf8(text); }

std::string cell::key() const { return quoted ? unescaped(within_quotes) : as_utf8(text); }

void row::split(std::string_view text, char separator) {
  text = text.substr(0, longest_row + 2);
  const char other_separator = separator == any_spaces ? '\t' : separator;
  const auto at_line_end = [&](std::size_t i) { return i == text.size() || ends_line(text[i]); };
  const auto at_cell_end = [&](std::size_t i) {
    return at_line_end(i) || text[i] == separator || text[i] == other_separator;
  };
  const auto past_padding = [&](std::size_t i) {
    while (i < text.size() && is_space(text[i]) && (separator == any_spaces || text[i] != separator)) ++i;
    return i;
  };

  cells.clear();
  lines = 1;
  fault = nullptr;
  std::size_t at = 0;
  for (;; ++at) {
    at = past_padding(at);
    if (separator == any_spaces && at_line_end(at)) break;
    if (cells.size() == max_columns) {
      fault = "the row has more than the limit of 16384 columns";
      return;
    }
    cell& next = cells.emplace_back();
    if (at < text.size() && text[at] == '"') {
      const std::size_t closing = closing_quote(text, at);
      if (closing == nowhere) {
        fault = "a quote opens and does not close, within the limit of 1 MiB for a row";
        return;
      }
      // If more text follows, as in `"Heroes" (live)`, the quotes are just characters.
      const std::size_t end = separator == any_spaces ? closing + 1 : past_padding(closing + 1);
      if (at_cell_end(end)) {
        const std::string_view within = text.substr(at + 1, closing - at - 1);
        next = {.text = trimmed(within), .quoted = true, .within_quotes = within};
        lines += line_breaks(next.text);
        at = end;
      }
    }
    if (!next.quoted) {
      const std::size_t start = at;
      while (!at_cell_end(at)) ++at;
      next.text = trimmed({text.data() + start, at - start});
    }
    if (at_line_end(at)) break;
  }
  if (at > longest_row) fault = "the row is longer than the limit of 1 MiB";
  bytes = text.substr(at).starts_with("\r\n") ? at + 2 : std::min(at + 1, text.size());
}

row_kind row::kind() const {
  // Writers quote an empty cell that is alone in its row, to tell it from a blank line.
  if (cells.size() == 1 && cells[0].quoted) return row_kind::filled;
  row_kind found = cells.size() > 1 ? row_kind::empty : row_kind::blank;
  for (const cell& each : cells) {
    if (each.text.empty()) continue;
    if (!each.text.starts_with("```") && !is_rule(each.text)) return row_kind::filled;
    found = row_kind::rule;
  }
  return found;
}

}  // namespace warpfold::cli::table
