#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "support/group_call.hpp"
#include "support/matmul_call.hpp"
#include "support/row_call.hpp"
#include "support/scan_call.hpp"
#include "warpfold/warpfold.hpp"

namespace warpfold::test {

// What fills an output, its gaps and the guard bytes around it before a call.
inline constexpr std::uint8_t poison = 0xa5;

// What an output holds before a call: poison, or for a call in place the values. Guard bytes surround both.
array guarded_output(dtype type, const layout& where);
array guarded_copy(const array& values);

template <class Options>
Options with_launch(Options options, const launch_options& where) {
  options.stream = where.stream;
  options.workspace = where.workspace;
  options.dry_run = where.dry_run;
  return options;
}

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

struct reduce_operands {
  std::vector<input_view> inputs;
  reduce_options options;
};

// Runs calls on one device. The steps are separate so that a test can overlap or capture launches.
class stage {
 public:
  using launcher = std::function<void(const std::vector<output_view>& results, const launch_options& where)>;

  // Memory and copies are ordered on `stream`, which must outlive the stage. It has `copies` sets of outputs,
  // so that many launches in a row can each be checked.
  explicit stage(device_id device, void* stream = nullptr, int copies = 1);

  // Copies the operands to the device and poisons the outputs. They are in place when this returns.
  void load(const call& work);
  void load(const scan_call& work);
  void load(const select_call& work);
  void load(const run_offsets_call& work);
  void load(const group_call& work);
  void load(const bin_call& work);
  void load(const row_call& work);
  void load(const product_call& work);

  // Any other kind of call loads itself, with the four functions that follow.
  template <class Call>
  void load(const Call& work) {
    extra_in_use_ = 0;
    work.load_onto(*this);
  }
  output_view upload(const array& values);
  reduce_operands upload_operands(const call& work);
  scan_options upload_options(const scan_call& work);
  void prepare(std::vector<array> outputs, launcher launch);

  // Makes the call and nothing else.
  void launch(void* stream, int copy = 0) const { launch_with({.stream = stream}, copy); }
  void launch_with(const launch_options& where, int copy = 0) const { launch_(outputs_.at(copy), where); }

  // The bits of each output in row-major order. Throws if a byte around or between them has changed.
  [[nodiscard]] std::vector<std::vector<uint64_t>> collect(int copy = 0) const;

  // All three steps.
  template <class Call>
  std::vector<std::vector<uint64_t>> run(const Call& work) {
    load(work);
    launch(stream_);
    return collect();
  }

  [[nodiscard]] device_id device() const { return device_; }

 private:
  // Uploads what the outputs hold before the call, guards included.
  void load_outputs(std::vector<array> outputs);

  device_id device_;
  void* stream_;
  std::vector<device_array> memory_;
  std::vector<device_array> extra_memory_;  // For `upload`.
  std::size_t extra_in_use_ = 0;
  std::vector<array> poisoned_;
  std::vector<std::vector<output_view>> outputs_;  // For each copy.
  launcher launch_;
};

}  // namespace warpfold::test
