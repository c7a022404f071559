#pragma once

#include <sys/types.h>

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ladder {

// Another program, found on PATH, with its standard input and output connected to this object.
class process {
 public:
  // Throws `unavailable` if it cannot be started.
  explicit process(std::vector<std::string> command);
  process(const process&) = delete;
  process& operator=(const process&) = delete;
  ~process() { wait(); }

  // Does nothing once the program has gone: its output then ends, which the reader notices.
  void write(std::string_view bytes) const;
  // Empty at the end of the output.
  [[nodiscard]] std::optional<std::string> read_line() const;
  // Fills `bytes`, or returns false if the output ends first.
  [[nodiscard]] bool read(std::span<char> bytes) const;
  // Ends its input, waits for it, and returns its status as waitpid gives it.
  int wait();

 private:
  pid_t id_ = 0;
  int socket_ = -1;
  int status_ = 0;
};

}  // namespace ladder
