#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

#include "warpfold/warpfold.h"

namespace warpfold {

enum class status : wf_status {
  invalid_argument = WF_INVALID_ARGUMENT,
  invalid_axis = WF_INVALID_AXIS,
  unsupported_type = WF_UNSUPPORTED_TYPE,
  no_device = WF_NO_DEVICE,
  out_of_memory = WF_OUT_OF_MEMORY,
  device_error = WF_DEVICE_ERROR,
  internal_error = WF_INTERNAL_ERROR,
};

// What warpfold.hpp and warpfold.cuh throw. The message names the argument, the fault and what would work.
class error : public std::runtime_error {
 public:
  error(status code, const std::string& message) : std::runtime_error(message), code_(code) {}

  [[nodiscard]] status code() const noexcept { return code_; }

 private:
  status code_;
};

namespace detail {

inline void append(std::string& message, std::string_view text) { message += text; }

template <class Number>
  requires std::is_arithmetic_v<Number>
void append(std::string& message, Number number) {
  message += std::to_string(number);
}

// Throws an error whose message is the given texts and numbers in a row.
template <class... Parts>
[[noreturn]] __attribute__((noinline, cold)) void fail(status code, const Parts&... parts) {
  std::string message;
  (append(message, parts), ...);
  throw error(code, message);
}

}  // namespace detail
}  // namespace warpfold
