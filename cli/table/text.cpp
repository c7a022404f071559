#include "table/text.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace warpfold::cli::table {
namespace {

constexpr std::size_t read_size = 1 << 16;

unsigned byte_at(std::string_view text, std::size_t i) { return static_cast<unsigned char>(text[i]); }

bool is_binary(unsigned char byte) { return byte < ' ' && (byte < '\t' || byte > '\r') && byte != '\x1b'; }

// The name of the text's form of UTF-16, or null. Without a byte order mark, the zero byte in each ASCII
// character shows which it is.
const char* utf16_form(std::string_view head) {
  if (head.starts_with("\xff\xfe")) return "UTF-16LE";
  if (head.starts_with("\xfe\xff")) return "UTF-16BE";
  const std::size_t units = std::min<std::size_t>(head.size() / 2, 256);
  for (const int low : {0, 1}) {
    std::size_t ascii = 0;
    std::size_t line_ends = 0;
    for (std::size_t i = 0; i < units; ++i) {
      if (head[2 * i + 1 - low] != 0) continue;
      const char letter = head[2 * i + low];
      if (is_binary(letter)) return nullptr;
      ++ascii;
      line_ends += letter == '\n' ? 1 : 0;
    }
    if (line_ends > 0 && 2 * ascii > units) return low == 0 ? "UTF-16LE" : "UTF-16BE";
  }
  return nullptr;
}

}  // namespace

bool looks_like_text(std::string_view head) {
  return utf16_form(head) != nullptr || std::ranges::none_of(head, is_binary);
}

text_window::text_window(byte_stream bytes) : bytes_(std::move(bytes)) {
  while (!ended_ && undecoded_.size() < read_size) read_more();
  if (const char* form = utf16_form(undecoded_)) from_utf16_.emplace(form, "UTF-8");
  decode();
  if (text_.starts_with("\xef\xbb\xbf")) start_ = 3;
}

std::string_view text_window::ahead() {
  if (!ended_ && text_.size() - start_ < 2 * longest_row) {
    text_.erase(0, std::exchange(start_, 0));
    while (!ended_ && text_.size() < 4 * longest_row) {
      read_more();
      decode();
    }
  }
  return std::string_view(text_).substr(start_);
}

void text_window::read_more() {
  char block[read_size];
  const std::size_t count = bytes_(block);
  undecoded_.append(block, count);
  ended_ = count == 0;
}

void text_window::decode() {
  if (!from_utf16_) {
    text_ += undecoded_;
    return undecoded_.clear();
  }
  undecoded_ = std::string(from_utf16_->convert(undecoded_, text_));
  constexpr std::size_t longest_character = 4;
  if (undecoded_.size() >= longest_character)
    throw std::runtime_error("it is not valid UTF-16; save it as UTF-8");
  if (ended_ && !undecoded_.empty()) throw std::runtime_error("truncated: it ends within a UTF-16 character");
}

std::string printable(std::string_view text) {
  const std::string valid = as_utf8(text);
  std::string shown;
  for (std::size_t i = 0; i < valid.size(); ++i) {
    const bool high_control = byte_at(valid, i) == 0xc2 && byte_at(valid, i + 1) < 0xa0;
    if (high_control) ++i;
    const unsigned byte = byte_at(valid, i);
    if (high_control || byte < ' ' || byte == 0x7f) {
      constexpr std::string_view digits = "0123456789abcdef";
      shown += {'\\', 'x', digits[byte / 16], digits[byte % 16]};
    } else {
      shown += valid[i];
    }
  }
  return shown;
}

std::string quote(std::string_view text) {
  std::size_t length = std::min<std::size_t>(text.size(), 60);
  while (length < text.size() && length > 56 && byte_at(text, length) >> 6 == 2) --length;
  return '\'' + printable(text.substr(0, length)) + (length < text.size() ? "...'" : "'");
}

}  // namespace warpfold::cli::table
