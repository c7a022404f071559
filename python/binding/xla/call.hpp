// One call from a program that XLA has compiled. It runs on XLA's threads, and never touches Python.
//
// The arguments have been checked. warpfold/_operators/xla.py passes each as an attribute of its own name.
// That of an array holds its position among the operands.
#pragma once

#include <optional>
#include <string_view>
#include <warpfold/warpfold.hpp>

#include "binding/xla/abi.hpp"

namespace warpfold::python {

// An error of XLA's own, which the handler hands back.
struct xla_failure {
  xla::error* error;
};

class xla_call {
 public:
  xla_call(const xla::call_frame& frame, device_kind kind);
  ~xla_call();
  xla_call(const xla_call&) = delete;
  xla_call& operator=(const xla_call&) = delete;

  [[nodiscard]] void* stream() const { return stream_; }

  [[nodiscard]] std::optional<input_view> optional_operand(std::string_view role) const;
  [[nodiscard]] input_view operand(std::string_view role) const { return optional_operand(role).value(); }
  [[nodiscard]] output_view result(int position) const { return view_of(frame_.results, position); }

  [[nodiscard]] std::string_view text(std::string_view name) const;
  [[nodiscard]] std::optional<std::int64_t> integer(std::string_view name) const;
  [[nodiscard]] std::optional<double> real(std::string_view name) const;
  [[nodiscard]] std::optional<scalar> any_number(std::string_view name) const;
  [[nodiscard]] bool flag(std::string_view name) const { return integer(name).value_or(0) != 0; }

  // Runs `work`, which passes `options` to the library, on XLA's stream and with a workspace from XLA.
  template <class Options, class Work>
  void run(Options& options, const Work& work) {
    options.stream = stream_;
    if (device_.kind == device_kind::cuda) {
      call_plan plan{};
      options.dry_run = &plan;
      work();
      options.dry_run = nullptr;
      options.workspace = allocate_workspace(plan.workspace_bytes);
    }
    work();
  }

 private:
  [[nodiscard]] const void* attribute(std::string_view name) const;
  [[nodiscard]] output_view view_of(const xla::buffer_list& list, std::int64_t position) const;
  workspace_view allocate_workspace(std::size_t bytes);

  const xla::call_frame& frame_;
  device_id device_;
  void* stream_ = nullptr;
  workspace_view workspace_ = {};
};

}  // namespace warpfold::python
