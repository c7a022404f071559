#include "io/input_stream.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <memory>
#include <vector>

#include "io/failure.hpp"
#include "io/temporary_file.hpp"

namespace warpfold::cli {

input_stream::input_stream(const std::string& path)
    : name_(path == "-" ? "standard input" : path),
      file_(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  struct stat attributes{};
  if (!file_ || fstat(file_.get(), &attributes) != 0) fail_to("open", name_);
  if (S_ISDIR(attributes.st_mode)) fail("{} is a directory; name a file in it", name_);
  mappable_ = S_ISREG(attributes.st_mode) && path != "-";
  char block[head_bytes];
  while (!ended_ && head_.size() < sizeof(block)) head_.append(block, read_file(block));
}

std::size_t input_stream::read_file(std::span<char> into) {
  if (ended_) return 0;
  const ssize_t count = ::read(file_.get(), into.data(), into.size());
  if (count < 0) fail_to("read", name_);
  ended_ = count == 0;
  return count;
}

std::size_t input_stream::read(std::span<char> into) {
  const std::size_t count = head_.copy(into.data(), into.size(), head_read_);
  head_read_ += count;
  return count > 0 ? count : read_file(into);
}

file_mapper input_stream::mapper() {
  if (mappable_) return mapper_of(name_);
  const auto copy = std::make_shared<temporary_file>();
  std::vector<char> block(1 << 18);
  while (const std::size_t count = read(block)) copy->append({block.data(), count});
  return [copy] { return copy->map(); };
}

}  // namespace warpfold::cli
