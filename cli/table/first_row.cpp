#include "table/first_row.hpp"

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "table/number.hpp"
#include "table/text.hpp"

namespace warpfold::cli::table {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

// Of the characters beyond ASCII, those from U+0080 to U+00BF and from U+2000 to U+2FFF are signs, such as £
// and €. The rest count as letters. Only the first byte of each answers true.
bool is_letter(unsigned char byte) {
  return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') || (byte > 0xc2 && byte != 0xe2);
}

// A letter comes before any digit.
bool is_plain_name(std::string_view name) {
  return std::any_of(name.begin(), std::ranges::find_if(name, is_digit), is_letter);
}

// Such as (5), $5, <5 or 5%.
bool is_number_with_signs(std::string_view name) {
  const std::size_t first = name.find_first_of("0123456789");
  return first != std::string_view::npos && std::ranges::none_of(name, is_letter) &&
         is_number(name.substr(first, name.find_last_of("0123456789") + 1 - first));
}

certainty judge_names(const sample& sampled, const options& given) {
  const sampled_row& names = sampled.rows[*sampled.header];
  if (names.comment) return certainty::plain;
  bool may_be_value = false;
  for (std::size_t c = 0; c < sampled.columns.size(); ++c) {
    if (names.contents[c] != content::text) continue;
    const std::string name = names.cells[c].name();
    if (name == given.by || std::ranges::count(given.columns, name) > 0) return certainty::plain;
    if (sampled.columns[c] == content::text) continue;
    if (is_plain_name(name)) return certainty::plain;
    may_be_value |=
        sampled.columns.size() == 1 ? std::ranges::any_of(name, is_digit) : is_number_with_signs(name);
  }
  return may_be_value ? certainty::unclear : certainty::likely;
}

// The row's numbers that are written with digits alone.
std::vector<double> whole_numbers(const sampled_row& from) {
  std::vector<double> found;
  for (const cell& each : from.cells) {
    if (!std::ranges::all_of(each.text, is_digit)) continue;
    if (const std::optional value = to_number(each.text, '.')) found.push_back(*value);
  }
  return found;
}

// Columns are also named by whole numbers: by years, or by 0, 1, 2 where pandas has no names for them.
certainty judge_data(const sample& sampled, const options& given) {
  const sampled_row& first = sampled.data().front();
  const bool has_next = sampled.data().size() > 1;
  if (first.cells.size() < sampled.columns.size() || sampled.number_bytes == 0)
    return certainty::plain;  // Refused later.
  bool word_above_numbers = false;
  for (std::size_t c = 0; c < sampled.columns.size(); ++c)
    word_above_numbers |= first.contents[c] == content::text && sampled.columns[c] == content::numbers;
  const bool has_text = word_above_numbers || std::ranges::count(sampled.columns, content::text) > 0;
  const certainty otherwise = has_text ? certainty::likely : certainty::plain;
  const std::vector<double> labels = whole_numbers(first);
  if (labels.empty() || labels.size() < first.count(content::numbers)) return otherwise;

  const bool years = std::ranges::all_of(labels, [](double each) { return each >= 1800 && each <= 2200; });
  const bool consecutive =
      std::ranges::adjacent_find(labels, [](double a, double b) { return b != a + 1; }) == labels.end();
  const bool positions = consecutive && labels[0] == 0;
  const bool after_index =
      years ? first.contents[0] != content::numbers : positions && first.cells[0].text.empty();
  const bool fills_row = labels.size() == first.cells.size() && labels.size() > 1;
  if (after_index || (word_above_numbers && labels.size() > 1 && !given.by)) return certainty::unclear;
  if (!has_next) return otherwise;
  if (fills_row && consecutive && (years || positions) && sampled.separator != any_spaces)
    return certainty::unclear;
  const bool unlike_next = labels.size() > 1 && whole_numbers(sampled.data()[1]).empty();
  return years || positions || unlike_next ? certainty::likely : otherwise;
}

}  // namespace

certainty judge_first_row(const sample& sampled, const options& given) {
  return sampled.header ? judge_names(sampled, given) : judge_data(sampled, given);
}

}  // namespace warpfold::cli::table
