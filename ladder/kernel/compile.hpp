// Compiling the file that `--kernel` names.
#pragma once

#include <filesystem>
#include <string>

#include "ladder/harness/machine.hpp"

namespace ladder {

// A user's kernel, as a shared library in a temporary folder that lasts as long as this object.
class own_kernel {
 public:
  // Compiles for the GPU of `host`, if it has one. The compiler's messages go to the standard error. Throws
  // if there is no such file or no nvcc, or if the file does not compile.
  own_kernel(std::string path, const machine& host, int seconds_a_call);

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_.path; }

  std::string file;
  std::string source;
  int time_limit;  // In seconds.

 private:
  struct temporary_folder {
    temporary_folder();
    temporary_folder(const temporary_folder&) = delete;
    temporary_folder& operator=(const temporary_folder&) = delete;
    ~temporary_folder();

    std::filesystem::path path;
  } folder_;
};

}  // namespace ladder
