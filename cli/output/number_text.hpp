// Numbers as the shortest text that reads back to the same bits.
#pragma once

#include <fmt/format.h>

#include <string>
#include <warpfold/warpfold.hpp>

namespace warpfold::cli {

template <class Number>
std::string number_text(Number value) {
  return fmt::format("{}", value);
}

std::string number_text(float16 value);
std::string number_text(bfloat16 value);

}  // namespace warpfold::cli
