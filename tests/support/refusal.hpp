// Whether a call failed with the right status, and with a message that holds the right words.
#pragma once

#include <gtest/gtest.h>

#include <initializer_list>
#include <string_view>

#include "warpfold/core/error.hpp"

namespace warpfold::test {

inline testing::AssertionResult is_refusal(wf_status got, wf_status code,
                                           std::initializer_list<std::string_view> words,
                                           std::string_view message = {}) {
  if (got == WF_OK) return testing::AssertionFailure() << "the call succeeded";
  if (message.empty()) message = wf_last_error();
  if (got != code)
    return testing::AssertionFailure() << "status " << got << ", not " << code << ": " << message;
  for (const std::string_view word : words) {
    if (message.find(word) == std::string_view::npos)
      return testing::AssertionFailure() << '"' << word << "\" is not in: " << message;
  }
  return testing::AssertionSuccess();
}

template <class Call>
testing::AssertionResult throws(const Call& call, wf_status code,
                                std::initializer_list<std::string_view> words) {
  try {
    call();
  } catch (const error& thrown) {
    return is_refusal(static_cast<wf_status>(thrown.code()), code, words, thrown.what());
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

}  // namespace warpfold::test
