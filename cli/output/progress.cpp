#include "output/progress.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string_view>

namespace warpfold::cli {
namespace {

constexpr std::string_view erase_line = "\r\x1b[K";

// A job in the background would draw over the prompt.
bool may_draw() {
  const char* kind = std::getenv("TERM");
  if (isatty(STDERR_FILENO) == 0 || (kind != nullptr && std::string_view(kind) == "dumb")) return false;
  const pid_t foreground = tcgetpgrp(STDERR_FILENO);
  return foreground < 0 || foreground == getpgrp();
}

// One short of the width, since a line that wraps could not be erased.
std::size_t usable_columns() {
  winsize size{};
  return (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80) - 1;
}

// A terminal that has gone away is no reason to lose the result.
void draw(std::string_view line) {
  const std::string text = fmt::format("{}{}", erase_line, line.substr(0, usable_columns()));
  [[maybe_unused]] const auto written = write(STDERR_FILENO, text.data(), text.size());
}

}  // namespace

std::string size_text(double bytes) {
  constexpr std::array units = {"bytes", "KiB", "MiB", "GiB", "TiB"};
  std::size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < units.size(); ++unit) bytes /= 1024;
  return fmt::format("{:.{}f} {}", bytes, unit == 0 ? 0 : 1, units[unit]);
}

progress_bar::progress_bar(double total_bytes) : total_(total_bytes) {}

progress_bar::~progress_bar() {
  if (drawn_) draw("");
}

void progress_bar::advance(double bytes) {
  done_ += bytes;
  const clock::time_point now = clock::now();
  if (now < next_frame_ || done_ >= total_) return;
  next_frame_ = now + std::chrono::milliseconds(100);
  if (!may_draw()) return;

  constexpr int width = 24;
  const double fraction = done_ / total_;
  const double speed = done_ / std::max(std::chrono::duration<double>(now - start_).count(), 1e-6);
  draw(fmt::format(
      "[{:{}}] {:2}% of {}, {}/s, {:.0f} s left", std::string(static_cast<int>(fraction * width), '#'), width,
      static_cast<int>(fraction * 100), size_text(total_), size_text(speed), (total_ - done_) / speed));
  drawn_ = true;
}

status_line::status_line(const std::string& text) : drawn_(may_draw()) {
  if (drawn_) draw(text);
}

status_line::~status_line() {
  if (drawn_) draw("");
}

}  // namespace warpfold::cli
