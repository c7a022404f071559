// One call from Python: its arrays, its stream and its workspace. The first array chooses the device, the
// stream and the framework of the results.
//
// If the first array is abstract, the call is checked and not run, and its results are abstract too. That is
// how PyTorch's and JAX's tracers learn the shapes and types of results.
#pragma once

#include <array>
#include <forward_list>
#include <memory>
#include <optional>
#include <warpfold/warpfold.hpp>

#include "binding/framework.hpp"
#include "binding/interpreter.hpp"
#include "binding/streams.hpp"

namespace warpfold::python {

// The caller's `out`, or an array made in its place.
struct destination {
  nb::object array;
  output_view view;
  bool is_final;  // If not, it must pass through the framework's `finish`.
};

// What orders the calls on an array of our own that several streams may use, such as an accumulator's words.
struct shared_array {
  void* allocation_stream = nullptr;
  std::shared_ptr<const event> last_use;
};

class call {
 public:
  call(nb::handle first, const char* role, nb::handle stream, access use = access::read);

  const output_view& first() const { return first_; }
  void* stream() const { return stream_; }
  bool is_on_gpu() const { return first_.device().kind == device_kind::cuda; }
  bool is_capturing() const { return is_capturing_; }
  bool is_abstract() const { return framework_.is_abstract(); }

  // Each adds an array to the call. Its view is valid as long as the call.
  output_view add(nb::handle array, const char* role, access use = access::read);
  std::optional<input_view> add_optional(nb::handle array, const char* role);
  destination add_out(nb::handle out, const char* role);
  destination add_new(const extents& shape, dtype type);

  // `add` copies only lists to a GPU. This copies NumPy's arrays too, for arguments that are usually short.
  input_view add_or_copy(nb::handle array, const char* role);
  bool would_copy(nb::handle array) const;

  // A new array with the bytes of `source`, which is packed and may be on any device.
  destination add_copy(const input_view& source, const extents& shape, dtype type);

  // From now on, a new array that cannot be allocated is a MemoryError that names group_count.
  void set_group_count(std::int64_t count) { group_count_ = count; }

  // Adds `out`, or if that is None a new array. The type is that of `out`, else `asked`, else `usual`.
  destination add_result(nb::handle out, const char* role, const extents& shape, nb::handle asked,
                         dtype usual);

  // Orders this call after the last one that used `array`, and the next one after this.
  void serialize(nb::handle array, shared_array& shared);

  // Runs `work`, which calls the library, without the GIL.
  template <class Work>
  void run(const Work& work) {
    run_library(work);
    complete();
  }

  // The same for work that may need a workspace, and that passes `options` to the library.
  template <class Options, class Work>
  void run(Options& options, const Work& work) {
    if (requested_plan_ != nullptr) stop_with(dry_run(options, work));
    if (is_abstract()) {
      if (has_true_extents()) dry_run(options, work);
      return;
    }
    if (is_capturing_) options.workspace = add_workspace(dry_run(options, work));
    try {
      run_library(work);
    } catch (const error& fault) {
      if (!is_on_gpu() || is_capturing_ || fault.code() != status::out_of_memory) throw;
      // The framework may have cached the memory that the library's pool could not get.
      options.workspace = add_workspace_or_throw(dry_run(options, work), fault);
      run_library(work);
    }
    complete();
  }

  // What the caller gets.
  nb::object finish(const destination& result) const;

  // Throws if the stream is being captured. `remedy` says how to do without waiting.
  void refuse_capture(const char* operation, const char* remedy) const;

  // Calls `function`, stops the first call that it makes at its dry run, and returns the plan's text.
  static nb::str plan(nb::handle function);
  static bool is_being_planned();

 private:
  struct operand {
    array_reference reference;
    const framework* owner = nullptr;
    bool is_written = false;
  };

  // While one lives, the library's messages name the arguments as our signatures do.
  class python_names {
   public:
    explicit python_names(const char* output_role);
    ~python_names();
    python_names(const python_names&) = delete;
    python_names& operator=(const python_names&) = delete;
  };

  template <class Work>
  void run_library(const Work& work) const {
    const python_names names(output_role_);
    const without_gil unlocked;
    work();
  }

  template <class Options, class Work>
  call_plan dry_run(Options& options, const Work& work) const {
    call_plan plan{};
    options.dry_run = &plan;
    run_library(work);
    options.dry_run = nullptr;
    return plan;
  }

  cuda_stream gpu_stream() const { return {first_.device().index, stream_}; }
  operand& next_operand();
  bool has_true_extents() const;
  void wait_for_owner(const operand& array);
  void keep_until_done(nb::handle array);
  destination allocate(const extents& shape, dtype type);
  workspace_view add_workspace(const call_plan& plan);
  workspace_view add_workspace_or_throw(const call_plan& plan, const error& fault);
  [[noreturn]] void stop_with(const call_plan& plan) const;
  void complete();
  void notify_frameworks() const;

  static constexpr int max_operands = 8;

  std::optional<call_plan>* requested_plan_;
  const framework& framework_;
  const char* first_role_;
  const char* output_role_ = nullptr;  // Null unless the caller gave `out`.
  nb::object chosen_stream_;           // A handle, or None.
  void* stream_;
  std::array<operand, max_operands> operands_;
  int operand_count_ = 1;
  std::forward_list<operand> further_operands_;  // Those of a list of arrays that did not fit.
  output_view first_;
  bool writes_to_caller_;
  bool is_capturing_ = false;
  std::optional<std::int64_t> group_count_;
  std::optional<nb::list> kept_;  // Arrays that must outlive the queued work.
  std::array<shared_array*, 2> shared_{};
  int shared_count_ = 0;
  const operand* streamless_ = nullptr;  // An array of JAX's, whose later work must be made to wait for ours.
  bool finish_will_wait_ = false;        // The result is JAX's, and finishing it does that.
};

}  // namespace warpfold::python
