// Non-temporal stores. They bypass the caches, and so avoid reading each cache line before it is written.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "warpfold/core/bits.hpp"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace warpfold::detail::cpu {

#ifdef __SSE2__
inline constexpr bool can_stream = true;

// As memcpy, but other threads may not see it until finish_streaming.
inline void stream(std::byte* to, const std::byte* from, std::size_t bytes) {
  constexpr std::size_t unit = sizeof(__m128i);
  std::size_t done = lesser(-reinterpret_cast<std::uintptr_t>(to) % unit, bytes);
  std::memcpy(to, from, done);
  for (; bytes - done >= unit; done += unit) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(to + done),
                     _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + done)));
  }
  std::memcpy(to + done, from + done, bytes - done);
}

inline void finish_streaming() { _mm_sfence(); }
#else
inline constexpr bool can_stream = false;
inline void stream(std::byte* to, const std::byte* from, std::size_t bytes) { std::memcpy(to, from, bytes); }
inline void finish_streaming() {}
#endif

}  // namespace warpfold::detail::cpu
