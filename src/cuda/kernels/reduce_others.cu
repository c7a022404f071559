#include "cuda/kernels/reduce_kernels.cuh"

namespace warpfold::detail::gpu {

template reduce_entry find_reduce_kernels<prod_family>(const reduction_plan& call);
template reduce_entry find_reduce_kernels<norm_family>(const reduction_plan& call);
template reduce_entry find_reduce_kernels<logsumexp_family>(const reduction_plan& call);

}  // namespace warpfold::detail::gpu
