#include "io/temporary_file.hpp"

#include <unistd.h>

#include <cstdlib>

#include "io/failure.hpp"

namespace warpfold::cli {
namespace {

// /tmp is often in memory, and /var/tmp seldom.
std::string temporary_folder() {
  const char* chosen = std::getenv("TMPDIR");
  if (chosen != nullptr && *chosen != '\0') return chosen;
  return access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
}

}  // namespace

temporary_file::temporary_file()
    : name_("a temporary file in " + temporary_folder() + " (set TMPDIR to move it)") {
  std::string path = temporary_folder() + "/warpfold-XXXXXX";
  file_ = descriptor(mkstemp(path.data()));
  if (!file_) fail_to("create", name_);
  unlink(path.c_str());
}

void temporary_file::append(std::string_view bytes) {
  pending_ += bytes;
  if (pending_.size() >= (1 << 18)) flush();
}

void temporary_file::flush() {
  write_at(written_, pending_);
  written_ += pending_.size();
  pending_.clear();
}

void temporary_file::write_at(std::size_t offset, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = pwrite(file_.get(), bytes.data(), bytes.size(), offset);
    if (count < 0) fail_to("write", name_);
    bytes.remove_prefix(count);
    offset += count;
  }
}

std::shared_ptr<const mapped_file> temporary_file::map() {
  flush();
  return std::make_shared<const mapped_file>(file_, name_);
}

}  // namespace warpfold::cli
