// What this thread's error messages call the inputs and outputs. See wf_set_argument_names.
#pragma once

#include <array>
#include <string_view>

namespace warpfold::detail {

struct argument_names {
  std::array<std::string_view, 2> inputs = {"input", "the second input"};
  std::array<std::string_view, 2> outputs = {"output", "the second output"};

  // For a sentence that has named the second one already.
  std::string_view first_input = "the first";
  std::string_view first_output = "the first";
};

const argument_names& roles();

}  // namespace warpfold::detail
