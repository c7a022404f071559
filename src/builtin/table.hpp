// From a call's run-time reduction and types to the operator that computes it. Both back ends go through
// here.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

#include "builtin/families.hpp"
#include "warpfold/ops/masked.hpp"

namespace warpfold::detail {

// Calls `visitor(Family{})`.
template <class Visitor>
decltype(auto) visit_family(const destination& results, dtype input, Visitor&& visitor) {
  if (results.measure != magnitude_kind::none) return visitor(magnitude_family{});
  switch (results.op) {
    case reduction::sum: return visitor(sum_family{});
    case reduction::mean:
      return results.is_weighted ? visitor(weighted_mean_family{}) : visitor(sum_family{});
    case reduction::prod: return results.is_complex ? visitor(complex_prod_family{}) : visitor(prod_family{});
    case reduction::min:
    case reduction::max:
    case reduction::minmax: return visitor(minmax_family{});
    case reduction::argmin:
    case reduction::argmax: return visitor(arg_family{});
    case reduction::var:
    case reduction::std: return visitor(var_family{});
    case reduction::sum_of_squares: return visitor(squares_family{});
    case reduction::dot: return visitor(dot_family{});
    case reduction::norm: {
      const bool squares_may_overflow =
          input == dtype::float64 || (input != dtype::float16 && results.type != dtype::float64);
      return squares_may_overflow ? visitor(norm_family{}) : visitor(squares_family{});
    }
    case reduction::logsumexp: return visitor(logsumexp_family{});
    case reduction::all:
    case reduction::any:
    case reduction::count_nonzero: return visitor(count_family{});
  }
  fail(status::internal_error, "a reduction has no family");
}

// As visit_dtype, with the type that an element is read as.
template <class Visitor>
constexpr decltype(auto) visit_stored(dtype type, Visitor&& visitor) {
  return visit_dtype(type, [&]<class T>(std::type_identity<T>) -> decltype(auto) {
    return visitor(std::type_identity<std::conditional_t<std::same_as<T, bool>, stored_bool, T>>{});
  });
}

// The accumulator for any result type but float64. Every integer type is the low bits of uint64.
template <class T>
using narrow_accumulator = std::conditional_t<stored_integer<T>, std::uint64_t,
                                              std::conditional_t<std::same_as<T, double>, double, float>>;

// Calls `visitor(op, std::type_identity<T>{})` with the family's operator and the input's stored type.
template <class Family, class Visitor>
void visit_operator(const destination& results, dtype input, double correction, Visitor&& visitor) {
  visit_stored(input, [&]<class T>(std::type_identity<T> stored) {
    const auto with = [&]<class A>(std::type_identity<A>) {
      if constexpr (requires { Family::template make<T, A>(results.op, correction); }) {
        visitor(Family::template make<T, A>(results.op, correction), stored);
      } else {
        fail(status::internal_error, name(results.op), " has no operator for ", name(input));
      }
    };
    results.type == dtype::float64 && !results.adds_integers
        ? with(std::type_identity<double>{})
        : with(std::type_identity<narrow_accumulator<T>>{});
  });
}

// Stores the result of a final state over `count` values.
template <class Family>
struct result_writer {
  destination to;

  template <class Op>
  WARPFOLD_INLINE void operator()(const Op& op, const state_of<Op>& state, std::int64_t count,
                                  const offset_set& at) const {
    const auto kept = unmask(op, state, count);
    Family::write(kept.op, kept.state, kept.count, to, at);
  }
};

}  // namespace warpfold::detail
