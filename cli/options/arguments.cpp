#include "options/arguments.hpp"

#include <charconv>
#include <cmath>
#include <limits>
#include <optional>

#include "io/formats.hpp"
#include "table/row.hpp"

namespace warpfold::cli {
namespace {

// The number that is the whole of `text`.
template <class Number>
std::optional<Number> to_number(std::string_view text) {
  Number value{};
  const auto [end, fault] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (fault != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

}  // namespace

axis_list parse_axes(std::string_view text) {
  axis_list axes;
  for (bool more = !text.empty(); more;) {
    const std::size_t comma = text.find(',');
    const std::optional axis = to_number<int>(text.substr(0, comma));
    if (!axis || axes.size() == max_rank) throw usage_error("is not a list of axes, such as 0,2 or -1");
    axes.push_back(*axis);
    more = comma != std::string_view::npos;
    text = text.substr(comma + 1);
  }
  return axes;
}

int parse_axis(std::string_view text) {
  const std::optional axis = to_number<int>(text);
  if (!axis) throw usage_error("is not one axis, such as 0 or -1");
  return *axis;
}

std::int64_t parse_byte_count(std::string_view text) {
  constexpr std::string_view units = "KMGTkmgt";
  const std::size_t unit = text.empty() ? std::string_view::npos : units.find(text.back());
  const int shift = unit == std::string_view::npos ? 0 : 10 * static_cast<int>(unit % 4 + 1);
  if (shift > 0) text.remove_suffix(1);
  const std::int64_t count = to_number<std::int64_t>(text).value_or(0);
  if (count < 1 || count > std::numeric_limits<std::int64_t>::max() >> shift)
    throw usage_error("is not a size, such as 512M or 2G");
  return count << shift;
}

char parse_decimal_mark(std::string_view text) {
  if (text != "." && text != ",") throw usage_error("is not a decimal mark; use . or ,");
  return text[0];
}

device_id parse_device(std::string_view text) {
  if (text == "cpu") return device_id::cpu();
  if (text == "cuda") return device_id::cuda();
  constexpr std::string_view prefix = "cuda:";
  const int index = text.starts_with(prefix) ? to_number<int>(text.substr(prefix.size())).value_or(-1) : -1;
  if (index < 0) throw usage_error("is not a device; use cpu, cuda or cuda:N");
  return device_id::cuda(index);
}

dtype parse_dtype(std::string_view text) {
  std::string message = "is not a type; use one of";
  for (const dtype type : all_dtypes) {
    if (text == name(type)) return type;
    message.append(" ").append(name(type));
  }
  throw usage_error(message);
}

// The limit bounds memory, since the reader buffers this many rows.
std::int64_t parse_footer_rows(std::string_view text) {
  const std::int64_t count = to_number<std::int64_t>(text).value_or(-1);
  if (count < 0 || count > 100) throw usage_error("is not a count of rows from 0 to 100");
  return count;
}

std::int64_t parse_line_count(std::string_view text) {
  const std::int64_t count = to_number<std::int64_t>(text).value_or(-1);
  if (count < 0) throw usage_error("is not a count of lines");
  return count;
}

std::string parse_npy_target(std::string_view text) {
  if (has_foreign_extension(text))
    throw usage_error("would hold binary .npy data; end the name in .npy, or save the printed result with >");
  return parse_path(text);
}

std::string parse_path(std::string_view text) {
  if (text.empty()) throw usage_error("is not the name of a file");
  return std::string(text);
}

double parse_real(std::string_view text) {
  const std::optional value = to_number<double>(text);
  if (!value || !std::isfinite(*value)) throw usage_error("is not a finite number");
  return *value;
}

char parse_separator(std::string_view text) {
  if (text == "tab" || text == "\\t") return '\t';
  if (text == "space") return table::any_spaces;
  if (text == "none") return table::no_separator;
  if (text.size() != 1 || text == "\"")
    throw usage_error("is not a separator; use one character, tab, space or none");
  return text[0];
}

int parse_thread_count(std::string_view text) {
  const int count = to_number<int>(text).value_or(0);
  if (count < 1) throw usage_error("is not a count of threads; use 1 or more");
  return count;
}

bool parse_yes_or_no(std::string_view text) {
  if (text != "yes" && text != "no") throw usage_error("is neither yes nor no");
  return text == "yes";
}

}  // namespace warpfold::cli
