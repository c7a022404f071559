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
#define WARPFOLD_ROLLED _Pragma("unroll 1")
#elif defined(__CUDACC__)
#define WARPFOLD_UNROLL
#define WARPFOLD_ROLLED
#else
#define WARPFOLD_UNROLL _Pragma("GCC unroll 16")
#define WARPFOLD_ROLLED
#endif
