// The operators of the built-in scans. Both back ends go through here.
#pragma once

#include "builtin/table.hpp"

namespace warpfold::detail {

template <template <class> class Op>
struct extreme_family {
  template <class T, class A>
  static Op<comparable<T>> make(reduction /*op*/, double /*correction*/) {
    return {};
  }
};

struct min_family : extreme_family<ops::min> {};
struct max_family : extreme_family<ops::max> {};

// Calls `visitor(Family{})` with a family for visit_operator. A state is stored as it is, by
// destination::store.
template <class Visitor>
void visit_scan_family(reduction op, Visitor&& visitor) {
  if (op == reduction::sum) return visitor(sum_family{});
  if (op == reduction::prod) return visitor(prod_family{});
  if (op == reduction::min) return visitor(min_family{});
  if (op == reduction::max) return visitor(max_family{});
  fail(status::internal_error, name(op), " has no scan");
}

// What an exclusive scan starts from. For min and max of integers that depends on the result's own type.
template <class Op>
state_of<Op> initial_state(const Op& op, const destination& results) {
  if constexpr (std::integral<state_of<Op>>) {
    if (results.op == reduction::min || results.op == reduction::max) {
      const auto range = minmax_family::integer_identity(results.type);
      return static_cast<state_of<Op>>(results.op == reduction::min ? range.min : range.max);
    }
  }
  return op.identity();
}

}  // namespace warpfold::detail
