#include "table/reader.hpp"

#include <algorithm>
#include <charconv>
#include <limits>
#include <stdexcept>

#include "table/number.hpp"

namespace warpfold::cli::table {
namespace {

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
  return same_word(candidate.cells.back().text, "total") ||
         std::ranges::any_of(words,
                             [&](std::string_view word) { return starts_with_word(first->text, word); });
}

}  // namespace

reader::reader(byte_stream bytes, options given, wanted fallback)
    : text_(std::move(bytes)), given_(std::move(given)) {
  skip_lines();
  layout_ = find_layout(text_.ahead(), next_line_, given_);
  text_.advance(layout_.data_offset);
  next_line_ = layout_.data_line;
  if (given_.by) key_ = find_column(*given_.by);
  for (const std::string& name : given_.columns) chosen_.push_back({find_column(name)});
  if (chosen_.empty()) choose_columns(fallback);
  for (const choice& each : chosen_) {
    if (!given_.columns.empty() || fallback == wanted::array)
      layout_.columns[each.index].holds = content::numbers;
  }
  values_.resize(chosen_.size());
}

void reader::skip_lines() {
  for (; next_line_ <= given_.skip.value_or(0) && !text_.ahead().empty(); ++next_line_) {
    const std::string_view text = text_.ahead();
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

bool reader::next_filled_row() {
  do {
    const std::string_view text = text_.ahead();
    if (text.empty()) return false;
    row_.split(text, layout_.separator);
    line_ = std::exchange(next_line_, next_line_ + row_.lines);
    if (row_.fault != nullptr) refuse_line(line_, row_.fault);
    row_text_ = text.substr(0, row_.bytes);
    text_.advance(row_.bytes);
  } while (row_.blank());
  return true;
}

bool reader::next_row_above_footer() {
  if (given_.footer.value_or(0) == 0) return next_filled_row();
  while (std::cmp_less_equal(held_.size(), *given_.footer)) {
    if (!next_filled_row()) return false;
    held_.emplace_back(line_, row_text_);
  }
  line_ = held_.front().first;
  released_ = std::move(held_.front().second);
  held_.pop_front();
  row_.split(released_, layout_.separator);
  return true;
}

bool reader::next() {
  if (!next_row_above_footer()) {
    if (line_of_total_ && !given_.footer)
      refuse_line(*line_of_total_,
                  "the last row may be a total; --footer 1 leaves it out, --footer 0 keeps it");
    if (std::ranges::count(columns(), content::text, &column::holds) == std::ssize(chosen_))
      refuse_all_text();
    return false;
  }
  check_width();
  for (std::size_t i = 0; i < chosen_.size(); ++i) values_[i] = read_cell(chosen_[i]);
  if (!line_of_inner_total_) line_of_inner_total_ = line_of_total_;
  line_of_total_ = says_total(row_) ? std::optional(line_) : std::nullopt;
  if (!line_of_comment_ && !row_.cells[0].quoted && row_.cells[0].text.starts_with("# "))
    line_of_comment_ = line_;
  ++rows_read_;
  return true;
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
  constexpr double missing = std::numeric_limits<double>::quiet_NaN();
  column& from = layout_.columns[chosen.index];
  if (from.holds == content::text) return missing;
  const std::string_view text = row_.cells[chosen.index].text;
  const std::optional value = read_number(text, from);
  if ((!value || !given_.missing.empty()) && is_missing(text, given_.missing)) {
    ++chosen.missing;
    return missing;
  }
  if (value) {
    from.holds = content::numbers;
    chosen.rounded += is_rounded_integer(text, *value) ? 1 : 0;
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
    refuse_cell(from, text,
                "is not a number that float64 holds; mend it, use --missing " + quote(text) + ", or " + hint);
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
  // 1.234 is in doubt only among semicolons, the separator of those who write decimal commas.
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
  std::vector<column> others = layout_.columns;
  if (key_) others.erase(others.begin() + *key_);
  if (const std::string text = listed(others, content::text); given_.columns.empty() && !text.empty())
    all.push_back("left out as text: " + text);
  return all;
}

}  // namespace warpfold::cli::table
