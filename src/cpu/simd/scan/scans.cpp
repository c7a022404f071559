// The kernels of the scans of floats, and the one that compares the keys of any scan.
#include "cpu/simd/scan/vector_scan.hpp"
#include "cpu/simd/value_types.hpp"

WARPFOLD_TARGET_BEGIN
namespace warpfold::detail::cpu::WARPFOLD_TARGET {
namespace {

template <template <class> class Op, direction Direction>
scan_function* scan_for(dtype type) {
  return visit_value_type(type, [&]<class V>(std::type_identity<V>) -> scan_function* {
    if constexpr (std::floating_point<V>) return vector_scan<Op<V>, Direction>::scan;
    no_kernel_for(type);
  });
}

template <direction Direction>
scan_function* scan_for(reduction op, dtype type) {
  if (op == reduction::sum) return scan_for<ops::sum, Direction>(type);
  if (op == reduction::prod) return scan_for<ops::prod, Direction>(type);
  return op == reduction::min ? scan_for<ops::min, Direction>(type) : scan_for<ops::max, Direction>(type);
}

template <class Bits>
void compare_contiguous(const key_array keys, std::int64_t first, int count, std::uint8_t* differs) {
  WARPFOLD_LANE_LOOP
  for (int i = 0; i < count; ++i)
    differs[i] = keys.contiguous<Bits>(first + i) != keys.contiguous<Bits>(first + i + 1) ? 1 : 0;
}

}  // namespace

void compare_keys(const key_array& shared, std::int64_t first, int count, std::uint8_t* differs) {
  constexpr decltype(&compare_contiguous<std::uint8_t>) by_size[] = {
      compare_contiguous<std::uint8_t>, compare_contiguous<std::uint16_t>, compare_contiguous<std::uint32_t>,
      compare_contiguous<std::uint64_t>};
  const key_array keys = shared;  // Stores cannot alias a local copy.
  if (keys.stride() == 1) return by_size[log2_of(keys.bytes())](keys, first, count, differs);
  std::uint64_t before = keys[first];
  for (int i = 0; i < count; ++i) {
    const std::uint64_t key = keys[first + i + 1];
    differs[i] = key != before ? 1 : 0;
    before = key;
  }
}

scan_function* find_scan(reduction op, dtype type, direction orientation) {
  return orientation == direction::rows ? scan_for<direction::rows>(op, type)
                                        : scan_for<direction::columns>(op, type);
}

}  // namespace warpfold::detail::cpu::WARPFOLD_TARGET
WARPFOLD_TARGET_END
