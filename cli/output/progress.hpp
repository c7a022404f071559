#pragma once

#include <chrono>
#include <string>

namespace warpfold::cli {

// Such as "1.5 GiB".
std::string size_text(double bytes);

// A bar on standard error if that is a terminal, and nothing otherwise. It leaves an empty line when it ends.
class progress_bar {
 public:
  explicit progress_bar(double total_bytes);
  progress_bar(const progress_bar&) = delete;
  progress_bar& operator=(const progress_bar&) = delete;
  ~progress_bar();

  void advance(double bytes);

 private:
  using clock = std::chrono::steady_clock;

  double total_;
  double done_ = 0;
  bool drawn_ = false;
  clock::time_point start_ = clock::now();
  clock::time_point next_frame_ = start_;
};

// For work of unknown length: shows `text` in place of a bar until the object is destroyed.
class status_line {
 public:
  explicit status_line(const std::string& text);
  status_line(const status_line&) = delete;
  status_line& operator=(const status_line&) = delete;
  ~status_line();

 private:
  bool drawn_;
};

}  // namespace warpfold::cli
