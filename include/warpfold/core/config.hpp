// What lets one function serve both the host compiler and nvcc.
#pragma once

#ifdef __CUDACC__
#define WARPFOLD_INLINE __host__ __device__ __forceinline__
#define WARPFOLD_DEVICE __device__ __forceinline__
#else
#define WARPFOLD_INLINE inline __attribute__((always_inline))
#endif

#ifdef __CUDA_ARCH__
#define WARPFOLD_UNROLL _Pragma("unroll")
#else
#define WARPFOLD_UNROLL
#endif
