// The kernels of the scans of floats.
#include "cpu/simd/value_types.hpp"
#include "cpu/simd/vector_scan.hpp"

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

}  // namespace

scan_function* find_scan(reduction op, dtype type, direction orientation) {
  return orientation == direction::rows ? scan_for<direction::rows>(op, type)
                                        : scan_for<direction::columns>(op, type);
}

}  // namespace warpfold::detail::cpu::WARPFOLD_TARGET
WARPFOLD_TARGET_END
