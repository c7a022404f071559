// From labels, or from values and the edges of their bins, to keys.
//
// A Labeller is made by all the threads of a block together. It has the type of `value` that it takes, the
// `types` that are read as that, and `find(values, keys)` for a few values at once.
#pragma once

#include <cstdint>
#include <type_traits>

#include "warpfold/device/load/any_elements.cuh"
#include "warpfold/device/plan/groups.hpp"
#include "warpfold/device/plan/indexer.hpp"
#include "warpfold/device/runtime/launch.cuh"

namespace warpfold::detail {

template <dtype_set Types = integer_types>
struct integer_labeller {
  using value = std::int64_t;
  static constexpr dtype_set types = Types;
  static constexpr dtype_set common_types = Types;  // Those that are worth a loop of their own.

  WARPFOLD_DEVICE integer_labeller(const label_source& labels, int /*edge_bytes*/) : groups(labels.groups) {}

  // A negative label is a very large one once it is unsigned.
  template <int N, class T>
  WARPFOLD_DEVICE void find(const T (&labels)[N], std::uint32_t (&keys)[N]) const {
    WARPFOLD_UNROLL
    for (int j = 0; j < N; ++j) {
      using wide = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;
      const auto label = convert<wide>(labels[j]);
      const bool is_negative = sizeof(T) < 8 && std::is_signed_v<T> && static_cast<std::int32_t>(label) < 0;
      keys[j] = is_negative ? groups : static_cast<std::uint32_t>(lesser<wide>(label, groups));
    }
  }

  std::uint32_t groups;
};

// Edges that are about evenly spaced give most values their bin by a multiplication. A binary search settles
// the others.
template <class Value>
class bin_labeller {
  static constexpr bool is_float = std::is_same_v<Value, float>;
  static constexpr dtype_set short_types = types_of_size<1> | types_of_size<2> | set_of(dtype::float32);
  static constexpr dtype_set own_type = set_of(dtype_of<Value>);
  using real = std::conditional_t<is_float, float, double>;

 public:
  using value = Value;
  static constexpr dtype_set types = is_float                    ? short_types
                                     : std::is_integral_v<Value> ? own_type
                                                                 : every_type & ~short_types;
  static constexpr dtype_set common_types =
      types &
      (float_types | set_of(dtype::uint8) | set_of(dtype::int32) | (std::is_integral_v<Value> ? types : 0));

  WARPFOLD_DEVICE bin_labeller(const label_source& labels, int edge_bytes)
      : labels_(labels),
        is_shared_(edge_bytes > 0),
        low_(read_edge(labels, 0, true)),
        high_(read_edge(labels, labels.groups, false)) {
    scale_ = static_cast<real>(labels.groups) / subtract(static_cast<real>(high_), static_cast<real>(low_));
    if (!is_shared_) return;

    // Copy the lower edges, and find how far any edge's estimate is from its number. As bits, a NaN is above
    // any number.
    __shared__ unsigned worst;
    if (threadIdx.x == 0) worst = error_bits(high_, labels.groups);
    __syncthreads();
    unsigned own = 0;
    WARPFOLD_ROLLED
    for (std::uint32_t i = threadIdx.x; i < labels.groups; i += blockDim.x) {
      const Value edge = dynamic_shared<Value>(0)[i] = read_edge(labels, i, true);
      own = greater(own, error_bits(edge, i));
    }
    atomicMax(&worst, own);
    __syncthreads();
    // The margin covers the rounding of the error itself.
    margin_ = static_cast<real>(__uint_as_float(worst)) + real{0x1p-20};
  }

  template <int N, class T>
  WARPFOLD_DEVICE void find(const T (&elements)[N], std::uint32_t (&keys)[N]) const {
    Value values[N];
    bool is_inside[N];
    bool are_sure = true;
    WARPFOLD_UNROLL
    for (int j = 0; j < N; ++j) {
      values[j] = convert<Value>(elements[j]);
      is_inside[j] = less_equal(low_, values[j]) & less_equal(values[j], high_);
      // Estimates rise with the values. So one that is further than the margin from a whole number is in that
      // bin.
      const real place = estimate(values[j]);
      keys[j] = static_cast<std::uint32_t>(place);
      const real from_middle = fabs(place - static_cast<real>(keys[j]) - real{0.5});
      are_sure &= !is_inside[j] | (from_middle < real{0.5} - margin_);
    }
    if (!are_sure) is_shared_ ? settle<true>(values, keys) : settle<false>(values, keys);
    WARPFOLD_UNROLL
    for (int j = 0; j < N; ++j) keys[j] = is_inside[j] ? keys[j] : labels_.groups;
  }

 private:
  // A float compares with a double as it does with that double rounded towards the inside of the bin.
  __device__ __noinline__ static Value read_edge(const label_source& labels, std::uint32_t index,
                                                 bool is_lower) {
    using wide = std::conditional_t<is_float, double, Value>;
    const any_elements<wide, std::is_integral_v<Value> ? integer_types : every_type, 0> elements(
        labels.edge_type);
    wide edge;
    const std::int64_t offset = index * labels.edge_stride * traits_of(labels.edge_type).bytes;
    elements.template read<1, 1>(&edge, located_run{labels.edges, &offset});
    if constexpr (is_float) return is_lower ? __double2float_ru(edge) : __double2float_rd(edge);
    return static_cast<Value>(edge);
  }

