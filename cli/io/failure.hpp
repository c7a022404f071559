// The command's errors. Each message gives the cause and, where there is one, what would work.
#pragma once

#include <fmt/format.h>

#include <cerrno>
#include <stdexcept>
#include <string_view>
#include <system_error>
#include <utility>

namespace warpfold::cli {

template <class... Values>
[[noreturn]] void fail(fmt::format_string<Values...> message, Values&&... values) {
  throw std::runtime_error(fmt::format(message, std::forward<Values>(values)...));
}

// For a system call that has just set errno: "cannot open x.npy: Permission denied".
[[noreturn]] inline void fail_to(std::string_view verb, std::string_view object) {
  const int cause = errno;
  throw std::system_error(cause, std::generic_category(), fmt::format("cannot {} {}", verb, object));
}

}  // namespace warpfold::cli
