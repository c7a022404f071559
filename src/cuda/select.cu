// select and run_offsets. They move bits, so one kernel serves every type of a size.
#include "cuda/backend.hpp"
#include "cuda/device_scope.hpp"
#include "warpfold/device/compact.cuh"

namespace warpfold::detail::gpu {
namespace {

template <class T>
struct packed_picker {
  const T* input;
  const std::uint8_t* mask;

  [[nodiscard]] WARPFOLD_DEVICE packed_picker from(std::int64_t first) const {
    return {input + first, mask + first};
  }
  [[nodiscard]] WARPFOLD_DEVICE bool keeps(int offset) const { return mask[offset] != 0; }
  [[nodiscard]] WARPFOLD_DEVICE T value(int offset) const { return input[offset]; }
};

template <class T>
struct strided_picker {
  packed_picker<T> arrays;
  indexer index;

  struct cursor {
    const strided_picker& picker;
    std::int64_t first;

    // Not inlined: there would be 64 copies of the search through the axes.
    [[nodiscard]] __device__ __noinline__ packed_picker<T> at(int offset) const {
      const offset_set place = picker.index.position(first + offset);
      return {picker.arrays.input + place.input, picker.arrays.mask + place.mask};
    }
    [[nodiscard]] WARPFOLD_DEVICE bool keeps(int offset) const { return at(offset).keeps(0); }
    [[nodiscard]] WARPFOLD_DEVICE T value(int offset) const { return at(offset).value(0); }
  };
  [[nodiscard]] WARPFOLD_DEVICE cursor from(std::int64_t first) const { return {*this, first}; }
};

// Picks the index of each run's start, and of the end.
template <class T>
struct run_picker {
  key_array keys;
  std::int64_t length;
  std::int64_t first = 0;

  [[nodiscard]] WARPFOLD_DEVICE run_picker from(std::int64_t index) const { return {keys, length, index}; }
  [[nodiscard]] WARPFOLD_DEVICE bool keeps(int offset) const {
    return first + offset == length || keys.starts_run(first + offset);
  }
  [[nodiscard]] WARPFOLD_DEVICE T value(int offset) const { return static_cast<T>(first + offset); }
};

template <class T, class Picker>
void compact_into(const selection_target& target, const Picker& picker, std::int64_t length, int uncounted) {
  const device_scope scope(target.device.index);
  compact<T>(picker, length,
             {static_cast<T*>(target.output), target.stride, target.capacity, target.count, uncounted},
             static_cast<cudaStream_t>(target.launch.stream));
}

template <class T>
void select_as(const select_plan& plan) {
  const packed_picker<T> arrays{static_cast<const T*>(plan.input), plan.mask};
  const std::int64_t length = index_count(plan.shape.reduced);
  const offset_set& step = plan.shape.reduced[0].stride;
  if (plan.shape.reduced.size() == 1 && step.input == 1 && step.mask == 1)
    return compact_into<T>(plan.target, arrays, length, 0);
  compact_into<T>(plan.target, strided_picker<T>{arrays, indexer(plan.shape)}, length, 0);
}

template <class T>
void run_offsets_as(const run_offsets_plan& plan) {
  compact_into<T>(plan.target, run_picker<T>{plan.keys, plan.length}, plan.length + 1, 1);
}

}  // namespace

void select(const select_plan& plan) {
  switch (plan.target.element_bytes) {
    case 1: return select_as<std::uint8_t>(plan);
    case 2: return select_as<std::uint16_t>(plan);
    case 4: return select_as<std::uint32_t>(plan);
    default: return select_as<std::uint64_t>(plan);
  }
}

void run_offsets(const run_offsets_plan& plan) {
  plan.target.element_bytes == 4 ? run_offsets_as<std::int32_t>(plan) : run_offsets_as<std::int64_t>(plan);
}

}  // namespace warpfold::detail::gpu
