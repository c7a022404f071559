// The GPU suites' stream, memory, clock and ceilings.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>
#include <warpfold/warpfold.hpp>

#include "gpu/cub.hpp"
#include "gpu/kernels.hpp"
#include "report.hpp"

namespace bench {

inline constexpr std::int64_t gibibyte = std::int64_t{1} << 30;
inline constexpr auto gpu = warpfold::device_id::cuda();

using timed_call = std::function<void(const std::byte*)>;

class rig {
 public:
  // Null, with a note, where there is no GPU.
  static rig* get(report& out);

  // Makes the inputs random values of this type.
  void fill(warpfold::dtype type, const distribution& floats = {});

  // The median time of each `call(input)`, in batches of calls back to back. The rivals take turns, so that a
  // drift in the machine's speed hits all alike. Each call gets the next `bytes` of the inputs, which are far
  // larger than L2, so none finds its data there. The last of each gets `inputs()`, and its result can be
  // checked.
  std::vector<double> time(std::int64_t bytes, const std::vector<timed_call>& rivals);

  [[nodiscard]] const std::byte* inputs() const { return inputs_.data<std::byte>(); }
  [[nodiscard]] std::byte* outputs() const { return outputs_.data<std::byte>(); }
  [[nodiscard]] std::byte* peer_outputs() const { return outputs() + output_bytes; }
  [[nodiscard]] std::byte* host_outputs() const { return host_outputs_.data<std::byte>(); }
  [[nodiscard]] cudaStream_t stream() const { return stream_; }
  [[nodiscard]] cub_peer::workspace workspace() const {
    return {workspace_.data(), workspace_.size_bytes(), stream_};
  }

  // A copy in the CPU's memory of the first `bytes` of the inputs.
  const std::byte* host_inputs(std::int64_t bytes);

  template <class T>
  std::vector<T> download(const void* data, std::int64_t count) const {
    std::vector<T> values(static_cast<std::size_t>(count));
    download(values.data(), data, count * std::int64_t{sizeof(T)});
    return values;
  }
  void download(void* to, const void* from, std::int64_t bytes) const;

  double read_ceiling = 0;  // Bytes a second.
  double copy_ceiling = 0;  // Read and written.

 private:
  static constexpr std::int64_t input_bytes = 4 * gibibyte + (1 << 20);
  static constexpr std::int64_t output_bytes = 2 * gibibyte + (1 << 20);

  rig();
  double time_batch(std::int64_t bytes, const timed_call& call, int calls);

  cudaStream_t stream_ = nullptr;
  cudaEvent_t start_ = nullptr;
  cudaEvent_t stop_ = nullptr;
  warpfold::buffer inputs_;
  warpfold::buffer outputs_;
  warpfold::buffer workspace_;
  warpfold::buffer host_outputs_;
  void* host_inputs_ = nullptr;
  std::int64_t host_bytes_ = 0;
  std::int64_t cursor_ = 0;
  warpfold::dtype type_{};
  distribution floats_;
};

}  // namespace bench
