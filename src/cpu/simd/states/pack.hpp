// `Lanes` values of a struct, held as one array for each member. A loop over the lanes that gets, computes
// and sets is then one the compiler can vectorise, and so the operators run as they are written.
#pragma once

#include <cstring>
#include <type_traits>
#include <utility>

#include "cpu/simd/shuffles.hpp"
#include "cpu/simd/states/fields.hpp"

WARPFOLD_TARGET_BEGIN
namespace warpfold::detail::cpu::WARPFOLD_TARGET {

template <class S, int Lanes, class Fields = std::make_integer_sequence<int, field_count<S>>>
struct struct_pack;

template <class T, int Lanes>
struct alignas(vector_bytes) number_pack {
  T lane[Lanes];

  [[nodiscard]] WARPFOLD_INLINE T get(int i) const { return lane[i]; }
  WARPFOLD_INLINE void set(int i, T value) { lane[i] = value; }

  WARPFOLD_INLINE void load(const T* values) { load_vector(values, lane); }

  // Keeps the first `count` lanes.
  WARPFOLD_INLINE void pad(int count, T padding) {
    WARPFOLD_LANE_LOOP
    for (int i = 0; i < Lanes; ++i) {
      const T value = lane[i];
      lane[i] = i < count ? value : padding;
    }
  }

  // Moves each lane `count` places down. The last `count` are then of no use.
  WARPFOLD_INLINE void drop_first(int count) {
    T twice[2 * Lanes];
    std::memcpy(twice, lane, sizeof(lane));
    std::memcpy(twice + Lanes, lane, sizeof(lane));
    std::memcpy(lane, twice + count, sizeof(lane));
  }

  // Deals the lanes of `left`, then those of `right`, in turn to `even` and `odd`.
  WARPFOLD_INLINE static void unzip(const number_pack& left, const number_pack& right, number_pack& even,
                                    number_pack& odd) {
    constexpr int width = vector_bytes / sizeof(T);
    if constexpr (Lanes == width) {
      unzip_vectors(left.lane, right.lane, even.lane, odd.lane);
    } else {
      static_assert(Lanes == 2 * width);
      unzip_vectors(left.lane, left.lane + width, even.lane, odd.lane);
      unzip_vectors(right.lane, right.lane + width, even.lane + width, odd.lane + width);
    }
  }
};

template <class S, int Lanes>
using pack = std::conditional_t<std::is_arithmetic_v<S>, number_pack<S, Lanes>, struct_pack<S, Lanes>>;

template <int I, class Pack>
struct member {
  Pack values;
};

template <class S, int Lanes, int... I>
struct struct_pack<S, Lanes, std::integer_sequence<int, I...>> : member<I, pack<field_type<I, S>, Lanes>>... {
  template <int J>
  using part = member<J, pack<field_type<J, S>, Lanes>>;

  template <int J>
  WARPFOLD_INLINE auto& get_member() {
    return part<J>::values;
  }
  template <int J>
  [[nodiscard]] WARPFOLD_INLINE const auto& get_member() const {
    return part<J>::values;
  }

  [[nodiscard]] WARPFOLD_INLINE S get(int i) const { return {part<I>::values.get(i)...}; }
  WARPFOLD_INLINE void set(int i, const S& value) { (part<I>::values.set(i, field<I>(value)), ...); }

  WARPFOLD_INLINE void pad(int count, const S& padding) {
    (part<I>::values.pad(count, field<I>(padding)), ...);
  }

  WARPFOLD_INLINE void drop_first(int count) { (part<I>::values.drop_first(count), ...); }

  WARPFOLD_INLINE static void unzip(const struct_pack& left, const struct_pack& right, struct_pack& even,
                                    struct_pack& odd) {
    (pack<field_type<I, S>, Lanes>::unzip(left.part<I>::values, right.part<I>::values, even.part<I>::values,
                                          odd.part<I>::values),
     ...);
  }
};

}  // namespace warpfold::detail::cpu::WARPFOLD_TARGET
WARPFOLD_TARGET_END
