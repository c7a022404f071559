// An array that is in no memory, and whose element i is the number i. Kernels work out its addresses as they
// would any array's, and then turn an address into a position where they would have loaded from it. That
// lets the kernels which do not stage their input serve iterators too. See device/input.cuh.
#pragma once

#include <concepts>
#include <cstdint>

#include "warpfold/device/load/source.cuh"

namespace warpfold::detail {

struct position_elements {
  using stored = std::int64_t;
  using value = std::int64_t;

  // The address of element 0. It is aligned for any vector, and is not null, which would mean no array.
  static constexpr std::uintptr_t origin = 256;

  unchanged transform;

  static const stored* data() {
    return reinterpret_cast<const stored*>(origin);  // NOLINT(performance-no-int-to-ptr): it is never read.
  }

  WARPFOLD_DEVICE static value at(const void* address) {
    return static_cast<value>((reinterpret_cast<std::uintptr_t>(address) - origin) / sizeof(stored));
  }

  template <int N, int Runs, class Run>
  WARPFOLD_DEVICE void read(value* values, const Run& run) const {
    WARPFOLD_UNROLL
    for (int i = 0; i < Runs * N; ++i) values[i] = at(run.at(i % N, i / N));
  }
};

template <class Source>
concept reads_positions = std::same_as<typename Source::elements_type, position_elements>;

// `first` is the position of the layout's first value.
inline source<position_elements> position_source(std::int64_t first, const layout& shape) {
  return {{describe_operand(position_elements::data() + first, sizeof(std::int64_t), operand::input, shape)},
          {}};
}

}  // namespace warpfold::detail
