// What the contract says a call must give, worked out slowly and with none of the library's code.
#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <optional>
#include <vector>

#include "support/call.hpp"

namespace warpfold::test {

// The contract's tree. An absent value keeps its place and contributes nothing.
template <class T, class Combine>
std::optional<T> tree(std::vector<std::optional<T>> level, Combine combine) {
  for (std::size_t count = level.size(); count > 1; count = (count + 1) / 2) {
    for (std::size_t i = 0; i < count; i += 2) {
      if (i + 1 == count || !level[i + 1]) {
        level[i / 2] = level[i];
      } else {
        level[i / 2] = level[i] ? combine(*level[i], *level[i + 1]) : *level[i + 1];
      }
    }
  }
  return level.empty() ? std::nullopt : level[0];
}

template <class A>
A to_accumulator(dtype type, uint64_t bits) {
  if constexpr (std::integral<A>) {
    return widened(type, bits);
  } else {
    return decode<A>(type, bits);
  }
}

// The values behind one output, as bits in logical order.
struct sample {
  dtype type;
  std::vector<uint64_t> values;
  std::vector<uint64_t> partners;
  std::vector<std::uint8_t> kept;
  int64_t count = 0;                                 // Of those kept.
  std::optional<dtype> partner_type = std::nullopt;  // Absent if the call has no partner.
  std::vector<int64_t> indices = {};  // What argmin and argmax call each value. By default, 0, 1 and so on.
};

// Visits the outputs in row-major order.
void for_each_sample(const call& work, const std::function<void(const sample&)>& visit);

// var, std, norm and logsumexp: the contract bounds their error and leaves their steps open.
bool has_error_bound(reduction op);

// The bits of any other operation. For `minmax`, ask for `min` and `max`.
uint64_t reference_bits(reduction op, dtype result, const sample& from);

// The bits of `norm` with an `ord` of 1 or infinity.
uint64_t norm_bits(double ord, dtype result, const sample& from);

}  // namespace warpfold::test
