#include "io/output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <charconv>
#include <cstdio>
#include <filesystem>
#include <optional>
#include <random>

#include "io/failure.hpp"
#include "io/signals.hpp"

namespace warpfold::cli {

namespace fs = std::filesystem;

namespace {

// The descriptor that a path such as /dev/fd/1 names.
std::optional<int> descriptor_named(const fs::path& path) {
  std::error_code ignored;
  if (!fs::equivalent(path.parent_path(), "/dev/fd", ignored)) return std::nullopt;
  const std::string digits = path.filename();
  int number = -1;
  std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return number;
}

// Stops at a descriptor, and in a loop of links, which `open` then reports.
fs::path follow_links(fs::path path) {
  constexpr int max_links = 40;
  std::error_code ignored;
  for (int i = 0; i < max_links && !descriptor_named(path) && fs::is_symlink(path, ignored); ++i)
    path = path.parent_path() / fs::read_symlink(path);
  return path;
}

}  // namespace

void write_all(int file, std::string_view bytes, std::string_view name) {
  while (!bytes.empty()) {
    const auto written = write(file, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail_to("write", name);
    if (written > 0) bytes.remove_prefix(written);
  }
}

output_file::output_file(std::string path) : path_(std::move(path)), target_(follow_links(path_)) {
  // Opening its file anew would lose the position, and the shell's choice to append.
  if (const std::optional number = descriptor_named(target_)) {
    file_ = descriptor(fcntl(*number, F_DUPFD_CLOEXEC, 0));
    if (!file_) fail_to("write", path_);
    return;
  }
  // This refuses what could not be written in place either: a directory, a read-only file, a loop of links.
  file_ = descriptor(open(path_.c_str(), O_WRONLY | O_CLOEXEC));
  if (!file_ && errno != ENOENT) fail_to("write", path_);
  if (!file_ || fs::is_regular_file(path_)) open_temporary();
}

output_file::~output_file() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
  remove_on_signal(nullptr);
}

void output_file::open_temporary() {
  struct stat old{};
  const bool replaces = file_ && fstat(file_.get(), &old) == 0;
  const mode_t mode = replaces ? old.st_mode & 0777 : 0666;
  temporary_ = fs::path(target_).replace_filename(fmt::format(".warpfold-{:08x}", std::random_device{}()));
  file_ = descriptor(open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  if (!file_) fail_to("write", path_);
  remove_on_signal(temporary_.c_str());
  if (replaces) fchmod(file_.get(), mode);  // Restores the bits that the umask cleared, if it can.
}

void output_file::commit() {
  if (temporary_.empty()) return;
  // Some file systems report a full disk only at fsync.
  if (fsync(file_.get()) != 0 || std::rename(temporary_.c_str(), target_.c_str()) != 0)
    fail_to("write", path_);
  remove_on_signal(nullptr);
  temporary_.clear();
}

}  // namespace warpfold::cli
