// Text in other encodings, through iconv.
#pragma once

#include <iconv.h>

#include <string>
#include <string_view>

namespace warpfold::cli::table {

class converter {
 public:
  // Both are iconv's names of encodings.
  converter(const char* from, const char* to);
  converter(const converter&) = delete;
  converter& operator=(const converter&) = delete;
  ~converter() { iconv_close(state_); }

  // Appends to `output`, and returns the rest of `input` from its first invalid or incomplete character on.
  std::string_view convert(std::string_view input, std::string& output);

 private:
  iconv_t state_;
};

// `text` if it is UTF-8, and otherwise what it means in Windows-1252.
std::string as_utf8(std::string_view text);

}  // namespace warpfold::cli::table
