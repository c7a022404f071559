// What lets one function serve both the host compiler and nvcc.
#pragma once

#if __cplusplus <= 201703L
#error "warpfold needs C++20: pass -std=c++20 to the compiler"
#endif

// NVRTC has 128-bit integers only with --device-int128.
#if !defined(__CUDACC_RTC__) || defined(__CUDACC_RTC_INT128__)
#define WARPFOLD_HAS_INT128
#endif

#ifdef __CUDACC__
#define WARPFOLD_INLINE __host__ __device__ __forceinline__
#define WARPFOLD_DEVICE __device__ __forceinline__
#else
#define WARPFOLD_INLINE inline __attribute__((always_inline))
#endif

// For a long function that a kernel calls in an unrolled loop. The host still inlines it, since only then
// does it get its caller's instruction set.
#ifdef __CUDA_ARCH__
#define WARPFOLD_OUTLINED __host__ __device__ __noinline__ inline
#else
#define WARPFOLD_OUTLINED WARPFOLD_INLINE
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
