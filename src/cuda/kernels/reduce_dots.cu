#include "cuda/kernels/reduce_kernels.cuh"

namespace warpfold::detail::gpu {

template reduce_entry find_reduce_kernels<dot_family>(const reduction_plan& call);
template reduce_entry find_reduce_kernels<squares_family>(const reduction_plan& call);

reduce_entry find_empty_kernels() { return masked_entry<dot_family, ops::dot<double>>(); }

}  // namespace warpfold::detail::gpu
