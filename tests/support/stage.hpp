#pragma once

#include <optional>
#include <vector>

#include "support/call.hpp"
#include "warpfold/warpfold.hpp"

namespace warpfold::test {

// What fills an output, its gaps and the guard bytes around it before a call.
inline constexpr std::uint8_t poison = 0xa5;

void copy_bytes(device_id to, void* destination, device_id from, const void* source, std::size_t bytes,
                void* stream = nullptr);

// A device's copy of an array. The memory is reused while it is large enough.
class device_array {
 public:
  explicit device_array(device_id device, void* stream = nullptr) : device_(device), stream_(stream) {}

  output_view upload(const array& from);
  void download(array& to) const;

 private:
  device_id device_;
  void* stream_;
  std::optional<buffer> memory_;
};

// Runs calls on one device. The steps are separate so that a test can overlap or capture launches.
class stage {
 public:
  // Memory and copies are ordered on `stream`, which must outlive the stage.
  explicit stage(device_id device, void* stream = nullptr);

  // Copies the operands to the device and poisons the outputs. They are in place when this returns.
  void load(const call& work);

  // Makes the call and nothing else.
  void launch(void* stream) const;

  // The bits of each output in row-major order. Throws if a byte around or between them has changed.
  [[nodiscard]] std::vector<std::vector<uint64_t>> collect() const;

  // All three steps.
  std::vector<std::vector<uint64_t>> run(const call& work);

  [[nodiscard]] device_id device() const { return device_; }

 private:
  device_id device_;
  void* stream_;
  std::vector<device_array> memory_;
  reduction op_ = reduction::sum;
  std::vector<input_view> inputs_;
  std::vector<output_view> outputs_;
  std::vector<array> poisoned_;
  reduce_options options_;
};

}  // namespace warpfold::test
