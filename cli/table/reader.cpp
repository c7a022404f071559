#include "table/reader.hpp"

#include <algorithm>
#include <charconv>
#include <limits>
#include <stdexcept>
#include <utility>

#include "table/number.hpp"

namespace warpfold::cli::table {
namespace {

constexpr double missing = std::numeric_limits<double>::quiet_NaN();

std::string counted(std::int64_t count, const std::string& noun) {
  return std::to_string(count) + ' ' + noun + (count == 1 ? "" : "s");
}

std::string listed(const std::vector<column>& columns, std::optional<content> kind = std::nullopt) {
  std::string list;
  int count = 0;
  for (const column& each : columns) {
    if (kind && each.holds != kind) continue;
    if (++count > 20) return list + " and more";
    list.append(count > 1 ? ", " : "").append(quote(each.name));
  }
  return list;
}

std::vector<column> without(std::vector<column> columns, std::optional<std::size_t> index) {
  if (index) columns.erase(columns.begin() + *index);
  return columns;
}

[[noreturn]] void refuse_all_text() {
  throw std::runtime_error("no column holds numbers; to see why, name one with --column");
}

bool starts_with_word(std::string_view text, std::string_view word) {
  const bool ends = text.size() <= word.size() || text[word.size()] == ' ' || text[word.size()] == ':';
  return ends && same_word(text.substr(0, word.size()), word);
}

// Spreadsheets put the label first, and wc and du put it last.
bool says_total(const row& candidate) {
  const auto first =
      std::ranges::find_if(candidate.cells, [](const cell& each) { return !each.text.empty(); });
  if (first == candidate.cells.end()) return false;
  static constexpr std::string_view words[] = {"total", "totals",  "grand total", "subtotal",
                                               "sum",   "average", "mean"};
  // pandas labels its margins "All". In another case or as a first word, it is too common to count.
  return first->text == "All" || same_word(candidate.cells.back().text, "total") ||
         std::ranges::any_of(words,
                             [&](std::string_view word) { return starts_with_word(first->text, word); });
}

}  // namespace

reader::reader(byte_stream bytes, options given, wanted fallback)
    : text_(std::move(bytes)), given_(std::move(given)) {
  for (const std::string& word : given_.missing) {
    const std::optional with_point = to_number(word, '.');
    const std::optional with_comma = to_number(word, ',');
    if (with_point || with_comma)
      missing_numbers_.push_back(
          {with_point ? *with_point : *with_comma, with_comma ? *with_comma : *with_point});
  }
  skip_lines();
  layout_ = find_layout(text_.ahead(), next_line_, given_);
  text_.advance(layout_.data_offset);
  next_line_ = layout_.data_line;
  if (given_.by) key_ = find_column(*given_.by);
  for (const std::string& name : given_.columns) chosen_.push_back({find_column(name)});
  if (chosen_.empty()) choose_columns(fallback);
  const std::string numeric_columns = listed(without(layout_.columns, key_), content::numbers);
  for (choice& each : chosen_) {
    if (layout_.columns[each.index].holds == content::text) each.alternatives = numeric_columns;
    if (!given_.columns.empty() || fallback == wanted::array)
      layout_.columns[each.index].holds = content::numbers;
  }
  values_.resize(chosen_.size());
}

// Skips the lines of --skip, and the line "sep=;" that names the separator for Excel.
void reader::skip_lines() {
  for (;; ++next_line_) {
    const std::string_view text = text_.ahead();
    if (text.empty() || (next_line_ > given_.skip.value_or(0) && !text.starts_with("sep="))) return;
    const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
    if (end > longest_row) refuse_line(next_line_, "it is longer than the limit of 1 MiB");
    text_.advance(text.substr(end).starts_with("\r\n") ? end + 2 : std::min(end + 1, text.size()));
  }
}

void reader::choose_columns(wanted fallback) {
  const std::vector<column>& all = layout_.columns;
  const bool matrix = !layout_.has_header && std::ranges::count(all, content::text, &column::holds) == 0;
  const bool any_numbers = std::ranges::count(all, content::numbers, &column::holds) > 0;
  for (std::size_t c = 0; c < all.size(); ++c) {
    if (c == key_ || all[c].holds == content::text) continue;
    const bool named = all[c].name != std::to_string(c + 1);
    if (all[c].holds == content::numbers || matrix || !any_numbers || (named && fallback != wanted::array))
      chosen_.push_back({c});
  }
  if (chosen_.empty()) refuse_all_text();
  if (fallback == wanted::array && chosen_.size() > 1 && (!matrix || key_))
    throw std::runtime_error("several columns hold numbers; choose with --column from " + listed(columns()));
}

// A name as it is spelt comes first, then a name in any case, then a position.
std::size_t reader::find_column(const std::string& name) const {
  const std::vector<column>& all = layout_.columns;
  for (const bool any_case : {false, true}) {
    const auto matches = [&](const column& each) {
      return any_case ? same_word(each.name, name) : each.name == name;
    };
    const auto found = std::ranges::find_if(all, matches);
    if (found == all.end()) continue;
    const auto another = std::find_if(found + 1, all.end(), matches);
    if (another == all.end()) return found - all.begin();
    throw std::runtime_error("columns " + std::to_string(found - all.begin() + 1) + " and " +
                             std::to_string(another - all.begin() + 1) + " are both named " + quote(name) +
                             "; give the position instead");
  }
  std::size_t position = 0;
  const char* end = name.data() + name.size();
  if (std::from_chars(name.data(), end, position).ptr == end && position >= 1 && position <= all.size())
    return position - 1;
  throw std::runtime_error(
      "no column is named " + quote(name) + "; there are " + listed(all) +
      (layout_.has_header ? "" : ", as no header was found; if there is one, add --header yes"));
}

std::vector<column> reader::columns() const {
  std::vector<column> list;
  list.reserve(chosen_.size());
  for (const choice& each : chosen_) list.push_back(layout_.columns[each.index]);
  return list;
}

bool reader::has_integer_column() const {
  return std::ranges::any_of(chosen_, [&](const choice& each) {
    return each.only_integers && layout_.columns[each.index].holds == content::numbers;
  });
}

// Whether the rule in `row_` is a row of words that --missing names. The first one in a table that is drawn
// with bars or spaces is taken for part of the drawing, unless --header no says that the data starts there.
bool reader::is_rule_missing_values() {
  const bool is_first = !std::exchange(found_rule_, true) && !found_filled_row_;
  const auto says_missing = [&](const cell& each) { return is_missing(each.text, given_.missing); };
  if (row_.cells.size() < layout_.columns.size() || !std::ranges::all_of(row_.cells, says_missing))
    return false;
  const char separator = layout_.separator;
  const bool is_drawn = separator == '|' || separator == any_spaces || separator == no_separator;
  if (!is_first || !is_drawn || given_.header == false) return true;
  line_of_unclear_rule_ = line_;
  return false;
}

// Counts the lines that it passes, except for those that frame the table: blank lines around it, and rules
// above its first row.
bool reader::next_filled_row() {
  std::int64_t blank_lines = 0;
  empty_rows_above_ = 0;
  for (;;) {
    const std::string_view text = text_.ahead();
    if (text.empty()) return false;
    row_.split(text, layout_.separator);
    line_ = std::exchange(next_line_, next_line_ + row_.lines);
    if (row_.fault != nullptr) refuse_line(line_, row_.fault);
    row_text_ = text.substr(0, row_.bytes);
    text_.advance(row_.bytes);

    const row_kind kind = row_.kind();
    if (kind == row_kind::filled) break;
    if (kind == row_kind::blank) ++blank_lines;
    if (kind == row_kind::empty) {
      ++empty_rows_above_;
      ++empty_rows_left_out_;
    }
    if (kind == row_kind::rule) {
      if (is_rule_missing_values()) break;
      if (found_filled_row_) ++rules_;
    }
  }
  if (found_filled_row_ || layout_.has_header) blank_lines_ += blank_lines;
  if (row_.lines > 1 && !long_row_note_) long_row_note_ = note_of_long_row(line_, row_.lines);
  found_filled_row_ = true;
  return true;
}

bool reader::next_row_above_footer() {
  if (given_.footer.value_or(0) == 0) return next_filled_row();
  while (std::cmp_less_equal(held_.size(), *given_.footer)) {
    if (!next_filled_row()) return false;
    held_.push_back({line_, empty_rows_above_, std::string(row_text_)});
  }
  line_ = held_.front().line;
  empty_rows_above_ = held_.front().empty_rows_above;
  released_ = std::move(held_.front().text);
  held_.pop_front();
  row_.split(released_, layout_.separator);
  return true;
}

// An empty row within the data is a row of missing values. Spreadsheets also write such rows around a table,
// so there they count only if an option says where the data starts or ends. With --by they belong to no
// group.
bool reader::keeps_empty_rows() const {
  if (key_) return false;
  if (!row_is_unread_) return given_.footer == 0;
  // A title such as "Rain,," passes for a header, but names only the first column.
  const bool named = layout_.columns.back().name != std::to_string(layout_.columns.size());
  return rows_read_ > 0 || named || given_.header.has_value();
}

bool reader::next() {
  if (!row_is_unread_ && empty_rows_above_ == 0) {
    row_is_unread_ = next_row_above_footer();
    if (empty_rows_above_ > 0 && !keeps_empty_rows()) empty_rows_above_ = 0;
  }
  if (empty_rows_above_ > 0) {
    read_empty_row();
    return true;
  }
  if (std::exchange(row_is_unread_, false)) {
    read_filled_row();
    return true;
  }
  if (line_of_total_ && !given_.footer)
    refuse_line(*line_of_total_,
                "the last row may be a total; --footer 1 leaves it out, --footer 0 keeps it");
  if (std::ranges::count(columns(), content::text, &column::holds) == std::ssize(chosen_)) refuse_all_text();
  return false;
}

void reader::read_empty_row() {
  --empty_rows_above_;
  --empty_rows_left_out_;
  std::ranges::fill(values_, missing);
  for (choice& each : chosen_) ++each.missing;
}

void reader::read_filled_row() {
  check_width();
  for (std::size_t i = 0; i < chosen_.size(); ++i) values_[i] = read_cell(chosen_[i]);
  if (!line_of_inner_total_) line_of_inner_total_ = line_of_total_;
  line_of_total_ = says_total(row_) ? std::optional(line_) : std::nullopt;
  if (!line_of_comment_ && !row_.cells[0].quoted && row_.cells[0].text.starts_with("# "))
    line_of_comment_ = line_;
  ++rows_read_;
}

void reader::check_width() const {
  const std::size_t width = layout_.columns.size();
  const auto is_empty = [](const cell& each) { return each.text.empty(); };
  if (row_.cells.size() >= width && std::all_of(row_.cells.begin() + width, row_.cells.end(), is_empty))
    return;
  refuse_line(line_, "it has " + counted(row_.cells.size(), "cell") + " but the table has " +
                         counted(width, "column") + "; mend it, or use --separator, " +
                         (rows_read_ == 0 ? "or --skip " + std::to_string(line_) : "--skip or --footer"));
}

double reader::read_cell(choice& chosen) {
  column& from = layout_.columns[chosen.index];
  if (from.holds == content::text) return missing;
  const std::string_view text = row_.cells[chosen.index].text;
  const std::optional value = read_number(text, from);
  const char mark = from.mark.value_or('.');
  const auto is_value = [&](const missing_number& each) {
    return value == (mark == '.' ? each.with_point : each.with_comma);
  };
  if (value ? std::ranges::any_of(missing_numbers_, is_value) : is_missing(text, given_.missing)) {
    ++chosen.missing;
    return missing;
  }
  if (value) {
    from.holds = content::numbers;
    chosen.only_integers = chosen.only_integers && is_integer(text, *value);
    chosen.rounded += is_rounded_integer(text, *value, mark) ? 1 : 0;
    return *value;
  }
  if (is_number(text)) {
    refuse_cell(
        from, text,
        std::string("is no number with '") + *from.mark + "' as the decimal mark; mend it, or use --decimal");
  }
  if (from.holds == content::numbers) {
    const std::string hint =
        rows_read_ > 0 ? "--footer if the table has ended"
                       : "--skip " + std::to_string(line_ - 1) + " --header yes if it is the header";
    const std::string last_remedy =
        chosen.alternatives.empty() ? hint : "choose with --column from " + chosen.alternatives;
    refuse_cell(
        from, text,
        "is not a number that float64 holds; mend it, use --missing " + quote(text) + ", or " + last_remedy);
  }
  from.holds = content::text;
  return missing;
}

// Learns the column's decimal mark from the first cell that shows it.
std::optional<double> reader::read_number(std::string_view text, column& from) const {
  if (from.mark) return to_number(text, *from.mark);
  if (std::ranges::none_of(text, [](char c) { return c == '.' || c == ','; })) return to_number(text, '.');
  if (!is_number(text)) return std::nullopt;
  from.mark = evident_mark(text);
  // 1.234 is ambiguous only among semicolons, which are the usual separator beside decimal commas.
  if (!from.mark && layout_.separator != ';' && text.find(',') == std::string_view::npos) from.mark = '.';
  if (!from.mark)
    refuse_cell(from, text,
                "may have decimals or thousands; give the decimal mark with --decimal . or --decimal ,");
  return to_number(text, *from.mark);
}

void reader::refuse_cell(const column& from, std::string_view text, const std::string& fault) const {
  throw std::runtime_error("line " + std::to_string(line_) + ", column " + quote(from.name) + ": " +
                           quote(text) + ' ' + fault);
}

std::vector<std::string> reader::notes() const {
  std::vector<std::string> all = layout_.notes;
  if (rows_read_ == 0) all.emplace_back("it has a header and no data");
  if (long_row_note_) all.push_back(*long_row_note_);
  if (empty_rows_left_out_ > 0) {
    all.push_back(
        "left out " + counted(empty_rows_left_out_, "empty row") +
        (key_ ? " with no key"
              : " outside the data; --footer 0 keeps those at the end, and --header no those at the start"));
  }
  if (blank_lines_ > 0) all.push_back("left out " + counted(blank_lines_, "blank line") + " among the rows");
  if (rules_ > 0) all.push_back("left out " + counted(rules_, "line") + " of dashes or the like");
  if (line_of_unclear_rule_) {
    all.push_back("took line " + std::to_string(*line_of_unclear_rule_) +
                  " for a rule, not for missing values; --skip " +
                  std::to_string(*line_of_unclear_rule_ - 1) + " --header no keeps it");
  }
  if (line_of_inner_total_)
    all.push_back("took line " + std::to_string(*line_of_inner_total_) + " for data, not for a total");
  if (line_of_comment_)
    all.push_back("took line " + std::to_string(*line_of_comment_) + " for data, not for a comment");
  if (layout_.separator == no_separator && !given_.decimal && layout_.columns[0].mark == ',')
    all.emplace_back("took its commas for decimal marks");
  for (const choice& each : chosen_) {
    const column& from = layout_.columns[each.index];
    const std::string place = " in column " + quote(from.name);
    if (each.missing > 0 && from.holds != content::text)
      all.push_back("skipped " + counted(each.missing, "missing value") + place);
    if (each.rounded > 0)
      all.push_back("rounded " + counted(each.rounded, "integer") + " to float64" + place);
  }
  const std::string text = listed(without(layout_.columns, key_), content::text);
  if (given_.columns.empty() && !text.empty()) all.push_back("left out as text: " + text);
  return all;
}

}  // namespace warpfold::cli::table
