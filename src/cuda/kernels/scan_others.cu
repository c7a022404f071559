#include "cuda/kernels/scan_kernels.cuh"

namespace warpfold::detail::gpu {

template scan_entry find_scan_kernels<prod_family>(const scan_plan& call);
template scan_entry find_scan_kernels<max_family>(const scan_plan& call);

}  // namespace warpfold::detail::gpu
