// Which result types a caller may choose.
#pragma once

#include <string_view>

#include "api/checks/argument_names.hpp"
#include "warpfold/core/reduction.hpp"

namespace warpfold::detail {

// `operation` is the name that the caller used: that of `op`, or of its scan.
inline void require_result_type(reduction op, std::string_view operation, dtype input, dtype result) {
  require_input_type(op, input, roles().inputs[0]);
  const dtype usual = result_dtype(op, input);
  if (result == usual) return;
  const auto refuse = [&](const auto&... allowed) {
    fail(status::unsupported_type, roles().outputs[0], " is ", name(result), ", but ", operation, " of ",
         name(input), " gives ", allowed...);
  };
  const result_kind kind = facts(op).result;
  if (kind != result_kind::total && kind != result_kind::real) refuse(name(usual));
  if (is_complex(input)) {
    const dtype wider = is_complex(usual) ? dtype::complex128 : dtype::float64;
    if (result != wider) refuse(name(usual), usual == wider ? "" : " or ", usual == wider ? "" : name(wider));
  } else if (is_complex(result)) {
    refuse("a real type");
  } else if (is_float(input)) {
    if (!is_float(result) || size_of(result) <= size_of(input))
      refuse(name(usual), input == dtype::float64 ? "" : " or a wider float");
  } else if (kind == result_kind::real) {
    refuse(name(usual));
  } else if (result == dtype::boolean || (is_float(result) && result != dtype::float64)) {
    refuse("an integer type or float64");
  }
}

}  // namespace warpfold::detail
