#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "io/descriptor.hpp"
#include "io/npy.hpp"

namespace warpfold::cli {

// A file, a pipe or, for the path "-", standard input. Its head shows its format before it is read.
class input_stream {
 public:
  static constexpr std::size_t head_bytes = 4096;  // At least, unless the file is shorter.

  explicit input_stream(const std::string& path);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::string_view head() const { return head_; }

  // Reads the next bytes, starting with those of the head. Returns 0 at the end.
  std::size_t read(std::span<char> into);

  // Gives all the bytes, as an alternative to `read`. A pipe is first copied to a temporary file.
  file_mapper mapper();

 private:
  std::size_t read_file(std::span<char> into);

  std::string name_;
  descriptor file_;
  bool mappable_ = false;
  std::string head_;
  std::size_t head_read_ = 0;
  bool ended_ = false;  // A terminal would wait for more if it were asked again.
};

}  // namespace warpfold::cli
