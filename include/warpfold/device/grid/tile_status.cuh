// Passing a state from one block to another while both run.
#pragma once

#include <cstdint>
#include <cstring>

#include "warpfold/device/load/runs.cuh"
#include "warpfold/device/plan/workspace_layout.hpp"

namespace warpfold::detail {

// Each word of the state is stored together with an epoch in one atomic 64-bit store, so neither side needs a
// fence. A status is empty if it is zeroed, or was last published in another epoch.
template <class State>
class tile_status {
 public:
  WARPFOLD_DEVICE void publish(const State& state, std::uint32_t epoch = 1) {
    std::uint32_t payload[words] = {};
    memcpy(payload, &state, sizeof(State));
    WARPFOLD_UNROLL
    for (int i = 0; i < words; ++i) ptx::store_relaxed(&words_[i], (std::uint64_t{epoch} << 32) | payload[i]);
  }

  // Until all of the state has arrived, this returns false and `state` is unspecified.
  WARPFOLD_DEVICE bool try_read(State& state, std::uint32_t epoch = 1) const {
    std::uint32_t payload[words];
    bool arrived = true;
    WARPFOLD_UNROLL
    for (int i = 0; i < words; ++i) {
      const std::uint64_t word = ptx::load_relaxed(&words_[i]);
      payload[i] = static_cast<std::uint32_t>(word);
      arrived &= static_cast<std::uint32_t>(word >> 32) == epoch;
    }
    memcpy(static_cast<void*>(&state), payload, sizeof(State));
    return arrived;
  }

  WARPFOLD_DEVICE void clear() {
    WARPFOLD_UNROLL
    for (std::uint64_t& word : words_) word = 0;
  }

 private:
  static constexpr int words = status_bytes(sizeof(State)) / sizeof(std::uint64_t);
  std::uint64_t words_[words];
};

}  // namespace warpfold::detail
