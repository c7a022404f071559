// Converts contiguous rows: from a stored type to a kernel's value type, and from its results to the
// output's.
#include <concepts>
#include <cstdint>
#include <type_traits>

#include "builtin/table.hpp"
#include "cpu/simd/states/lane.hpp"
#include "cpu/simd/value_types.hpp"
#include "cpu/simd/vector_operators.hpp"

WARPFOLD_TARGET_BEGIN
namespace warpfold::detail::cpu::WARPFOLD_TARGET {
namespace {

// Rounds to 13 significant bits, and sets the last if any that it drops was set. The result rounds to either
// 16-bit float as `value` does, and is exact in float32 wherever it would not round to zero or infinity.
WARPFOLD_INLINE float round_to_odd(double value) {
  constexpr std::uint64_t dropped = (std::uint64_t{1} << 40) - 1;
  const auto bits = bit_cast<std::uint64_t>(value);
  return narrow(bit_cast<double>((bits | ((bits & dropped) + dropped)) & ~dropped));
}

// A result that is NaN is already the canonical one.
template <class To, class From>
WARPFOLD_INLINE To convert_one(From value) {
  if constexpr (std::same_as<From, float> && std::same_as<To, bfloat16>) {
    const auto word = bit_cast<std::uint32_t>(value);
    return bfloat16::from_bits(static_cast<std::uint16_t>((word + 0x7fff + ((word >> 16) & 1)) >> 16));
  } else if constexpr (std::integral<From> && sizeof(From) == 8 && std::same_as<To, double>) {
    return to_double(value);
  } else if constexpr (std::same_as<From, stored_bool> && std::floating_point<To>) {
    // GCC would convert a comparison's result by a branch.
    return static_cast<To>(std::int32_t{lesser(value.byte, std::uint8_t{1})});
  } else {
    return convert<To>(value);
  }
}

template <class From, class To>
WARPFOLD_INLINE void convert_step(const From* from, To* to) {
  if constexpr (std::same_as<From, double> && one_of<To, float16, bfloat16>) {
    float narrowed[conversion_step];
    WARPFOLD_LANE_LOOP
    for (int i = 0; i < conversion_step; ++i) narrowed[i] = round_to_odd(from[i]);
    convert_step(narrowed, to);
#if WARPFOLD_HIGHWAY
  } else if constexpr (one_of<From, float16, bfloat16> && std::same_as<To, float>) {
    WARPFOLD_UNROLL
    for (int i = 0; i < conversion_step; i += vector_bytes / sizeof(float))
      write_vector(to + i, read_as<float>(from + i));
  } else if constexpr (std::same_as<From, float> && std::same_as<To, float16>) {
    const hn::ScalableTag<float> wide;
    const hn::Rebind<hwy::float16_t, decltype(wide)> half;
    WARPFOLD_UNROLL
    for (int i = 0; i < conversion_step; i += vector_bytes / sizeof(float))
      hn::StoreU(hn::DemoteTo(half, hn::LoadU(wide, from + i)), half,
                 reinterpret_cast<hwy::float16_t*>(to + i));
#endif
  } else {
    WARPFOLD_LANE_LOOP
    for (int i = 0; i < conversion_step; ++i) to[i] = convert_one<To>(from[i]);
  }
}

// The last step of each row overlaps the one before.
template <class From, class To, array_side Array>
void convert_rows(const void* source, void* destination, const copy_axis& outer, const copy_axis& inner) {
  constexpr bool reads = Array == array_side::source;
  constexpr std::int64_t size = reads ? sizeof(From) : sizeof(To);
  const auto [rows, from_pitch, to_pitch] = outer;
  const std::int64_t length = inner.extent;
  const std::int64_t ahead =
      distance_to_prefetch(rows, (reads ? from_pitch : to_pitch) * size, length * size);
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::int64_t next = 0; next < length; next += conversion_step) {
      const std::int64_t first = lesser(next, length - conversion_step);
      const From* from = static_cast<const From*>(source) + row * from_pitch + first;
      To* to = static_cast<To*>(destination) + row * to_pitch + first;
      WARPFOLD_UNROLL
      for (int i = 0; i < conversion_step * size; i += cache_line_bytes)
        prefetch(reads ? address_of(from) : address_of(to), ahead + i);
      convert_step(from, to);
    }
  }
}

// Conversions keep an integer's low bits, so both signs share one function.
template <class T>
struct unsigned_if_integer : std::type_identity<T> {};
template <std::integral T>
struct unsigned_if_integer<T> : std::make_unsigned<T> {};
template <>
struct unsigned_if_integer<bool> : std::type_identity<std::uint8_t> {};

template <class T>
using signless = typename unsigned_if_integer<T>::type;

}  // namespace

copy_function* find_loader(dtype from, dtype to) {
  return visit_stored(from, [&]<class T>(std::type_identity<T>) {
    return visit_value_type(to, [&]<class V>(std::type_identity<V>) -> copy_function* {
      if constexpr (!std::same_as<signless<T>, signless<V>> &&
                    (std::integral<V> ? stored_integer<T> : sizeof(T) <= sizeof(V)))
        return convert_rows<T, signless<V>, array_side::source>;
      no_kernel_for(from);
    });
  });
}

copy_function* find_storer(dtype from, dtype to) {
  return visit_dtype(to, [&]<class T>(std::type_identity<T>) {
    return visit_value_type(from, [&]<class V>(std::type_identity<V>) -> copy_function* {
      if constexpr (std::integral<V> == std::integral<T> && sizeof(T) < sizeof(V))
        return convert_rows<signless<V>, signless<T>, array_side::destination>;
      no_kernel_for(to);
    });
  });
}

extern const target entry;
const target entry = {WARPFOLD_TARGET_NAME, find_kernels,       find_plain_norm, find_scan,
                      find_recurrence,      compare_keys,       find_mover,      find_block_mover,
                      find_loader,          find_storer,        find_exact,      find_row_kernels,
                      find_elementwise,     find_matmul_kernels};

}  // namespace warpfold::detail::cpu::WARPFOLD_TARGET
WARPFOLD_TARGET_END
