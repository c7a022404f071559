#include "cuda/kernels/reduce_kernels.cuh"

namespace warpfold::detail::gpu {

template reduce_entry find_reduce_kernels<sum_family>(const reduction_plan& call);
template reduce_entry find_reduce_kernels<count_family>(const reduction_plan& call);

}  // namespace warpfold::detail::gpu