  [[nodiscard]] WARPFOLD_DEVICE real estimate(Value x) const {
    return multiply(subtract(static_cast<real>(x), static_cast<real>(low_)), scale_);
  }

  [[nodiscard]] WARPFOLD_DEVICE unsigned error_bits(Value edge, std::uint32_t index) const {
    return __float_as_uint(static_cast<float>(estimate(edge) - static_cast<real>(index))) & 0x7fffffff;
  }

  template <bool Shared>
  [[nodiscard]] WARPFOLD_DEVICE Value lower_edge(std::uint32_t bin) const {
    return Shared ? dynamic_shared<Value>(0)[bin] : read_edge(labels_, bin, true);
  }

  // Turns each estimate into the last lower edge that is not above the value.
  template <bool Shared, int N>
  WARPFOLD_DEVICE void settle(const Value (&values)[N], std::uint32_t (&keys)[N]) const {
    // With a margin under 1, that edge is beside the estimate. Edges that are not shared have no known
    // margin, so there the two edges around those three bins are checked.
    const std::uint32_t last = labels_.groups - 1;
    bool is_near = !Shared || margin_ < 1;
    WARPFOLD_UNROLL
    for (int j = 0; j < N; ++j) {
      keys[j] = lesser(greater(keys[j], 1U) - 1, last);
      if constexpr (!Shared) {
        is_near = is_near && (keys[j] == 0 || less_equal(lower_edge<false>(keys[j]), values[j])) &&
                  (last - keys[j] < 3 || !less_equal(lower_edge<false>(keys[j] + 3), values[j]));
      }
    }
    WARPFOLD_UNROLL
    for (std::uint32_t& key : keys) key = is_near ? key : 0;

    // A binary search. It starts a third too wide, since a power of two of bins would otherwise send every
    // lane's probes to one bank.
    WARPFOLD_ROLLED
    for (std::uint32_t left = is_near ? 3 : labels_.groups + lesser(last / 3, ~labels_.groups); left > 1;
         left -= left / 2) {
      WARPFOLD_UNROLL
      for (int j = 0; j < N; ++j) {
        const std::uint32_t probe = keys[j] + lesser(left / 2, last - keys[j]);
        keys[j] = less_equal(lower_edge<Shared>(probe), values[j]) ? probe : keys[j];
      }
    }
  }

  const label_source& labels_;
  bool is_shared_;
  Value low_;
  Value high_;
  real scale_ = 0;
  real margin_ = infinity<real>;
};

// Calls `use(std::type_identity<Labeller>{})`.
template <class Use>
void visit_labeller(const label_source& labels, const Use& use) {
  if (labels.edges == nullptr) return use(std::type_identity<integer_labeller<>>{});
  if (labels.compares_floats()) return use(std::type_identity<bin_labeller<float>>{});
  if (labels.compares_integers && labels.type == dtype::int64)
    return use(std::type_identity<bin_labeller<std::int64_t>>{});
  if (labels.compares_integers && labels.type == dtype::uint64)
    return use(std::type_identity<bin_labeller<std::uint64_t>>{});
  use(std::type_identity<bin_labeller<double>>{});
}

// The positions of one of a thread's batches, so that neighbouring lanes have neighbouring ones. Those past
// `end` are replaced by the last.
struct label_batch {
  std::int64_t first;
  std::int64_t end;

  [[nodiscard]] WARPFOLD_DEVICE bool has(int j) const { return first + j * label_threads < end; }
  [[nodiscard]] WARPFOLD_DEVICE std::int64_t operator[](int j) const {
    return lesser(first + j * label_threads, end - 1);
  }
};

// Finds the keys of a batch, in any layout.
template <class Labeller>
WARPFOLD_DEVICE void read_keys(const Labeller& labeller, const label_source& labels, const indexer& index,
                               const label_batch& batch, std::uint32_t (&keys)[labels_per_batch]) {
  std::int64_t offsets[labels_per_batch];
  WARPFOLD_UNROLL
  for (int j = 0; j < labels_per_batch; ++j) offsets[j] = batch[j];
  if (!labels.is_contiguous) {
    WARPFOLD_UNROLL
    for (std::int64_t& offset : offsets) offset = index.position(offset).input;
  }
  const int bytes = traits_of(labels.type).bytes;
  WARPFOLD_UNROLL
  for (std::int64_t& offset : offsets) offset *= bytes;
  typename Labeller::value values[labels_per_batch];
  any_elements<typename Labeller::value, Labeller::types, 0>(labels.type)
      .template read<labels_per_batch, 1>(values, located_run{labels.data, offsets});
  labeller.find(values, keys);
}

// Calls `visit(batch)` for this thread's share of the positions from `begin` to `end`, which the whole grid
// divides.
template <class Visit>
WARPFOLD_DEVICE void for_each_label_batch(std::int64_t begin, std::int64_t end, const Visit& visit) {
  constexpr std::int64_t step = label_threads * labels_per_batch;
  WARPFOLD_ROLLED
  for (std::int64_t first = begin + blockIdx.x * step + threadIdx.x; first < end; first += gridDim.x * step)
    visit(label_batch{first, end});
}

}  // namespace warpfold::detail
