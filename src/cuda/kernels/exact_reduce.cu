// The exact kernels: one for each kind of accumulator and each set of types that exact_types_with gives.
#include "cuda/kernel_tables.hpp"
#include "warpfold/device/exact/launch.cuh"

namespace warpfold::detail::gpu {
namespace {

template <dtype_set Types, exact_kind Kind, bool Paired = false>
exact_entry entry_of() {
  using kernels = exact_kernels<exact_terms<Types, Kind, Paired>,
                                general_kernels | segment_kernels |
                                    kernels_of<kernel_kind::reduce_values, kernel_kind::reduce_vectors>,
                                true>;
  return {kernels::describe, kernels::launch};
}

template <dtype_set Types>
exact_entry entry_of(exact_kind kind, bool is_paired) {
  using enum exact_kind;
  switch (kind) {
    case sums: return entry_of<Types, sums>();
    case products: return is_paired ? entry_of<Types, products, true>() : entry_of<Types, products>();
    case moments: return entry_of<Types, moments>();
    case weighted: break;
  }
  fail(status::internal_error, "an exact kind has no kernel");
}

}  // namespace

exact_entry find_exact_kernels(exact_kind kind, const exact_call& call) {
  // These two do not ask whether there is a partner, since an empty one may be null.
  if (kind == exact_kind::weighted) return entry_of<exact_mixed_types, exact_kind::moments, true>();
  if (call.partner_type != call.input_type) return entry_of<exact_mixed_types, exact_kind::products, true>();
  return visit_dtype(call.input_type, [&]<class T>(std::type_identity<T>) {
    return entry_of<exact_types_with(dtype_of<T>)>(kind, call.arrays[operand::partner].exists());
  });
}

}  // namespace warpfold::detail::gpu
