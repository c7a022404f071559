#include "io/mapped_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "io/failure.hpp"

namespace warpfold::cli {

// Without O_NONBLOCK, opening a pipe would wait for a writer.
mapped_file::mapped_file(const std::string& path)
    : mapped_file(descriptor(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)), path) {}

mapped_file::mapped_file(const descriptor& file, const std::string& name) {
  struct stat attributes{};
  if (!file || fstat(file.get(), &attributes) != 0) fail_to("open", name);
  if (S_ISDIR(attributes.st_mode)) fail("{} is a directory; name a file in it", name);
  if (!S_ISREG(attributes.st_mode))
    fail("{} is a pipe or a device, which cannot be mapped; save it first", name);

  size_ = attributes.st_size;
  if (size_ == 0) return;
  start_ = mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (start_ == MAP_FAILED) fail_to("map", name);
}

mapped_file::~mapped_file() {
  if (size_ > 0) munmap(start_, size_);
}

}  // namespace warpfold::cli
