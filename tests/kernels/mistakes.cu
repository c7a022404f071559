// Mistakes that a newcomer makes, of which a macro selects one. mistakes.cmake compiles each, and requires
// the first thing that nvcc says to have the text in that mistake's comment.
#include <warpfold/block/reduce.cuh>
#include <warpfold/block/scan.cuh>
#include <warpfold/ops/all.hpp>

namespace wf = warpfold;

struct add {
#ifdef WRONG_STATE  // says: give both functions the same type
  __device__ float2 identity() const { return {}; }
#else
  __device__ float identity() const { return 0; }
#endif

#ifdef NOT_CONST  // says: add const to the operator's combine
  __device__ float combine(float left, float right) { return left + right; }
#elif defined(NOT_ON_DEVICE)  // says: add_device_to_the_operators_functions
  float combine(float left, float right) const { return left + right; }
#else
  __device__ float combine(float left, float right) const { return left + right; }
#endif
};

struct host_plus {
  float operator()(float left, float right) const { return left + right; }
};

__global__ void kernel(float* x) {
  [[maybe_unused]] const auto plus = [](float left, float right) { return left + right; };
#ifdef BARE_LAMBDA  // says: pass ops::with_initial(value, function)
  *x = wf::block::reduce_values(*x, plus);
#elif defined(LOST_INITIAL_VALUE)  // says: use ops::with_identity
  *x = wf::block::inclusive_scan(*x, wf::ops::with_initial(1.0F, plus));
#elif defined(VALUE_FOR_STATE)     // says: pass op.lift(value, index), or call reduce_values
  *x = wf::block::reduce(*x, wf::ops::var<float>{}).variance;
#elif defined(PLAIN_SUM)           // says: with this operator it gives a plain sum
  *x = wf::block::reduce(*x, wf::ops::mean<float>{});
#elif defined(HOST_FUNCTION)       // says: add_device_to_the_operators_functions
  *x = wf::block::reduce(*x, wf::ops::with_identity(0.0F, host_plus{}));
#else
  *x = wf::block::reduce({}, add{}) + wf::warp::reduce(*x, wf::ops::with_identity(0.0F, plus));
#endif
}
