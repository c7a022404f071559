#include "table/number.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <iterator>

#include "table/text.hpp"

namespace warpfold::cli::table {
namespace {

bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view run = text.substr(0, text.find_first_not_of(decimal_digits));
  text.remove_prefix(run.size());
  return run;
}

std::optional<double> magnitude(std::string_view text, char mark) {
  if (text.empty() || text[0] == '-' || text[0] == '+') return std::nullopt;
  double value = 0;
  const char* begin = text.data();
  const char* end = begin + text.size();
  const auto [stop, fault] = fast_float::from_chars_advanced(
      begin, end, value, fast_float::parse_options(fast_float::chars_format::general, mark));
  // Only some versions of fast_float report overflow and underflow, but all set the value.
  if (fault == std::errc::invalid_argument || stop != end || std::isnan(value)) return std::nullopt;
  if (std::isinf(value) && text[0] != 'i' && text[0] != 'I') return std::nullopt;
  return value;
}

std::optional<double> grouped_magnitude(std::string_view text, char mark) {
  std::string plain(take_digits(text));
  if (plain.empty() || plain.size() > 3 || plain[0] == '0') return std::nullopt;
  // The last three are the no-break space, its narrow form, and the typographer's apostrophe.
  for (const char* gap : {mark == '.' ? "," : ".", " ", "'", "\u00a0", "\u202f", "\u2019"}) {
    if (!text.starts_with(gap)) continue;
    while (take(text, gap)) {
      const std::string_view group = take_digits(text);
      if (group.size() != 3) return std::nullopt;
      plain += group;
    }
    if (!text.empty() && text[0] != mark) return std::nullopt;
    return magnitude(plain.append(text), mark);
  }
  return std::nullopt;
}

}  // namespace

std::optional<double> to_number(std::string_view text, char mark) {
  const bool negative = take(text, "-") || take(text, "\u2212");
  if (!negative) take(text, "+");
  std::optional value = magnitude(text, mark);
  if (!value) value = grouped_magnitude(text, mark);
  return value && negative ? -*value : value;
}

bool is_number(std::string_view text) { return to_number(text, '.') || to_number(text, ','); }

std::optional<char> evident_mark(std::string_view text) {
  const bool point = to_number(text, '.').has_value();
  if (point == to_number(text, ',').has_value()) return std::nullopt;
  return point ? '.' : ',';
}

bool is_missing(std::string_view text, std::span<const std::string> also) {
  static constexpr std::string_view usual[] = {"", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "null"};
  const auto matches = [&](std::string_view word) { return same_word(text, word); };
  if (std::ranges::any_of(usual, matches) || std::ranges::any_of(also, matches)) return true;
  return !also.empty() && std::ranges::count(also, as_utf8(text)) > 0;
}

bool is_integer(std::string_view text, double value) {
  if (std::abs(value) < exact_integer_limit)
    return static_cast<double>(static_cast<std::int64_t>(value)) == value;
  return std::isfinite(value) && text.find_first_of("eE") == std::string_view::npos;
}

bool is_rounded_integer(std::string_view text, double value, char mark) {
  if (std::abs(value) < exact_integer_limit || !is_integer(text, value)) return false;
  std::string written;
  for (const char c : text.substr(0, text.find(mark))) {
    if (decimal_digits.find(c) != std::string_view::npos && (c != '0' || !written.empty())) written += c;
  }
  char held[320];
  const char* end = std::to_chars(held, std::end(held), std::abs(value), std::chars_format::fixed, 0).ptr;
  return written != std::string_view(held, end - held);
}

}  // namespace warpfold::cli::table
