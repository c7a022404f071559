#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "io/descriptor.hpp"
#include "io/mapped_file.hpp"

namespace warpfold::cli {

// A temporary file for input whose length shows only at its end. It has no name, so it cannot be left behind.
class temporary_file {
 public:
  temporary_file();

  [[nodiscard]] std::size_t size() const { return written_ + pending_.size(); }
  void append(std::string_view bytes);
  template <class T>
  void append_value(const T& value) {
    append({reinterpret_cast<const char*>(&value), sizeof(T)});
  }
  // For a file that is filled out of order. Do not mix it with `append`.
  void write_at(std::size_t offset, std::string_view bytes);

  std::shared_ptr<const mapped_file> map();

 private:
  void flush();

  std::string name_;  // For messages.
  descriptor file_;
  std::size_t written_ = 0;
  std::string pending_;
};

}  // namespace warpfold::cli
