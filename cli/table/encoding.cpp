#include "table/encoding.hpp"

#include <algorithm>
#include <cstdint>
#include <stdexcept>

namespace warpfold::cli::table {

converter::converter(const char* from, const char* to) : state_(iconv_open(to, from)) {
  if (reinterpret_cast<std::intptr_t>(state_) == -1)
    throw std::runtime_error(std::string("this system's iconv cannot convert ") + from + " to " + to);
}

std::string_view converter::convert(std::string_view input, std::string& output) {
  char* from = const_cast<char*>(input.data());
  std::size_t left = input.size();
  std::size_t room = 4 * left;
  output.resize(output.size() + room);
  char* to = output.data() + output.size() - room;
  iconv(state_, &from, &left, &to, &room);
  output.resize(output.size() - room);
  return {from, left};
}

std::string as_utf8(std::string_view text) {
  if (std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; })) return std::string(text);
  static converter from_utf8("UTF-8", "UTF-16LE");
  if (std::string unused; from_utf8.convert(text, unused).empty()) return std::string(text);

  static converter from_windows("CP1252", "UTF-8");
  std::string converted;
  // Windows reads the five unassigned bytes as the control characters of the same number.
  for (; !(text = from_windows.convert(text, converted)).empty(); text.remove_prefix(1))
    converted += {'\xc2', text[0]};
  return converted;
}

}  // namespace warpfold::cli::table
