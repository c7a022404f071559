// Reductions that differ only in their last step share a state, and so their kernels. Each such family says:
//   make<T, A>(op, correction)               its operator for stored type T and accumulator A;
//   write(operator, state, count, to, at)    how a final state becomes the result that `to` asks for.
#pragma once

#include <concepts>
#include <cstdint>

#include "builtin/destination.hpp"
#include "warpfold/ops/all.hpp"
#include "warpfold/ops/weighted_mean.hpp"

namespace warpfold::detail {

template <class T>
concept stored_integer = std::integral<T> || std::same_as<T, stored_bool>;

// The type in which values of type T are compared.
template <class T>
using comparable = std::conditional_t<one_of<T, double, std::uint64_t>, T,
                                      std::conditional_t<stored_integer<T>, std::int64_t, float>>;

struct plain_result {
  template <class Op>
  WARPFOLD_INLINE static void write(const Op& op, const state_of<Op>& state, std::int64_t count,
                                    const destination& to, const offset_set& at) {
    to.store(at, op.finish(state, count));
  }
};

template <template <class> class Op>
struct arithmetic_family : plain_result {
  template <class T, class A>
  static Op<A> make(reduction /*op*/, double /*correction*/) {
    return {};
  }
};

struct sum_family : arithmetic_family<ops::sum> {
  template <class A>
  WARPFOLD_INLINE static void write(const ops::sum<A>& /*op*/, A total, std::int64_t count,
                                    const destination& to, const offset_set& at) {
    if constexpr (std::floating_point<A>) {
      if (to.op == reduction::mean) return to.store(at, ops::mean<A>{}.finish(total, count));
    } else if (to.adds_integers) {
      return write(ops::sum<double>{}, static_cast<double>(static_cast<std::int64_t>(total)), count, to, at);
    }
    to.store(at, total);
  }
};

struct prod_family : arithmetic_family<ops::prod> {};

struct dot_family : arithmetic_family<ops::dot> {};

struct weighted_mean_family : plain_result {
  template <class T, std::floating_point A>
  static weighted_mean<A> make(reduction /*op*/, double /*correction*/) {
    return {};
  }
};

// Also the norm of values whose squares cannot leave the accumulator's range.
struct squares_family : arithmetic_family<ops::sum_of_squares> {
  template <class A>
  WARPFOLD_INLINE static void write(const ops::sum_of_squares<A>& /*op*/, A total, std::int64_t count,
                                    const destination& to, const offset_set& at) {
    if constexpr (std::floating_point<A>) {
      if (to.op == reduction::norm) return to.store(at, square_root(convert<double>(total)));
    } else if (to.adds_integers) {
      return write(ops::sum_of_squares<double>{}, static_cast<double>(total), count, to, at);
    }
    to.store(at, total);
  }
};

struct norm_family : plain_result {
  template <class T, std::floating_point A>
    requires std::same_as<T, A> || (std::same_as<T, bfloat16> && std::same_as<A, float>)
  static ops::norm<A> make(reduction /*op*/, double /*correction*/) {
    return {};
  }
};

struct logsumexp_family : plain_result {
  template <class T, std::floating_point A>
    requires(!stored_integer<T>)
  static ops::logsumexp<A> make(reduction /*op*/, double /*correction*/) {
    return {};
  }
};

struct var_family {
  template <class T, std::floating_point A>
  static auto make(reduction /*op*/, double correction) {
    if constexpr (integer_of_16_bits_or_fewer<T>) {
      return small_integer_var{correction};
    } else {
      return ops::var<A, std::conditional_t<sizeof(T) == 8, T, A>>{correction};
    }
  }
  template <class Op>
  WARPFOLD_INLINE static void write(const Op& op, const state_of<Op>& state, std::int64_t count,
                                    const destination& to, const offset_set& at) {
    if constexpr (requires { op.uncorrected(state); }) {
      // The same result without the trip through float64, which shows when outputs are short.
      if (to.op == reduction::var && op.correction == 0 && count > 0)
        return to.store(at, op.uncorrected(state));
    }
    if constexpr (std::same_as<Op, small_integer_var>) {
      if (to.rounds_once) return to.store(at, op.finish_exactly(state, count));
    }
    double result = op.finish(state, count);
    if (to.op == reduction::std) result = square_root(result);
    to.store(at, result);
  }
};

// A second comparison a value hides under the time of its load, so min and max are minmax.
struct minmax_family {
  template <class T, class A>
  static ops::minmax<comparable<T>> make(reduction /*op*/, double /*correction*/) {
    return {};
  }
  template <class V>
  WARPFOLD_INLINE static void write(const ops::minmax<V>& /*op*/, typename ops::minmax<V>::state range,
                                    std::int64_t count, const destination& to, const offset_set& at) {
    if constexpr (std::same_as<V, std::int64_t>) {
      if (count == 0) range = integer_identity(to.type);
    }
    to.store(at, to.op == reduction::max ? range.max : range.min);
    if (to.op == reduction::minmax) store_as(to.type, to.second_output, at.second_output, range.max);
  }

  // That of the result's own type.
  WARPFOLD_INLINE static ops::minmax<std::int64_t>::state integer_identity(dtype type) {
    if (type == dtype::boolean) return {1, 0};
    const dtype_traits traits = traits_of(type);
    const bool is_signed = traits.kind == number_kind::signed_integer;
    const auto top =
        static_cast<std::int64_t>(highest<std::uint64_t> >> (64 - 8 * traits.bytes + (is_signed ? 1 : 0)));
    return {top, is_signed ? ~top : 0};
  }
};

struct arg_family : plain_result {
  template <class T, class A>
  static arg_extreme<comparable<T>> make(reduction op, double /*correction*/) {
    return {op == reduction::argmin};
  }
};

struct complex_prod_family {
  template <class T, class A>
    requires std::floating_point<T>
  static complex_prod make(reduction /*op*/, double /*correction*/) {
    return {};
  }
  WARPFOLD_INLINE static void write(const complex_prod& op, const complex_prod::state& state,
                                    std::int64_t count, const destination& to, const offset_set& at) {
    const value_pair<double> product = op.finish(state, count);
    to.store(at, product.first);
    store_as(to.type, to.second_output, at.second_output, product.second);
  }
};

struct count_family {
  template <class T, class A>
  static ops::count_nonzero make(reduction /*op*/, double /*correction*/) {
    return {};
  }
  WARPFOLD_INLINE static void write(const ops::count_nonzero& /*op*/, std::int64_t nonzero,
                                    std::int64_t count, const destination& to, const offset_set& at) {
    if (to.op == reduction::all) nonzero = ops::all{}.finish(nonzero, count) ? 1 : 0;
    if (to.op == reduction::any) nonzero = ops::any{}.finish(nonzero, count) ? 1 : 0;
    to.store(at, nonzero);
  }
};

// The back end sets the operator's measure to the destination's.
struct magnitude_family {
  template <class T, class A>
  static magnitudes make(reduction /*op*/, double /*correction*/) {
    return {};
  }
  WARPFOLD_INLINE static void write(const magnitudes& op, const magnitudes::state& state, std::int64_t count,
                                    const destination& to, const offset_set& at) {
    const value_pair<double> norms = op.finish(state, count);
    if (to.op == reduction::norm) return to.store(at, to.takes_greatest ? norms.second : norms.first);
    count_family::write({}, static_cast<std::int64_t>(norms.first), count, to, at);
  }
};

}  // namespace warpfold::detail
