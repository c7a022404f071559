#include "cpu/backend.hpp"

#include "cpu/reduce/axes.hpp"
#include "cpu/reduce/segments.hpp"
#include "cpu/runtime/float_environment.hpp"
#include "cpu/runtime/scratch.hpp"

namespace warpfold::detail::cpu {

void reduce(const reduction_plan& plan, const target& simd) {
  const default_float_environment environment;
  const job call(plan, simd);
  if (plan.segments) return reduce_segments(call, *plan.segments);
  const axes_reduction work(
      call, call.whole, call.threads_for(call.whole.outputs * std::max<std::int64_t>(call.whole.length, 1)));
  work.run(thread_scratch(work.scratch_bytes()));
}

}  // namespace warpfold::detail::cpu
