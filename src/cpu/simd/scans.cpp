// The kernels of the scans of floats.
#include "cpu/simd/walk.hpp"

WARPFOLD_TARGET_BEGIN
namespace warpfold::detail::cpu::WARPFOLD_TARGET {
namespace {

template <template <class> class Op, direction Direction>
scan_function* walk_for(dtype type) {
  return type == dtype::float32 ? walker<Op<float>, Direction>::scan : walker<Op<double>, Direction>::scan;
}

template <direction Direction>
scan_function* walk_for(reduction op, dtype type) {
  if (op == reduction::sum) return walk_for<ops::sum, Direction>(type);
  if (op == reduction::prod) return walk_for<ops::prod, Direction>(type);
  return op == reduction::min ? walk_for<ops::min, Direction>(type) : walk_for<ops::max, Direction>(type);
}

}  // namespace

scan_function* find_walk(reduction op, dtype type, direction walked) {
  return walked == direction::rows ? walk_for<direction::rows>(op, type)
                                   : walk_for<direction::columns>(op, type);
}

}  // namespace warpfold::detail::cpu::WARPFOLD_TARGET
WARPFOLD_TARGET_END
