// Scans of floats use the instruction set's vector_scan. Those of integers need only a running total, and are
// compiled once.
#include "cpu/scan/kernels.hpp"

#include <algorithm>
#include <concepts>
#include <cstring>

#include "builtin/scans.hpp"
#include "cpu/tuning.hpp"

namespace warpfold::detail::cpu {
namespace {

using std::int64_t;

// One scan at a time, with its running total in a register.
template <class Op, class T = state_of<Op>>
WARPFOLD_INLINE void carry_singly(const scan_tile tile, direction orientation) {
  const bool by_rows = orientation == direction::rows;
  const int64_t from_step = by_rows ? 1 : tile.values.pitch;
  const int64_t to_step = by_rows ? 1 : tile.results_pitch;
  const int shift = tile.exclusive ? 1 : 0;
  T* latest = reinterpret_cast<T*>(tile.carry.latest);
  for (int64_t scan = 0; scan < tile.width; ++scan) {
    const T* from = static_cast<const T*>(tile.values.data) + scan * (by_rows ? tile.values.pitch : 1);
    T* to = static_cast<T*>(tile.results) + scan * (by_rows ? tile.results_pitch : 1);
    for (int64_t segment = 0, i = 0; segment < tile.segments; ++segment) {
      const bool restarts = segment > 0 || tile.position == 0;
      T carry = restarts ? Op{}.neutral() : latest[scan];
      to[i * to_step] = restarts ? initial_of<T>(tile) : carry;
#pragma GCC unroll 4
      for (const int64_t end = tile.ends[segment]; i < end; ++i)
        to[(i + shift) * to_step] = carry = Op{}.combine(carry, from[i * from_step]);
      latest[scan] = carry;
    }
  }
}

template <class Op>
void carry_rows(const scan_tile& tile) {
  carry_singly<Op>(tile, direction::rows);
}

template <class Op, class T = state_of<Op>>
void carry_columns(const scan_tile& shared) {
  const scan_tile tile = shared;
  const int64_t width = tile.width;
  if (width <= tuning::few_integer_scans) return carry_singly<Op>(tile, direction::columns);
  // The hardware does not follow narrow rows of the output, so each prefetches its part of the next panel.
  const int64_t row_bytes = width * int64_t{sizeof(T)};
  const int64_t ahead = tile.results_pitch > width && row_bytes < tuning::long_stream_bytes ? row_bytes : 0;
  T* latest = reinterpret_cast<T*>(tile.carry.latest);
  for (int64_t segment = 0, row = 0; segment < tile.segments; ++segment) {
    const bool restarts = segment > 0 || tile.position == 0;
    T* first_results = static_cast<T*>(tile.results) + row * tile.results_pitch;
    if (restarts) std::fill_n(latest, width, Op{}.neutral());
    for (; row < tile.ends[segment]; ++row) {
      const T* __restrict from = static_cast<const T*>(tile.values.data) + row * tile.values.pitch;
      T* __restrict to = static_cast<T*>(tile.results) + row * tile.results_pitch;
      for (int64_t i = 0; i < ahead; i += cache_line_bytes) prefetch(address_of(to), row_bytes + i);
      for (int64_t i = 0; i < width; ++i) {
        const T before = latest[i];
        const T after = Op{}.combine(before, from[i]);
        latest[i] = after;
        to[i] = tile.exclusive ? before : after;
      }
    }
    if (restarts && tile.exclusive) std::fill_n(first_results, width, initial_of<T>(tile));
  }
}

template <class Op>
scan_kernels make_kernels(const destination& results, const target& simd) {
  using T = state_of<Op>;
  scan_kernels kernels{};
  kernels.value_type = dtype_of<T>;
  if constexpr (std::integral<T>) {
    kernels.scan_rows = carry_rows<Op>;
    kernels.scan_columns = carry_columns<Op>;
  } else {
    kernels.scan_rows = simd.scan(results.op, dtype_of<T>, direction::rows);
    kernels.scan_columns = simd.scan(results.op, dtype_of<T>, direction::columns);
  }
  const T initial = initial_state(Op{}, results);
  std::memcpy(&kernels.initial, &initial, sizeof(T));
  return kernels;
}

// Integers need be no wider than their results: sums and products wrap, and comparisons need only the sign.
template <template <class> class Op, class A>
scan_kernels narrowest_kernels(const Op<A>& /*op*/, const destination& results, const target& simd) {
  if constexpr (std::integral<A>) {
    const bool compares = results.op == reduction::min || results.op == reduction::max;
    if (size_of(results.type) <= 4 && !(compares && results.type == dtype::uint32))
      return make_kernels<Op<std::int32_t>>(results, simd);
  }
  return make_kernels<Op<A>>(results, simd);
}

}  // namespace

scan_kernels find_scan_kernels(const destination& results, dtype input, const target& simd) {
  scan_kernels found{};
  visit_scan_family(results.op, [&]<class Family>(Family) {
    visit_operator<Family>(results, input, 0, [&](const auto& op, auto /*stored*/) {
      found = narrowest_kernels(op, results, simd);
    });
  });
  return found;
}

}  // namespace warpfold::detail::cpu
