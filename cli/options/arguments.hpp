// Parsers for the values of options. Each throws usage_error with the end of a message, such as "is not a
// size"; the caller puts the option and the bad text before it.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <warpfold/warpfold.hpp>

namespace warpfold::cli {

// A fault in the command line itself, found before any file is opened.
struct usage_error : std::runtime_error {
  using runtime_error::runtime_error;
};

axis_list parse_axes(std::string_view text);
int parse_axis(std::string_view text);
std::int64_t parse_byte_count(std::string_view text);
char parse_decimal_mark(std::string_view text);
device_id parse_device(std::string_view text);
dtype parse_dtype(std::string_view text);
std::int64_t parse_footer_rows(std::string_view text);
std::int64_t parse_line_count(std::string_view text);
std::string parse_npy_target(std::string_view text);
std::string parse_path(std::string_view text);
double parse_real(std::string_view text);
char parse_separator(std::string_view text);
int parse_thread_count(std::string_view text);
bool parse_yes_or_no(std::string_view text);

}  // namespace warpfold::cli
