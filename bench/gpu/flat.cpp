// Whole arrays: the float32 sum at every size beside CUB, and every operation and type at 1 GiB.
#include "gpu/reduction.hpp"

namespace bench {
namespace {

namespace wf = warpfold;

void sizes(report& out) {
  rig* const gpu_rig = rig::get(out);
  if (gpu_rig == nullptr) return;
  const auto sum = [&](const char* group, std::int64_t count, int skew) {
    measure(
        out, *gpu_rig,
        {.group = group, .shape = {count}, .skew = skew, .peer = [&](const float* input, auto /*offsets*/) {
           cub_peer::sum(gpu_rig->workspace(), input, count,
                         reinterpret_cast<float*>(gpu_rig->peer_outputs()));
         }});
  };
  for (int shift = 0; shift <= 30; shift += shift < 10 ? 5 : 1)
    sum("sum, powers of two", std::int64_t{1} << shift, 0);
  for (std::int64_t count = 3; count < gibibyte; count = count * (out.quick() ? 9 : 3) + 2) {
    sum("sum, odd sizes", count, 0);
    sum("sum, odd sizes", count, 1);
  }
}

void operations(report& out) {
  rig* const gpu_rig = rig::get(out);
  if (gpu_rig == nullptr) return;
  for (const wf::dtype type : wf::all_dtypes) {
    if (out.quick() && is_unsigned(type)) continue;
    for (const wf::reduction op : wf::all_reductions) {
      if (op == wf::reduction::logsumexp && !is_float(type)) continue;
      const char* const group = size_of(type) > 2 ? "32 and 64-bit types" : "8 and 16-bit types";
      measure(
          out, *gpu_rig,
          {.group = group, .op = op, .type = type, .shape = {gibibyte / size_of(type) / input_count(op)}});
    }
  }
}

const suite sizes_suite("sizes", sizes);
const suite operations_suite("operations", operations);

}  // namespace
}  // namespace bench
