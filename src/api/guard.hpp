// No exception crosses the C interface.
#pragma once

#include <exception>
#include <new>

#include "warpfold/core/error.hpp"

namespace warpfold::detail {

// Keeps the message for this thread's wf_last_error, and returns the code.
wf_status remember(status code, const char* message) noexcept;

template <class Call>
wf_status guarded(const Call& call) noexcept {
  try {
    call();
    return WF_OK;
  } catch (const error& failure) {
    return remember(failure.code(), failure.what());
  } catch (const std::bad_alloc&) {
    return remember(status::out_of_memory, "the CPU has no memory left; free some and call again");
  } catch (const std::exception& failure) {
    return remember(status::internal_error, failure.what());
  }
}

}  // namespace warpfold::detail
