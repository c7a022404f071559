#include "api/guard.hpp"

#include <array>
#include <cstdio>

namespace warpfold::detail {
namespace {

// Not a string: keeping a message must work when memory has run out.
thread_local std::array<char, 2048> last_message{};

}  // namespace

wf_status remember(status code, const char* message) noexcept {
  static_cast<void>(std::snprintf(last_message.data(), last_message.size(), "%s", message));
  return static_cast<wf_status>(code);
}

}  // namespace warpfold::detail

const char* wf_last_error() { return warpfold::detail::last_message.data(); }
