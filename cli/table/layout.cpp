#include "table/layout.hpp"

#include <algorithm>
#include <stdexcept>
#include <tuple>
#include <utility>

#include "table/brackets.hpp"
#include "table/first_row.hpp"
#include "table/number.hpp"
#include "table/sample.hpp"
#include "table/text.hpp"

namespace warpfold::cli::table {
namespace {

// Ranks a candidate separator: first by whether it splits most rows, then by whether a header fits, and then
// by how much of the text it turns into numbers.
auto score(const sample& sampled) {
  const auto data = sampled.data();
  const std::size_t split =
      std::ranges::count_if(data, [](const row& each) { return each.cells.size() > 1; });
  const bool splits = sampled.number_bytes > 0 && 2 * split > data.size();
  return std::tuple(splits, splits && sampled.header && sampled.separator != any_spaces,
                    splits ? sampled.number_bytes : 0);
}

[[noreturn]] void refuse_commas(const sample& sampled) {
  refuse_line(
      sampled.data().front().line,
      "its commas may part columns or be part of numbers; say which with --separator , or --decimal , or, "
      "for thousands, --separator none --decimal .");
}

// The likeliest of the separators that split the rows, if any does.
struct separator_search {
  std::optional<sample> best;
  bool commas_split = false;
};

separator_search try_separators(std::string_view head, std::int64_t first_line, const options& given) {
  separator_search found;
  auto& [best, commas_split] = found;
  std::size_t most_number_bytes = 0;
  for (const char separator : {'\t', ';', '|', ',', any_spaces}) {
    sample next(head, first_line, separator, given);
    if (next.broken && next.broken->cells.size() == max_columns && next.number_bytes == 0 &&
        is_number(next.broken->cells.back().text)) {
      refuse_line(next.broken->line, next.broken->fault);
    }
    if (!std::get<0>(score(next)) || (separator == ',' && given.decimal == ',' && !next.header)) continue;
    commas_split |= separator == ',';
    if (separator != any_spaces) {
      most_number_bytes = std::max(most_number_bytes, next.number_bytes);
    } else if (best && !commas_split && std::ranges::count(next.columns, content::text) > 0) {
      continue;  // The space of "Route 66", in a table of tabs.
    }
    if (!best || score(next) > score(*best)) best = std::move(next);
  }
  if (best && best->number_bytes < most_number_bytes)
    refuse_line(best->data().front().line, "two separators fit it; say which with --separator");
  return found;
}

// For a table that has no numbers yet, such as a header alone.
char separator_of_words(std::string_view line) {
  const std::size_t at = line.find_first_of("\t;|,");
  return at == std::string_view::npos ? no_separator : line[at];
}

sample choose_separator(std::string_view head, std::int64_t first_line, const options& given) {
  if (given.separator) return {head, first_line, *given.separator, given};
  sample lines(head, first_line, no_separator, given);
  auto [best, commas_split] = try_separators(head, first_line, given);
  if (!best && lines.number_bytes == 0 && !lines.rows.empty())
    return {head, first_line, separator_of_words(lines.rows.back().cells[0].text), given};
  if (!best) return lines;
  if (best->header) return std::move(*best);
  if (best->separator == any_spaces && commas_split && !given.decimal) refuse_commas(*best);

  // Lines such as 1,5 or 1 500 can also be one number each.
  const auto is_word = [](const sampled_row& each) { return each.contents[0] == content::text; };
  const auto data = best->data();
  const bool whole = lines.number_bytes > 0 && std::ranges::none_of(lines.data(), [&](const auto& each) {
                       return each.line >= data.front().line && is_word(each);
                     });
  if (!whole) return std::move(*best);
  if (best->separator == ',' && lines.header) return lines;
  if (best->separator == ',' && !given.decimal) refuse_commas(*best);
  if (best->separator == any_spaces && lines.header) {
    refuse_line(
        data.front().line,
        "its spaces may part columns or thousands; say which with --separator space or --separator none");
  }
  return std::move(*best);
}

void refuse_lists(std::string_view text, const options& given) {
  if (given.separator || !is_bracketed_list(text, given)) return;
  throw std::runtime_error(
      "it is JSON or a list in brackets; give one number a line, as jq '.[]' prints them, or save it as CSV");
}

// A column's own cells decide its decimal mark. Failing that the other columns do, if they agree.
void find_marks(const sample& sampled, std::vector<column>& columns) {
  std::string seen;
  for (std::size_t c = 0; c < sampled.columns.size(); ++c) {
    std::int64_t balance = 0;  // The count of points less that of commas.
    for (const sampled_row& each : sampled.data()) {
      if (sampled.columns[c] != content::numbers || c >= each.cells.size()) continue;
      const std::optional mark = evident_mark(each.cells[c].text);
      if (!mark) continue;
      balance += mark == '.' ? 1 : -1;
      if (balance != 0) columns[c].mark = balance > 0 ? '.' : ',';
    }
    if (columns[c].mark && seen.find(*columns[c].mark) == std::string::npos) seen += *columns[c].mark;
  }
  for (column& each : columns) {
    if (!each.mark && seen.size() == 1) each.mark = seen[0];
  }
}

std::vector<column> columns_of(const sample& sampled, const options& given) {
  std::vector<cell> names;
  if (sampled.header) names = sampled.rows[*sampled.header].cells;
  while (!names.empty() && names.back().text.empty()) names.pop_back();
  std::vector<column> columns(std::max(sampled.columns.size(), names.size()));
  for (std::size_t c = 0; c < columns.size(); ++c) {
    const bool named = c < names.size() && !names[c].text.empty();
    columns[c] = {
        named ? names[c].name() : std::to_string(c + 1),
        c < sampled.columns.size() && sampled.number_bytes > 0 ? sampled.columns[c] : content::nothing,
        given.decimal};
  }
  if (!given.decimal) find_marks(sampled, columns);
  return columns;
}

}  // namespace

void refuse_line(std::int64_t line, const std::string& fault) {
  throw std::runtime_error("line " + std::to_string(line) + ": " + fault);
}

std::string note_of_long_row(std::int64_t line, std::int64_t lines) {
  return "a quoted cell spans lines " + std::to_string(line) + " to " + std::to_string(line + lines - 1) +
         ", which were read as one row";
}

layout find_layout(std::string_view head, std::int64_t first_line, const options& given) {
  refuse_lists(head, given);
  const sample sampled = choose_separator(head, first_line, given);
  if (sampled.broken && sampled.number_bytes == 0) refuse_line(sampled.broken->line, sampled.broken->fault);
  if (sampled.rows.empty() || sampled.columns.empty())
    throw std::runtime_error(head.size() < longest_row ? "it has no rows" : "its first MiB has no rows");

  layout found = {
      sampled.separator, sampled.header.has_value(), columns_of(sampled, given), 0, first_line, {}};
  if (sampled.first_data > 0) {
    const sampled_row& above = sampled.rows[sampled.first_data - 1];
    found.data_offset = above.offset + above.bytes;
    found.data_line = above.line + above.lines;
    refuse_lists(head.substr(found.data_offset), given);
    if (above.lines > 1) found.notes.push_back(note_of_long_row(above.line, above.lines));
  }
  const std::size_t title_rows = sampled.header.value_or(sampled.first_data);
  if (title_rows > 0) {
    const std::int64_t last = sampled.rows[title_rows - 1].line;
    found.notes.push_back("took the text down to line " + std::to_string(last) + " for a title");
  }
  if (given.header || sampled.data().empty()) return found;
  const std::int64_t line = sampled.rows[title_rows].line;
  const certainty how_sure = judge_first_row(sampled, given);
  if (how_sure == certainty::unclear)
    refuse_line(line, "it may be a header or data; say which with --header yes or --header no");
  if (how_sure == certainty::likely) {
    found.notes.push_back("took line " + std::to_string(line) +
                          (sampled.header ? " for a header, not for data" : " for data, not for a header") +
                          "; --header settles it");
  }
  return found;
}

}  // namespace warpfold::cli::table
