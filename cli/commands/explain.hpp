#pragma once

#include <vector>
#include <warpfold/warpfold.hpp>

namespace warpfold::cli {

struct explain_request {
  std::vector<float> values;
  reduction op = reduction::sum;  // Or min, max, prod or mean.
  bool scan = false;
  bool in_float16 = false;  // The values are rounded to it, and combined both in it and in float32.
};

void run_explain(const explain_request& request);

}  // namespace warpfold::cli
