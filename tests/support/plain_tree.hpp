// The tree's sum, by recursion and with none of the library's code.
#pragma once

#include <bit>
#include <cstdint>

namespace warpfold::test {

// The tree over `term(first)` to `term(first + count - 1)`.
template <class A, class Term>
A plain_tree(std::int64_t count, const Term& term, std::int64_t first = 0) {
  if (count <= 2) return count == 0 ? 0 : count == 1 ? term(first) : term(first) + term(first + 1);
  const auto left = static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(count)) / 2);
  const A head = plain_tree<A>(left, term, first);
  return head + plain_tree<A>(count - left, term, first + left);
}

}  // namespace warpfold::test
