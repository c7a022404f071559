#include "table/layout.hpp"

#include <algorithm>
#include <span>
#include <stdexcept>
#include <tuple>
#include <utility>

#include "table/number.hpp"
#include "table/sample.hpp"
#include "table/text.hpp"

namespace warpfold::cli::table {
namespace {

std::span<const sampled_row> data_of(const sample& cut) {
  return std::span(cut.rows).subspan(cut.first_data);
}

// A header that fits is the best sign of the right separator, and after that how much comes out as numbers.
auto merit(const sample& cut) {
  const auto data = data_of(cut);
  const std::size_t split =
      std::ranges::count_if(data, [](const row& each) { return each.cells.size() > 1; });
  const bool splits = cut.number_bytes > 0 && 2 * split > data.size();
  return std::tuple(splits, splits && cut.header && cut.separator != any_spaces,
                    splits ? cut.number_bytes : 0);
}

[[noreturn]] void refuse_commas(const sample& cut) {
  refuse_line(
      data_of(cut).front().line,
      "its commas may part columns or be part of numbers; say which with --separator , or --decimal , or, "
      "for thousands, --separator none --decimal .");
}

// The likeliest of the separators that part the rows, if any does.
struct contest {
  std::optional<sample> best;
  bool commas_split = false;
};

contest try_separators(std::string_view head, std::int64_t first_line, const options& given) {
  contest found;
  auto& [best, commas_split] = found;
  std::size_t most_number_bytes = 0;
  for (const char separator : {'\t', ';', '|', ',', any_spaces}) {
    sample next(head, first_line, separator, given);
    if (next.broken && next.broken->cells.size() == most_columns && next.number_bytes == 0 &&
        is_number(next.broken->cells.back().text)) {
      refuse_line(next.broken->line, next.broken->fault);
    }
    if (!std::get<0>(merit(next)) || (separator == ',' && given.decimal == ',' && !next.header)) continue;
    commas_split |= separator == ',';
    if (separator != any_spaces) {
      most_number_bytes = std::max(most_number_bytes, next.number_bytes);
    } else if (best && !commas_split && std::ranges::count(next.columns, content::text) > 0) {
      continue;  // The space of "Route 66", in a table of tabs.
    }
    if (!best || merit(next) > merit(*best)) best = std::move(next);
  }
  if (best && best->number_bytes < most_number_bytes)
    refuse_line(data_of(*best).front().line, "two separators fit it; say which with --separator");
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
  const auto data = data_of(*best);
  const bool whole = lines.number_bytes > 0 && std::ranges::none_of(data_of(lines), [&](const auto& each) {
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

// Such as "country,2019,2020", or the ",0,1" that pandas writes.
bool may_be_numbered_header(const sample& cut) {
  const sampled_row& first = data_of(cut).front();
  if (first.cells.size() < 2 || first.contents[0] == content::numbers) return false;
  std::optional<double> last;
  for (const cell& each : first.cells) {
    const std::optional value = to_number(each.text, '.');
    if (!value) continue;
    const bool year = each.text.size() == 4 && *value >= 1800 && *value <= 2200;
    if (!year && (!first.cells[0].text.empty() || *value != last.value_or(-1) + 1)) return false;
    last = value;
  }
  return last.has_value();
}

// The "0,1,2" that pandas writes above unnamed columns when it leaves out the index.
bool may_be_counted_header(const sample& cut) {
  const std::vector<cell>& first = data_of(cut).front().cells;
  if (cut.separator == any_spaces || first.size() < 2 || data_of(cut).size() < 2) return false;
  for (std::size_t c = 0; c < first.size(); ++c) {
    if (first[c].text != std::to_string(c)) return false;
  }
  return true;
}

// Such as "5 kg" above a lone column.
bool may_be_spoilt_number(const sample& cut) {
  return cut.columns.size() == 1 && cut.rows[*cut.header].cells[0].text.find_first_of("0123456789+-") == 0;
}

// A column's own cells decide its mark. Failing that the other columns do, if they agree.
void find_marks(const sample& cut, std::vector<column>& columns) {
  std::string seen;
  for (std::size_t c = 0; c < cut.columns.size(); ++c) {
    std::int64_t lead = 0;  // Of points over commas.
    for (const sampled_row& each : data_of(cut)) {
      if (cut.columns[c] != content::numbers || c >= each.cells.size()) continue;
      const std::optional mark = evident_mark(each.cells[c].text);
      if (!mark) continue;
      lead += mark == '.' ? 1 : -1;
      if (lead != 0) columns[c].mark = lead > 0 ? '.' : ',';
    }
    if (columns[c].mark && seen.find(*columns[c].mark) == std::string::npos) seen += *columns[c].mark;
  }
  for (column& each : columns) {
    if (!each.mark && seen.size() == 1) each.mark = seen[0];
  }
}

std::vector<column> columns_of(const sample& cut, const options& given) {
  std::vector<cell> names;
  if (cut.header) names = cut.rows[*cut.header].cells;
  while (!names.empty() && names.back().text.empty()) names.pop_back();
  std::vector<column> columns(std::max(cut.columns.size(), names.size()));
  for (std::size_t c = 0; c < columns.size(); ++c) {
    const bool named = c < names.size() && !names[c].text.empty();
    columns[c] = {named ? names[c].name() : std::to_string(c + 1),
                  c < cut.columns.size() && cut.number_bytes > 0 ? cut.columns[c] : content::nothing,
                  given.decimal};
  }
  if (!given.decimal) find_marks(cut, columns);
  return columns;
}

}  // namespace

void refuse_line(std::int64_t line, const std::string& fault) {
  throw std::runtime_error("line " + std::to_string(line) + ": " + fault);
}

layout find_layout(std::string_view head, std::int64_t first_line, const options& given) {
  const sample cut = choose_separator(head, first_line, given);
  if (cut.broken && cut.number_bytes == 0) refuse_line(cut.broken->line, cut.broken->fault);
  if (cut.rows.empty() || cut.columns.empty())
    throw std::runtime_error(head.size() < longest_row ? "it has no rows" : "its first MiB has no rows");

  layout found = {cut.separator, cut.header.has_value(), columns_of(cut, given), 0, 0, {}};
  const std::size_t title_rows = cut.header.value_or(cut.first_data);
  if (cut.first_data < cut.rows.size()) {
    found.data_offset = data_of(cut).front().offset;
    found.data_line = data_of(cut).front().line;
  } else {
    found.data_offset = cut.rows.back().offset + cut.rows.back().bytes;
    found.data_line = cut.rows.back().line + cut.rows.back().lines;
  }
  if (title_rows > 0) {
    const std::int64_t last = cut.rows[title_rows - 1].line;
    found.notes.push_back("took the text down to line " + std::to_string(last) + " for a title");
  }
  if (given.header || data_of(cut).empty()) return found;
  if (cut.header ? may_be_spoilt_number(cut) : may_be_numbered_header(cut) || may_be_counted_header(cut))
    refuse_line(cut.rows[title_rows].line,
                "it may be a header or data; say which with --header yes or --header no");
  if (!cut.header && std::ranges::count(cut.columns, content::text) > 0)
    found.notes.push_back("took line " + std::to_string(found.data_line) + " for data, not for a header");
  return found;
}

}  // namespace warpfold::cli::table
