#pragma once

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "io/failure.hpp"

namespace warpfold::cli {

// Text from a file as it may appear in a message: short, and without control characters.
inline std::string excerpt(std::string_view text) {
  std::string shown(text.substr(0, 24));
  std::ranges::replace_if(shown, [](char c) { return c < ' ' || c > '~'; }, '?');
  return shown;
}

// Reads the few Python literals that a .npy header holds. Nothing recurses, and nothing is evaluated.
class literal_reader {
 public:
  explicit literal_reader(std::string_view text) : rest_(text) {}

  bool accept(std::string_view token) {
    skip_spaces();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) refuse(fmt::format("'{}'", token));
  }

  void expect_end() {
    skip_spaces();
    if (!rest_.empty()) refuse("the end");
  }

  bool boolean() {
    if (accept("True")) return true;
    if (accept("False")) return false;
    refuse("True or False");
  }

  std::string_view string() {
    skip_spaces();
    const bool quoted = rest_.starts_with('\'') || rest_.starts_with('"');
    const std::size_t end = quoted ? rest_.find(rest_[0], 1) : std::string_view::npos;
    if (end == std::string_view::npos) refuse("a quoted string");
    const std::string_view text = rest_.substr(1, end - 1);
    rest_.remove_prefix(end + 1);
    return text;
  }

  std::int64_t count() {
    skip_spaces();
    std::int64_t value = 0;
    const auto [end, fault] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (fault != std::errc{} || value < 0) refuse("a number from 0 to 2^63 - 1");
    rest_.remove_prefix(end - rest_.data());
    accept("L");  // Python 2 marks long integers.
    return value;
  }

  // Calls `read_item` for each item between the brackets. A comma may follow the last.
  template <class ReadItem>
  void sequence(std::string_view open, std::string_view close, ReadItem read_item) {
    expect(open);
    while (!accept(close)) {
      read_item();
      if (!accept(",")) return expect(close);
    }
  }

 private:
  void skip_spaces() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

  [[noreturn]] void refuse(std::string_view wanted) const {
    fail("the header is malformed: expected {} at \"{}\"", wanted, excerpt(rest_));
  }

  std::string_view rest_;
};

}  // namespace warpfold::cli
