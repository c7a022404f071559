#include "cuda/kernels/reduce_kernels.cuh"

namespace warpfold::detail::gpu {

template reduce_entry find_reduce_kernels<weighted_mean_family>(const reduction_plan& call);

}  // namespace warpfold::detail::gpu
