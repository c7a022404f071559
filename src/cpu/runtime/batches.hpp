// Loops whose stores go to addresses that they load. A processor may hold each load until it knows the
// address of every store before it, so such a loop takes a few items at a time, and loads all of them first.
// That halved the time of a counting sort on an EPYC.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "warpfold/core/config.hpp"

namespace warpfold::detail::cpu {

// The items from `first` on, one for each I.
template <std::size_t... I>
struct batch {
  std::int64_t first;

  // The results of `function(item)`, called in order.
  template <class Function>
  [[nodiscard]] WARPFOLD_INLINE auto map(const Function& function) const {
    return std::array{function(first + std::int64_t{I})...};
  }
  // Those of `function(element)`, for each element of an earlier result.
  template <class Array, class Function>
  [[nodiscard]] WARPFOLD_INLINE auto map(const Array& elements, const Function& function) const {
    return std::array{function(elements[I])...};
  }
  // Calls `function` with the first element of each array, then with the second of each, and so on.
  template <class Function, class... Arrays>
  WARPFOLD_INLINE void each(const Function& function, const Arrays&... arrays) const {
    const auto call = [&](std::size_t i) { function(arrays[i]...); };
    (call(I), ...);
  }
};

// Calls `visit(batch)` until the batches have covered the items from `first` to `end`.
template <class Visit>
[[gnu::flatten]] void for_each_batch(std::int64_t first, std::int64_t end, const Visit visit) {
  for (; first + 8 <= end; first += 8) visit(batch<0, 1, 2, 3, 4, 5, 6, 7>{first});
  for (; first < end; ++first) visit(batch<0>{first});
}

}  // namespace warpfold::detail::cpu
