// select and run_offsets. They move bits, so one kernel serves every type of a size.
#include "cuda/kernel_tables.hpp"
#include "warpfold/device/scan/compact.cuh"

namespace warpfold::detail::gpu {
namespace {

template <class T>
struct packed_picker {
  const T* input;
  const std::uint8_t* mask;

  [[nodiscard]] WARPFOLD_DEVICE packed_picker from(std::int64_t first) const {
    return {input + first, mask + first};
  }
  [[nodiscard]] WARPFOLD_DEVICE bool selects(int offset) const { return mask[offset] != 0; }
  [[nodiscard]] WARPFOLD_DEVICE T value(int offset) const { return input[offset]; }
};

template <class T>
struct strided_picker {
  static constexpr int loads_in_flight = 8;

  packed_picker<T> arrays;
  indexer index;

  struct cursor {
    const strided_picker& picker;
    std::int64_t first;

    // It is not inlined, or every load would have its own copy of the walk through the axes.
    [[nodiscard]] __device__ __noinline__ packed_picker<T> at(int offset) const {
      const offset_set place = picker.index.position(first + offset);
      return {picker.arrays.input + place.input, picker.arrays.mask + place.mask};
    }
    [[nodiscard]] WARPFOLD_DEVICE bool selects(int offset) const { return at(offset).selects(0); }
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
  [[nodiscard]] WARPFOLD_DEVICE bool selects(int offset) const {
    return first + offset == length || keys.starts_run(first + offset);
  }
  [[nodiscard]] WARPFOLD_DEVICE T value(int offset) const { return static_cast<T>(first + offset); }
};

template <class T>
compaction_target<T> target_as(const selection_target& target, int uncounted) {
  return {static_cast<T*>(target.output), target.stride, target.capacity, target.count, uncounted};
}

}  // namespace

void launch_select(const gpu_select_plan& plan, const select_plan& call, const bound_workspace& memory) {
  const std::int64_t length = index_count(call.shape.reduced);
  const offset_set& step = call.shape.reduced[0].stride;
  const bool is_packed = call.shape.reduced.size() == 1 && step.input == 1 && step.mask == 1;
  const auto launch_as = [&]<class T>(T /*bits*/) {
    const packed_picker<T> arrays{static_cast<const T*>(call.input), call.mask};
    const compaction_target<T> target = target_as<T>(call.target, 0);
    if (is_packed) return launch_compact(plan, arrays, length, target, memory);
    launch_compact(plan, strided_picker<T>{arrays, indexer(call.shape)}, length, target, memory);
  };
  switch (call.target.element_bytes) {
    case 1: return launch_as(std::uint8_t{});
    case 2: return launch_as(std::uint16_t{});
    case 4: return launch_as(std::uint32_t{});
    case 8: return launch_as(std::uint64_t{});
    default:
      static_assert((types_of_size<1> | types_of_size<2> | types_of_size<4> | types_of_size<8>) ==
                    every_type);
  }
}

void launch_run_offsets(const gpu_select_plan& plan, const run_offsets_plan& call,
                        const bound_workspace& memory) {
  const auto launch_as = [&]<class T>(T /*offset*/) {
    launch_compact(plan, run_picker<T>{call.keys, call.length}, call.length + 1, target_as<T>(call.target, 1),
                   memory);
  };
  call.target.element_bytes == 4 ? launch_as(std::int32_t{}) : launch_as(std::int64_t{});
}

}  // namespace warpfold::detail::gpu
