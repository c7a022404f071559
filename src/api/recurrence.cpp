// wf_linear_recurrence: checks every argument, plans, and hands the plan to the back end of the arrays'
// device.
#include <cstdint>
#include <optional>
#include <string_view>

#include "api/checks/argument_names.hpp"
#include "api/checks/arguments.hpp"
#include "api/checks/offsets.hpp"
#include "api/checks/overlap.hpp"
#include "api/guard.hpp"
#include "api/workspace.hpp"
#include "cpu/backend.hpp"
#include "cuda/backend.hpp"
#include "plan/recurrence_plan.hpp"

namespace warpfold::detail {
namespace {

class recurrence_call {
 public:
  recurrence_call(const wf_array* a, const wf_array& b, const wf_array& output,
                  const wf_recurrence_options& given)
      : given_(given),
        b_(checked_array(b, "b", given.stream)),
        output_(beside_b(output, roles().outputs[0])) {
    require_floats(b_, "b");
    read_options();
    read_a(a);
    read_initial();
    require_output();
    require_workspace(launch_options_of(given), b_.device(), a_, b_, output_, initial_, options_.offsets);
  }

  void run() const {
    if (output_.size() == 0) return write_empty_plan(launch_options_of(given_));
    const recurrence_plan plan =
        plan_recurrence(a_ ? array_or_number(*a_) : *given_.a_value, b_, output_, options_);
    if (plan.device.kind == device_kind::cuda) return gpu::linear_recurrence(plan);
    if (!skips_cpu_run(plan.launch, plan.shape)) cpu::linear_recurrence(plan);
  }

 private:
  static void require_floats(const input_view& array, std::string_view role) {
    if (is_float(array.dtype())) return;
    fail(status::unsupported_type, role, " is ", name(array.dtype()),
         ", but linear_recurrence takes floats; convert it");
  }

  [[nodiscard]] output_view beside_b(const wf_array& array, std::string_view role) const {
    output_view checked = checked_array(array, role, given_.stream);
    require_same_device(checked.device(), role, b_.device(), "b");
    return checked;
  }

  [[nodiscard]] input_view broadcast(const wf_array& array, std::string_view role,
                                     const extents& shape) const {
    const input_view checked = beside_b(array, role);
    require_floats(checked, role);
    return checked.broadcast_to(shape, role);
  }

  void read_options() {
    if ((given_.flags & ~std::uint64_t{WF_REVERSE}) != 0)
      fail(status::invalid_argument, "options.flags has an unknown bit in ", given_.flags,
           "; use WF_REVERSE or 0");
    options_.reverse = given_.flags != 0;
    options_.stream = given_.stream;
    options_.workspace = given_.workspace;
    options_.dry_run = given_.dry_run;
    if (given_.axis != nullptr) options_.axis = *given_.axis;
    if (given_.offsets != nullptr) options_.offsets.emplace(beside_b(*given_.offsets, "offsets"));
    axis_ = scanned_axis(options_, b_.rank());
    if (options_.offsets) require_offsets(*options_.offsets, b_.shape()[axis_]);
  }

  void read_a(const wf_array* a) {
    if ((a == nullptr) == (given_.a_value == nullptr)) {
      fail(status::invalid_argument, "a and options.a_value are both ", a == nullptr ? "null" : "given",
           "; give one of them");
    }
    if (a != nullptr) a_.emplace(broadcast(*a, "a", b_.shape()));
  }

  void read_initial() {
    if (given_.initial_value != nullptr) options_.initial.emplace(*given_.initial_value);
    if (given_.initial == nullptr) return;
    if (options_.initial)
      fail(status::invalid_argument, "initial and options.initial_value are both given; give one of them");
    extents shape = b_.shape();
    if (options_.offsets) {
      shape[0] = options_.offsets->size() - 1;
      checked_size(shape, "initial");
    } else {
      shape.erase(axis_);
    }
    options_.initial.emplace(initial_.emplace(broadcast(*given_.initial, "initial", shape)));
  }

  void require_output() const {
    const std::string_view role = roles().outputs[0];
    const dtype result = output_.dtype();
    if (result != b_.dtype() && (!is_float(result) || size_of(result) <= size_of(b_.dtype()))) {
      fail(status::unsupported_type, role, " is ", name(result), ", but b is ", name(b_.dtype()),
           "; use that", b_.dtype() == dtype::float64 ? "" : " or a wider float");
    }
    if (a_ && a_->dtype() == dtype::float64 && result != dtype::float64) {
      fail(status::unsupported_type, role, " is ", name(result),
           ", but a is float64; use that, or convert a");
    }
    require_output_shape(output_, b_.shape());
    require_distinct_elements(output_, role);
    require_apart_or_in_place(output_, role, b_, "b");
    if (a_) require_apart_or_in_place(output_, role, *a_, "a");
    if (initial_) require_apart(output_, role, *initial_, "initial");
    if (options_.offsets) require_apart(output_, role, *options_.offsets, "offsets");
  }

  wf_recurrence_options given_;
  input_view b_;
  output_view output_;
  // Those that are arrays, after broadcasting.
  std::optional<input_view> a_;
  std::optional<input_view> initial_;
  recurrence_options options_;
  int axis_ = 0;
};

}  // namespace
}  // namespace warpfold::detail

wf_status wf_linear_recurrence(const wf_array* a, const wf_array* b, const wf_array* output,
                               const wf_recurrence_options* options) {
  using namespace warpfold::detail;
  return guarded([&] {
    require_pointer(b, "b");
    require_pointer(output, "output");
    recurrence_call(a, *b, *output, checked_options(options)).run();
  });
}
