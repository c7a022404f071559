#include "table/sample.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "table/number.hpp"
#include "table/text.hpp"

namespace warpfold::cli::table {
namespace {

constexpr std::size_t max_rows = 1000;
constexpr std::size_t max_cells = 1 << 17;

// numpy.savetxt writes its header as a comment.
bool drop_comment_sign(std::vector<cell>& cells, char separator) {
  if (cells[0].quoted) return false;
  if (cells[0].text == "#" && separator == any_spaces) {
    cells.erase(cells.begin());
    return true;
  }
  if (!cells[0].text.starts_with("# ")) return false;
  cells[0].text.remove_prefix(2);
  return true;
}

bool names_a_wanted_column(const row& names, const options& given) {
  return !given.columns.empty() && std::ranges::any_of(names.cells, [&](const cell& each) {
    return same_word(each.name(), given.columns[0]);
  });
}

}  // namespace

std::size_t sampled_row::count(content kind) const { return std::ranges::count(contents, kind); }

sample::sample(std::string_view head, std::int64_t first_line, char candidate, const options& given)
    : separator(candidate) {
  split_rows(head, first_line, given);
  if (rows.empty()) return;
  if (given.header == true && given.skip) {
    header = 0;
    first_data = 1;
  }
  find_columns();
  if (!header) find_header(given);
}

void sample::split_rows(std::string_view head, std::int64_t line, const options& given) {
  bool gap = true;
  // A row that starts later might run past the end of `head`.
  for (std::size_t offset = 0, cells = 0;
       offset < std::min(head.size(), longest_row) && rows.size() < max_rows && cells < max_cells;) {
    sampled_row next;
    next.split(head.substr(offset), separator);
    next.offset = std::exchange(offset, offset + next.bytes);
    next.line = std::exchange(line, line + next.lines);
    if (next.fault != nullptr) {
      broken = std::move(next);
      return;
    }
    if (next.kind() != row_kind::filled) {
      gap = true;
      continue;
    }
    next.comment = drop_comment_sign(next.cells, separator);
    next.follows_gap = std::exchange(gap, next.comment);
    for (const cell& each : next.cells) {
      next.contents.push_back(is_missing(each.text, given.missing) ? content::nothing
                              : is_number(each.text)               ? content::numbers
                                                                   : content::text);
    }
    cells += next.cells.size();
    rows.push_back(std::move(next));
  }
}

// The table is as wide as most rows that hold a number. The data starts no later than the first such row of
// that width.
void sample::find_columns() {
  const auto has_number = [](const sampled_row& each) {
    return !each.comment && each.count(content::numbers) > 0;
  };
  std::map<std::size_t, std::size_t> votes;
  std::size_t width = rows.back().cells.size();
  for (std::size_t i = first_data; i < rows.size(); ++i) {
    const std::size_t own = rows[i].cells.size();
    if (has_number(rows[i]) && ++votes[own] > votes[width]) width = own;
  }
  const auto is_data = [&](const sampled_row& each) {
    return has_number(each) && each.cells.size() == width;
  };
  const std::size_t start = std::find_if(rows.begin() + first_data, rows.end(), is_data) - rows.begin();
  if (!header) first_data = start;

  columns.assign(width, content::nothing);
  std::vector<std::int64_t> balance(width);  // The count of numbers less that of words.
  for (std::size_t i = start; i < rows.size(); ++i) {
    if (rows[i].cells.size() != width) continue;
    for (std::size_t c = 0; c < width; ++c) {
      if (rows[i].contents[c] == content::nothing) continue;
      const bool number = rows[i].contents[c] == content::numbers;
      balance[c] += number ? 1 : -1;
      columns[c] = balance[c] >= 0 ? content::numbers : content::text;
      if (number) number_bytes += rows[i].cells[c].text.size();
    }
  }
  // In a table of one column, any number makes it a column of numbers, so that its words are reported.
  if (width == 1 && number_bytes > 0) columns[0] = content::numbers;
  // Separators at the ends of the lines make no columns, unless a header names them.
  while (number_bytes > 0 && columns.back() == content::nothing) columns.pop_back();
}

// The header is the row above the first number that names the most columns. A tie goes to the first row after
// the last blank line or comment, so that a stray word below the header is not taken for a name.
void sample::find_header(const options& given) {
  const std::size_t first_number = first_data;
  std::tuple<std::size_t, bool, std::size_t> best;
  for (std::size_t i = 0, paragraph = 0; i < first_number && given.header != false; ++i) {
    const sampled_row& names = rows[i];
    paragraph += names.follows_gap ? 1 : 0;
    const std::size_t words = names.count(content::text);
    const bool fits =
        separator == any_spaces ? names.cells.size() == columns.size() : names.cells.size() >= columns.size();
    const std::tuple rank(std::min(words, columns.size()), names_a_wanted_column(names, given), paragraph);
    if (!fits || words == 0 || names.count(content::numbers) > 0 || (header && rank <= best)) continue;
    // Such as "north,NA": a row of data, whose numbers are missing.
    bool names_numbers = number_bytes == 0;
    for (std::size_t c = 0; c < columns.size(); ++c)
      names_numbers |= columns[c] != content::text && names.contents[c] == content::text;
    if (!names_numbers) continue;
    header = i;
    best = rank;
  }
  if (!header && given.header == true) header = std::min(first_number, rows.size() - 1);
  if (header) {
    first_data = *header + 1;
    return;
  }
  // With no header, only comments and plain titles are skipped. Any other row is read as data.
  const auto is_title = [&](const sampled_row& each) {
    const std::size_t words = each.count(content::text);
    return each.comment || (given.header != false && each.cells.size() != columns.size() &&
                            each.contents[0] == content::text && (words == 1 || separator == any_spaces));
  };
  first_data = std::find_if_not(rows.begin(), rows.begin() + first_number, is_title) - rows.begin();
}

}  // namespace warpfold::cli::table
