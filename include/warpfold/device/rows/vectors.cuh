// Steps on one 16-byte vector of a row.
#pragma once

#include <cstdint>
#include <type_traits>

#include "warpfold/device/load/any_elements.cuh"
#include "warpfold/device/load/vectors.cuh"
#include "warpfold/warp/shuffle.cuh"

namespace warpfold::detail {

template <class T>
struct row_vectors {
  static constexpr int width = 16 / sizeof(T);
  static constexpr int exponent_bits = std::is_same_v<T, bfloat16> ? 8 : 5;  // Only for a 16-bit type.
  using real = std::conditional_t<sizeof(T) == 8, double, float>;
  using raw = raw_vector<T, width>;
  using reals = items<real, width>;

  // Those that a call may have when its arithmetic is `real`.
  static constexpr dtype_set types = sizeof(T) == 8 ? float_types : float_types & ~set_of(dtype::float64);

  template <class Make>
  WARPFOLD_DEVICE static reals each(const Make& make) {
    reals made;
    WARPFOLD_UNROLL
    for (int j = 0; j < width; ++j) made.item[j] = make(j);
    return made;
  }

  WARPFOLD_DEVICE static raw load(const unsigned char* address) {
    raw loaded;
    ptx::load_16_bytes(loaded.words, address);
    return loaded;
  }

  WARPFOLD_DEVICE static void store(unsigned char* address, const raw& vector) {
    ptx::store_vector(reinterpret_cast<uint4*>(address), bit_cast<uint4>(vector));
  }

  WARPFOLD_DEVICE static reals widen(const raw& vector) {
    return each([&](int j) {
      // The upper bfloat16 of a word takes one instruction this way.
      if constexpr (std::is_same_v<T, bfloat16>) {
        return bit_cast<float>(j % 2 == 0 ? vector.words[j / 2] << 16 : vector.words[j / 2] & 0xffff0000);
      } else {
        return convert<real>(vector[j]);
      }
    });
  }

  WARPFOLD_DEVICE static raw narrow(const reals& values) {
    raw vector{};
#if __CUDA_ARCH__ >= 800
    if constexpr (sizeof(T) == 2) {
      // As in float16.hpp, a signed minimum makes the GPU's NaN the canonical one.
      constexpr std::uint32_t nans = exponent_bits == 8 ? 0x7fc07fc0 : 0x7e007e00;
      WARPFOLD_UNROLL
      for (int i = 0; i < 4; ++i)
        vector.words[i] =
            __vmins2(ptx::to_pair<exponent_bits>(values.item[2 * i], values.item[2 * i + 1]), nans);
    } else
#endif
    {
      WARPFOLD_UNROLL
      for (int j = 0; j < width; ++j) vector.set(j, to_element<T>(values.item[j]));
    }
    return vector;
  }

  // Puts `fill` in place of the elements that have no bit in `kept`.
  WARPFOLD_DEVICE static raw filled(const raw& vector, std::uint32_t kept, real fill) {
    raw result = narrow(each([&](int /*j*/) { return fill; }));
    WARPFOLD_UNROLL
    for (int i = 0; i < 4; ++i) {
      const std::uint32_t bits = kept >> (i * width / 4);
      const std::uint32_t mask =
          sizeof(T) == 2 ? (bits & 1) * 0xffff + (bits & 2) * 0x7fff8000 : 0 - (bits & 1);
      result.words[i] = (vector.words[i] & mask) | (result.words[i] & ~mask);
    }
    return result;
  }

  // It may leave NaN out.
  WARPFOLD_DEVICE static real max(const raw& vector) {
#if __CUDA_ARCH__ >= 800
    if constexpr (sizeof(T) == 2) {
      constexpr auto pairwise = ptx::max_of_pairs<exponent_bits>;
      const std::uint32_t* const words = vector.words;
      const reals pair = widen({{pairwise(pairwise(words[0], words[1]), pairwise(words[2], words[3]))}});
      return at_least(pair.item[0], pair.item[1]);
    } else
#endif
    {
      const reals values = widen(vector);
      real peak = values.item[0];
      WARPFOLD_UNROLL
      for (int j = 1; j < width; ++j) peak = at_least(values.item[j], peak);
      return peak;
    }
  }

  // The words from Begin up to End of another lane's vector. The others stay this lane's.
  template <int Begin, int End>
  WARPFOLD_DEVICE static raw shuffle_words(raw vector, int lane) {
    WARPFOLD_UNROLL
    for (int i = Begin; i < End; ++i) vector.words[i] = __shfl_sync(whole_warp, vector.words[i], lane);
    return vector;
  }

  // The 16 bytes that start `skew` bytes into two neighbouring vectors. That is Words whole words.
  template <int Words>
  WARPFOLD_DEVICE static raw funnel(const raw& low, const raw& high, int skew) {
    const auto word = [&](int i) { return i < 4 ? low.words[i % 4] : high.words[i % 4]; };
    raw result;
    WARPFOLD_UNROLL
    for (int i = 0; i < 4; ++i)
      result.words[i] =
          sizeof(T) == 2 ? __funnelshift_r(word(Words + i), word(Words + i + 1), 8 * skew) : word(Words + i);
    return result;
  }

  // The first `count` elements, of any type and `step` bytes apart. The last of them fills the vector.
  WARPFOLD_DEVICE static reals read_elements(dtype type, const unsigned char* first, std::int64_t step,
                                             int count) {
    reals values;
    any_elements<real, types, 0>(type).template read<width, 1>(
        values.item, clamped_run<strided_run<std::int64_t>>{{first, step, false}, count - 1});
    return values;
  }

  // These two serve rare cases from many places, so they are not inlined.

  __device__ __noinline__ static reals read_rare_elements(dtype type, const unsigned char* first,
                                                          std::int64_t step, int count) {
    return read_elements(type, first, step, count);
  }

  __device__ __noinline__ static void write_elements(dtype type, unsigned char* first, std::int64_t step,
                                                     int count, raw values) {
    visit_storage<types>(type, [&]<class Out>(std::type_identity<Out>) {
      WARPFOLD_UNROLL
      for (int j = 0; j < width; ++j) {
        if (j < count) *reinterpret_cast<Out*>(first + j * step) = to_element<Out>(values[j]);
      }
    });
  }

  WARPFOLD_DEVICE static void store_part(unsigned char* address, raw vector, int begin, int end) {
    WARPFOLD_UNROLL
    for (int j = 0; j < width; ++j) {
      if (j >= begin && j < end) reinterpret_cast<T*>(address)[j] = vector[j];
    }
  }
};

}  // namespace warpfold::detail
