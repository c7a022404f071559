// The moves of whole vectors that a compiler does not find well by itself. They go from array to array, and
// the arrays, which are aligned, dissolve into registers.
#pragma once

#include <cstdint>

#include "cpu/simd/vectors.hpp"

WARPFOLD_TARGET_BEGIN
namespace warpfold::detail::cpu::WARPFOLD_TARGET {

// What a zip takes in turn from its two operands: halves of a vector, or lanes within each 16 bytes.
enum class zip_unit : std::uint8_t { half, lane };

#if WARPFOLD_HIGHWAY

// `from` need not be aligned.
template <class T>
WARPFOLD_INLINE void load_vector(const T* from, T* to) {
  const hn::ScalableTag<T> tag;
  hn::Store(hn::LoadU(tag, from), tag, to);
}

// Deals the lanes of `left`, then those of `right`, in turn to `even` and `odd`.
template <class T>
WARPFOLD_INLINE void unzip_vectors(const T* left, const T* right, T* even, T* odd) {
  const hn::ScalableTag<T> tag;
  const auto a = hn::Load(tag, left);
  const auto b = hn::Load(tag, right);
  hn::Store(hn::ConcatEven(tag, b, a), tag, even);
  hn::Store(hn::ConcatOdd(tag, b, a), tag, odd);
}

template <zip_unit Unit, class T>
WARPFOLD_INLINE void zip_vectors(const T* left, const T* right, T* low, T* high) {
  const hn::ScalableTag<T> tag;
  const auto a = hn::Load(tag, left);
  const auto b = hn::Load(tag, right);
  hn::Store(Unit == zip_unit::half ? hn::ConcatLowerLower(tag, b, a) : hn::InterleaveLower(tag, a, b), tag,
            low);
  hn::Store(Unit == zip_unit::half ? hn::ConcatUpperUpper(tag, b, a) : hn::InterleaveUpper(tag, a, b), tag,
            high);
}

#else

template <class T>
WARPFOLD_INLINE void load_vector(const T* from, T* to) {
  *reinterpret_cast<vector<T>*>(to) = read_vector<T>(from);
}

// `Picks` number the lanes of `left`, then those of `right`.
template <int... Picks, class T>
WARPFOLD_INLINE void pick(const T* left, const T* right, T* to) {
  const vector<T> a = *reinterpret_cast<const vector<T>*>(left);
  const vector<T> b = *reinterpret_cast<const vector<T>*>(right);
  *reinterpret_cast<vector<T>*>(to) = __builtin_shufflevector(a, b, Picks...);
}

template <class T>
WARPFOLD_INLINE void unzip_vectors(const T* left, const T* right, T* even, T* odd) {
  if constexpr (sizeof(T) == 4) {
    pick<0, 2, 4, 6>(left, right, even);
    pick<1, 3, 5, 7>(left, right, odd);
  } else {
    pick<0, 2>(left, right, even);
    pick<1, 3>(left, right, odd);
  }
}

template <zip_unit Unit, class T>
WARPFOLD_INLINE void zip_vectors(const T* left, const T* right, T* low, T* high) {
  if constexpr (sizeof(T) == 4 && Unit == zip_unit::lane) {
    pick<0, 4, 1, 5>(left, right, low);
    pick<2, 6, 3, 7>(left, right, high);
  } else {
    static_assert(sizeof(T) == 8);
    unzip_vectors(left, right, low, high);
  }
}

#endif

}  // namespace warpfold::detail::cpu::WARPFOLD_TARGET
WARPFOLD_TARGET_END
