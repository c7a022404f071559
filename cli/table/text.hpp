// A table's bytes as UTF-8, and its names made safe to show.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "table/encoding.hpp"

namespace warpfold::cli::table {

// Fills the start of a buffer and returns how many bytes that was, which is 0 only at the end.
using byte_stream = std::function<std::size_t(std::span<char>)>;

constexpr std::size_t longest_row = 1 << 20;

// Whether a file that starts with `head` is UTF-16, or has no control characters but those of text.
bool looks_like_text(std::string_view head);

// A window that slides over a stream. It drops a byte order mark, and turns UTF-16 into UTF-8.
class text_window {
 public:
  explicit text_window(byte_stream bytes);

  // At least 2 * longest_row bytes, or all that are left. Valid until the next call.
  std::string_view ahead();
  void advance(std::size_t bytes) { start_ += bytes; }

 private:
  void read_more();
  void decode();

  byte_stream bytes_;
  std::optional<converter> from_utf16_;
  std::string undecoded_;
  std::string text_;
  std::size_t start_ = 0;
  bool ended_ = false;
};

// With control characters spelt out, so that a terminal shows them and does not obey them.
std::string printable(std::string_view text);

// For a message: printable, cut short, and in quotes.
std::string quote(std::string_view text);

// Ignores the case of ASCII letters. It is inline because each row is compared with the labels of totals.
inline bool same_word(std::string_view a, std::string_view b) {
  const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; };
  return std::ranges::equal(a, b, {}, lower, lower);
}

}  // namespace warpfold::cli::table
