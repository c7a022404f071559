// What a cell's text means.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace warpfold::cli::table {

inline constexpr std::string_view decimal_digits = "0123456789";

// The nearest float64 to the whole of `text`, whose decimal `mark` is '.' or ','. Thousands may be set off by
// the other of the two, a space or an apostrophe. NaN is not a number, and nor is what overflows.
std::optional<double> to_number(std::string_view text, char mark);

// With either mark.
bool is_number(std::string_view text);

// The one mark with which `text` is a number. None for 12, 1,234 or a word.
std::optional<char> evident_mark(std::string_view text);

// Empty, a usual word such as NA, or one of `also`.
bool is_missing(std::string_view text, std::span<const std::string> also);

// From here on, float64 does not hold every integer.
constexpr double exact_integer_limit = 0x1p53;

// For `text` that was read as `value`. A large number with an exponent, such as 6e23, counts as no integer.
bool is_integer(std::string_view text, double value);
bool is_rounded_integer(std::string_view text, double value, char mark);

}  // namespace warpfold::cli::table
