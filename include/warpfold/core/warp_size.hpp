#pragma once

namespace warpfold::detail {

// It stands here because the planners, which are plain C++, need it too.
inline constexpr int warp_size = 32;

}  // namespace warpfold::detail
