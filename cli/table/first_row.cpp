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

bool continues_character(unsigned char byte) { return byte >> 6 == 2; }

// Such as rain, p25 or col_1. The letters of R$5, USD 5 or R5.50 may be a unit.
bool is_plain_name(std::string_view name) {
  const std::size_t digit = name.find_first_of(decimal_digits);
  std::string_view before = name.substr(0, digit);
  if (std::ranges::none_of(before, is_letter)) return false;
  if (digit == std::string_view::npos) return true;
  while (continues_character(before.back()))
    before.remove_suffix(1);  // It stops at the letter, if not before.
  return (is_letter(before.back()) || before.back() == '_') && !evident_mark(name.substr(digit));
}

// A number with no letters, after one of `signs` or a currency's sign from the blocks of £ and €.
bool is_number_after_sign(std::string_view name, std::string_view signs) {
  const std::size_t first = name.find_first_of(decimal_digits);
  if (first == std::string_view::npos || std::ranges::any_of(name, is_letter)) return false;
  return (name.find_first_of(signs) == 0 || name.starts_with("\xc2") || name.starts_with("\xe2\x82")) &&
         is_number(name.substr(first, name.find_last_of(decimal_digits) + 1 - first));
}

// Whether names above numbers, of which none is plain, are as likely to be values. In a table of several
// columns they are usually labels, such as percentiles or bins.
bool may_be_values(const std::vector<std::string>& names, std::size_t columns) {
  const auto is_amount = [&](const std::string& name) {
    return is_number_after_sign(name, columns == 1 ? "($<>~" : "($");
  };
  return (names.size() == 1 || names.size() == columns) && std::ranges::all_of(names, is_amount);
}

certainty judge_names(const sample& sampled, const options& given) {
  const sampled_row& names = sampled.rows[*sampled.header];
  if (names.comment) return certainty::plain;
  std::vector<std::string> above_numbers;
  for (std::size_t c = 0; c < sampled.columns.size(); ++c) {
    if (names.contents[c] != content::text) continue;
    const std::string name = names.cells[c].name();
    if (name == given.by || std::ranges::count(given.columns, name) > 0) return certainty::plain;
    if (sampled.columns[c] == content::text) continue;
    if (sampled.columns.size() == 1 && name.find_first_of("0123456789+-") == 0) return certainty::unclear;
    if (is_plain_name(name)) return certainty::plain;
    above_numbers.push_back(name);
  }
  return may_be_values(above_numbers, sampled.columns.size()) ? certainty::unclear : certainty::likely;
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

// Whether the row's numbers are 0, 1, 2 and so on, however they are written.
bool counts_from_zero(const sampled_row& from) {
  double next = 0;
  for (const cell& each : from.cells) {
    const std::optional value = to_number(each.text, '.');
    if (value && *value != next++) return false;
  }
  return next > 0;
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
  // pandas leaves the cell above its index empty.
  const bool has_empty_corner = first.cells.size() > 1 && first.cells[0].text.empty();
  if (has_empty_corner && counts_from_zero(first)) return certainty::unclear;
  const bool has_text = word_above_numbers || std::ranges::count(sampled.columns, content::text) > 0;
  const certainty otherwise = has_text || has_empty_corner ? certainty::likely : certainty::plain;
  const std::vector<double> labels = whole_numbers(first);
  if (labels.empty() || labels.size() < first.count(content::numbers)) return otherwise;

  const bool years = std::ranges::all_of(labels, [](double each) { return each >= 1800 && each <= 2200; });
  const bool consecutive =
      std::ranges::adjacent_find(labels, [](double a, double b) { return b != a + 1; }) == labels.end();
  const bool positions = consecutive && labels[0] == 0;
  const bool after_index = years && first.contents[0] != content::numbers;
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
