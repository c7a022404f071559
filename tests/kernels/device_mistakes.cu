// As mistakes.cu, for the calls that the host makes. These headers take longer to compile.
#include <functional>
#include <warpfold/warpfold.cuh>

namespace wf = warpfold;

// Thrust's headers would take longer still.
struct iterator {
  float& operator*() const;
};

struct negate {
#ifdef TRANSFORM_NOT_CONST  // says: add const to the transform's operator()
  __device__ float operator()(float value) { return -value; }
#else
  __device__ float operator()(float value) const { return -value; }
#endif
};

struct halved : wf::ops::sum<float> {
#ifdef FINISH_ON_HOST  // says: add_device_to_the_operators_functions
  float finish(float total, std::int64_t /*count*/) const { return total / 2; }
#endif
};

void call(float* x) {
#ifdef HOST_FUNCTION  // says: error: calling a constexpr __host__ function
  wf::device::reduce(x, 8, x + 8, wf::ops::with_initial(0.0F, std::plus<float>{}));
#elif defined(END_FOR_COUNT)    // says: pass `last - first`
  wf::device::reduce(x, x + 8, x + 8, halved{});
#elif defined(OUTPUT_ITERATOR)  // says: the output must be a raw pointer
  wf::device::scan(x, 8, iterator{}, halved{}, {.exclusive = true});
#elif defined(EXACT_ITERATOR)   // says: the input of an exact reduction must be a raw pointer
  wf::device::reduce(iterator{}, 8, x, wf::exactly<wf::reduction::sum>{});
#else
  wf::device::reduce(x, 8, x + 8, halved{}, nullptr, negate{});
#endif
}
