#include "cuda/kernels/reduce_kernels.cuh"

namespace warpfold::detail::gpu {

template reduce_entry find_reduce_kernels<dot_family>(const reduction_plan& call);
template reduce_entry find_reduce_kernels<squares_family>(const reduction_plan& call);

}  // namespace warpfold::detail::gpu
