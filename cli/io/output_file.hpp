#pragma once

#include <string>
#include <string_view>

#include "io/descriptor.hpp"

namespace warpfold::cli {

// Writes all of `bytes` or throws. `name` stands for the file in the error.
void write_all(int file, std::string_view bytes, std::string_view name);

// A file that appears whole or not at all: bytes go to a temporary file beside it, which `commit` renames
// into place. A pipe, a device or an open descriptor such as /dev/stdout must not be replaced, so it is
// written directly.
class output_file {
 public:
  explicit output_file(std::string path);
  output_file(const output_file&) = delete;
  output_file& operator=(const output_file&) = delete;
  ~output_file();

  void write(std::string_view bytes) { write_all(file_.get(), bytes, path_); }
  void commit();

 private:
  void open_temporary();

  std::string path_;
  std::string target_;     // Where `path_` leads, through any symbolic links.
  std::string temporary_;  // Empty when there is none.
  descriptor file_;
};

}  // namespace warpfold::cli
