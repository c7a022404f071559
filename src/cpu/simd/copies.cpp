// The copies around a kernel: into a tile of its value type, and from its results to the output.
#include <concepts>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <type_traits>

#include "builtin/table.hpp"
#include "cpu/simd/target.hpp"
#include "cpu/simd/value_types.hpp"
#include "cpu/tuning.hpp"

WARPFOLD_TARGET_BEGIN
namespace warpfold::detail::cpu::WARPFOLD_TARGET {
namespace {

using tuning::prefetch_bytes;

// One cache line of stored values.
template <class T, class V>
WARPFOLD_INLINE void load_cache_line(const T* from, V* to) {
  constexpr int count = cache_line_bytes / sizeof(T);
#if WARPFOLD_HIGHWAY
  if constexpr (std::same_as<T, float16> && std::same_as<V, float>) {
    const hn::ScalableTag<float> wide;
    const hn::Rebind<hwy::float16_t, decltype(wide)> half;
    for (int i = 0; i < count; i += vector_bytes / sizeof(float)) {
      const auto halves = hn::LoadU(half, reinterpret_cast<const hwy::float16_t*>(from + i));
      hn::StoreU(hn::PromoteTo(wide, halves), wide, to + i);
    }
    return;
  }
#endif
  WARPFOLD_LANE_LOOP
  for (int i = 0; i < count; ++i) to[i] = convert<V>(from[i]);
}

// Many rows of a few values are copied column by column, since a loop along one row would be all overhead.
// That pays only if the rows, which are `pitch` apart in the array of T, share cache lines.
template <class T>
bool is_copied_across(const copy_axis& outer, const copy_axis& inner, std::int64_t pitch) {
  return inner.extent <= 4 && outer.extent > 4 * inner.extent &&
         std::abs(pitch) < cache_line_bytes / std::int64_t{sizeof(T)};
}

template <class T, class V>
void load_across(const T* from, V* to, const copy_axis outer, const copy_axis inner) {
  for (std::int64_t i = 0; i < inner.extent; ++i, from += inner.from, ++to) {
#pragma GCC unroll 4
    for (std::int64_t row = 0; row < outer.extent; ++row) {
      prefetch(address_of(from + row * outer.from), prefetch_bytes);
      to[row * outer.to] = convert<V>(from[row * outer.from]);
    }
  }
}

template <class T, class V>
void load(const void* source, void* destination, const copy_axis& outer, const copy_axis& inner) {
  constexpr int cache_line = cache_line_bytes / sizeof(T);
  if (is_copied_across<T>(outer, inner, outer.from))
    return load_across(static_cast<const T*>(source), static_cast<V*>(destination), outer, inner);
  const auto [length, stride, unit] = inner;
  const auto [rows, from_pitch, to_pitch] = outer;
  // Rows that lie far apart are prefetched some rows ahead: at least the height of a tile of columns.
  const std::int64_t rows_ahead =
      (length < 8 * cache_line ? 32 : tuning::min_column_tile_height) * from_pitch * std::int64_t{sizeof(T)};
  const bool far_apart =
      rows > 1 && std::abs(from_pitch) > 2 * length && std::abs(rows_ahead) >= prefetch_bytes;
  const std::int64_t ahead = far_apart ? rows_ahead : prefetch_bytes;
  for (std::int64_t row = 0; row < rows; ++row) {
    const T* from = static_cast<const T*>(source) + row * from_pitch;
    V* to = static_cast<V*>(destination) + row * to_pitch;
    if (stride == 1 && length >= cache_line) {
      for (std::int64_t next = 0; next < length; next += cache_line) {
        const std::int64_t i = lesser(next, length - cache_line);  // The last step overlaps the one before.
        prefetch(address_of(from + i), ahead);
        load_cache_line(from + i, to + i);
      }
    } else if (sizeof(T) == sizeof(V) && stride == -1 && length >= cache_line) {
      for (std::int64_t next = 0; next < length; next += cache_line) {
        const std::int64_t i = lesser(next, length - cache_line);
        prefetch(address_of(from - i), far_apart ? ahead : -ahead);
        WARPFOLD_LANE_LOOP
        for (int k = 0; k < cache_line; ++k) to[i + k] = convert<V>(from[-i - k]);
      }
    } else {
      prefetch(address_of(from), ahead);
#pragma GCC unroll 4
      for (std::int64_t i = 0; i < length; ++i) to[i] = convert<V>(from[i * stride]);
    }
  }
}

// Packed records of N members, to N rows.
template <int N, class V>
void deinterleave(const V* from, V* to, std::int64_t records, std::int64_t pitch) {
  constexpr int step = cache_line_bytes / sizeof(V);
  for (std::int64_t next = 0; next < records; next += step) {
    const std::int64_t first = lesser(next, records - step);
    WARPFOLD_UNROLL
    for (int k = 0; k < N; ++k) prefetch(address_of(from + first * N + k * step), prefetch_bytes);
    WARPFOLD_LANE_LOOP
    for (int i = 0; i < step; ++i) {
      WARPFOLD_UNROLL
      for (int k = 0; k < N; ++k) to[k * pitch + first + i] = from[(first + i) * N + k];
    }
  }
}

template <class V>
WARPFOLD_INLINE void transpose_4_by_4(const V* from, std::int64_t from_pitch, V* to, std::int64_t to_pitch) {
  using quad [[gnu::vector_size(4 * sizeof(V))]] = V;
  quad rows[4];
  WARPFOLD_UNROLL
  for (int i = 0; i < 4; ++i) std::memcpy(&rows[i], from + i * from_pitch, sizeof(quad));
  const quad low_01 = __builtin_shufflevector(rows[0], rows[1], 0, 4, 1, 5);
  const quad low_23 = __builtin_shufflevector(rows[2], rows[3], 0, 4, 1, 5);
  const quad high_01 = __builtin_shufflevector(rows[0], rows[1], 2, 6, 3, 7);
  const quad high_23 = __builtin_shufflevector(rows[2], rows[3], 2, 6, 3, 7);
  const quad columns[] = {__builtin_shufflevector(low_01, low_23, 0, 1, 4, 5),
                          __builtin_shufflevector(low_01, low_23, 2, 3, 6, 7),
                          __builtin_shufflevector(high_01, high_23, 0, 1, 4, 5),
                          __builtin_shufflevector(high_01, high_23, 2, 3, 6, 7)};
  WARPFOLD_UNROLL
  for (int i = 0; i < 4; ++i) std::memcpy(to + i * to_pitch, &columns[i], sizeof(quad));
}

template <class V>
void transpose(const void* source, void* destination, const copy_axis& outer, const copy_axis& inner) {
  const V* from = static_cast<const V*>(source);
  V* to = static_cast<V*>(destination);
  const std::int64_t rows = outer.extent;
  const std::int64_t length = inner.extent;
  const std::int64_t from_pitch = inner.from;
  const std::int64_t to_pitch = outer.to;
  if (from_pitch == rows && length >= 16) {
    if (rows == 2) return deinterleave<2>(from, to, length, to_pitch);
    if (rows == 3) return deinterleave<3>(from, to, length, to_pitch);
    if (rows == 4) return deinterleave<4>(from, to, length, to_pitch);
  }
  if (rows < 4 || length < 4) return load<V, V>(source, destination, outer, inner);
  // Blocks at the edges overlap their neighbours.
  for (std::int64_t next_row = 0; next_row < rows; next_row += 4) {
    const std::int64_t row = lesser(next_row, rows - 4);
    for (std::int64_t next = 0; next < length; next += 4) {
      const std::int64_t i = lesser(next, length - 4);
      transpose_4_by_4(from + i * from_pitch + row, from_pitch, to + row * to_pitch + i, to_pitch);
    }
  }
}

// Stores `Count` consecutive results. From float32, the 16-bit floats have faster conversions that give the
// same bits as store_as.
template <int Count, class V, class T>
WARPFOLD_INLINE void store_block(const V* from, T* to) {
#if WARPFOLD_HIGHWAY
  if constexpr (std::same_as<V, float> && std::same_as<T, float16>) {
    const hn::ScalableTag<float> wide;
    const hn::Rebind<hwy::float16_t, decltype(wide)> half;
    for (int i = 0; i < Count; i += vector_bytes / sizeof(float)) {
      const auto values = hn::LoadU(wide, from + i);
      const auto results = hn::IfThenElse(hn::IsNaN(values), hn::Set(wide, quiet_nan<float>), values);
      hn::StoreU(hn::DemoteTo(half, results), half, reinterpret_cast<hwy::float16_t*>(to + i));
    }
    return;
  }
#endif
  WARPFOLD_LANE_LOOP
  for (int i = 0; i < Count; ++i) {
    if constexpr (std::same_as<V, float> && std::same_as<T, bfloat16>) {
      const auto word = bit_cast<std::uint32_t>(canonical(from[i]));
      to[i].bits = static_cast<std::uint16_t>((word + 0x7fff + ((word >> 16) & 1)) >> 16);
    } else {
      store_as(dtype_of<T>, to, i, from[i]);
    }
  }
}

template <class V, class T>
void store(const void* source, void* destination, const copy_axis& outer, const copy_axis& inner) {
  constexpr int step = 32;
  const auto [length, unit, stride] = inner;
  if (is_copied_across<T>(outer, inner, outer.to)) {
    const auto [rows, from_pitch, to_pitch] = outer;
    for (std::int64_t i = 0; i < length; ++i) {
#pragma GCC unroll 4
      for (std::int64_t row = 0; row < rows; ++row)
        store_as(dtype_of<T>, destination, row * to_pitch + i * stride,
                 static_cast<const V*>(source)[row * from_pitch + i]);
    }
    return;
  }
  for (std::int64_t row = 0; row < outer.extent; ++row) {
    const V* from = static_cast<const V*>(source) + row * outer.from;
    T* to = static_cast<T*>(destination) + row * outer.to;
    std::int64_t done = 0;
    for (; stride == 1 && done + step <= length; done += step) {
      for (int i = 0; i < step; i += cache_line_bytes / sizeof(T))
        prefetch(address_of(to + done + i), prefetch_bytes);
      store_block<step>(from + done, to + done);
    }
    // Reverse scans come this way.
    for (; sizeof(T) == sizeof(V) && stride == -1 && done + step <= length; done += step) {
      for (int i = 0; i < step; i += cache_line_bytes / sizeof(T))
        prefetch(address_of(to - done - i), -prefetch_bytes);
      WARPFOLD_LANE_LOOP
      for (int i = 0; i < step; ++i) store_as(dtype_of<T>, to - done, -i, from[done + i]);
    }
    for (; done < length; ++done) store_as(dtype_of<T>, to, done * stride, from[done]);
  }
}

// Copies keep an integer's bits, so both signs share one function.
template <class V>
using copied_as = std::conditional_t<std::same_as<V, std::uint64_t>, std::int64_t, V>;

template <class T>
struct stored_as : std::type_identity<T> {};
template <std::integral T>
struct stored_as<T> : std::make_unsigned<T> {};
template <>
struct stored_as<bool> : std::type_identity<std::uint8_t> {};

}  // namespace

copy_function* find_loader(dtype from, dtype to) {
  return visit_stored(from, [&]<class T>(std::type_identity<T>) {
    return visit_value_type(to, [&]<class V>(std::type_identity<V>) -> copy_function* {
      if constexpr (std::integral<V> ? stored_integer<T> : sizeof(T) <= sizeof(V))
        return load<T, copied_as<V>>;
      no_kernel_for(from);
    });
  });
}

copy_function* find_transposer(dtype type) {
  return visit_value_type(
      type, []<class V>(std::type_identity<V>) -> copy_function* { return transpose<copied_as<V>>; });
}

copy_function* find_storer(dtype from, dtype to) {
  return visit_dtype(to, [&]<class T>(std::type_identity<T>) {
    return visit_value_type(from, [&]<class V>(std::type_identity<V>) -> copy_function* {
      if constexpr (std::integral<V> == std::integral<T> && sizeof(T) <= sizeof(V))
        return store<copied_as<V>, typename stored_as<T>::type>;
      no_kernel_for(to);
    });
  });
}

extern const target entry;
const target entry = {WARPFOLD_TARGET_NAME, find_kernels, find_scan, find_loader,
                      find_transposer,      find_storer,  find_exact};

}  // namespace warpfold::detail::cpu::WARPFOLD_TARGET
WARPFOLD_TARGET_END
