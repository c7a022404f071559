#include "binding/call.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "binding/arguments.hpp"

namespace warpfold::python {
namespace {

// Set by `call::plan`, and taken by the next call that this thread makes.
thread_local std::optional<call_plan>* plan_request = nullptr;

nb::object handle_of(nb::handle stream) {
  return stream.is_none() ? nb::none() : call_python(import_name("warpfold._streams", "handle_of"), stream);
}

}  // namespace

call::call(nb::handle first, const char* role, nb::handle stream, access use)
    : requested_plan_(std::exchange(plan_request, nullptr)),
      framework_(framework::of(first)),
      first_role_(role),
      chosen_stream_(handle_of(stream)),
      stream_(stream.is_none() ? nullptr : to_stream(chosen_stream_)),
      first_(framework_.view_of(first, role, use, stream_, operands_[0].reference)),
      writes_to_caller_(use == access::write) {
  operands_[0].owner = &framework_;
  operands_[0].is_written = writes_to_caller_;
  if (!is_on_gpu()) {
    if (!stream.is_none())
      refuse(PyExc_ValueError, "stream is given but {} is on the CPU; leave it out", role);
    return;
  }
  release_finished_arrays();
  if (const auto current = framework_.current_stream(first_.device()); current && stream.is_none()) {
    stream_ = *current;
  } else {
    wait_for_owner(operands_[0]);
  }
  is_capturing_ = gpu_stream().is_capturing();
}

// An array that belongs to another stream must be ready before our work starts, and stay until it ends.
void call::wait_for_owner(const operand& array) {
  const std::optional<void*> theirs = array.owner->current_stream(first_.device());
  if (!theirs) {
    streamless_ = &array;  // Exporting it has already made our stream wait.
  } else if (*theirs != stream_) {
    order_streams({first_.device().index, *theirs}, gpu_stream());
    keep_until_done(array.reference.array);
  }
}

void call::keep_until_done(nb::handle array) {
  if (!kept_) kept_.emplace();
  kept_->append(array);
}

call::operand& call::next_operand() {
  return operand_count_ < max_operands ? operands_[operand_count_++] : further_operands_.emplace_front();
}

output_view call::add(nb::handle array, const char* role, access use) {
  operand& added = next_operand();
  added.owner = &framework::of(array);
  output_view view = added.owner->view_of(array, role, use, stream_, added.reference);
  if (added.owner->has_no_device() && is_on_gpu()) {
    const nb::object copy = framework_.to_device(added.reference.array, operands_[0].reference.array);
    added.owner = &framework::of(copy);
    view = added.owner->view_of(copy, role, use, stream_, added.reference);
  }
  if (view.device() != first_.device()) {
    refuse(PyExc_ValueError, "{0} is on {1} but {2} is on {3}; move {0} to {3}", role, name(view.device()),
           first_role_, name(first_.device()));
  }
  if (is_on_gpu()) wait_for_owner(added);
  if (is_abstract()) operands_[0].reference.array.attr("converted")[role] = added.reference.array;
  added.is_written = use == access::write;
  writes_to_caller_ = writes_to_caller_ || added.is_written;
  return view;
}

std::optional<input_view> call::add_optional(nb::handle array, const char* role) {
  if (array.is_none()) return std::nullopt;
  return add(array, role);
}

bool call::would_copy(nb::handle array) const {
  const framework& owner = framework::of(array);
  return is_on_gpu() && (owner.has_no_device() || owner.is_numpy());
}

input_view call::add_or_copy(nb::handle array, const char* role) {
  if (!would_copy(array)) return add(array, role);
  const call on_cpu(array, role, nb::none());
  return add(framework_.to_device(on_cpu.operands_[0].reference.array, operands_[0].reference.array), role);
}

destination call::add_out(nb::handle out, const char* role) {
  if (output_role_ == nullptr) output_role_ = role;
  return {nb::borrow(out), add(out, role, access::write), true};
}

destination call::add_new(const extents& shape, dtype type) {
  if (!group_count_) return allocate(shape, type);
  // No machine can address this many bytes, and a framework's own arithmetic may overflow on them.
  constexpr double impossible_bytes = 0x1p57;
  double bytes = size_of(type);
  for (const std::int64_t extent : shape) bytes *= static_cast<double>(std::max<std::int64_t>(extent, 1));
  nb::object cause = nb::str("it is too large for any device");
  try {
    if (bytes < impossible_bytes) return allocate(shape, type);
  } catch (const nb::python_error& raised) {
    if (!raised.matches(PyExc_MemoryError) && !raised.matches(PyExc_RuntimeError)) throw;
    cause = nb::borrow(raised.value());
  }
  refuse(PyExc_MemoryError,
         "the result for {} groups, of shape {}, cannot be allocated; give a smaller group_count ({})",
         *group_count_, to_python(shape), cause);
}

destination call::add_copy(const input_view& source, const extents& shape, dtype type) {
  destination copy = add_new(shape, type);
  run([&] {
    detail::check(wf_copy(detail::to_c(copy.view.device()), copy.view.data(), detail::to_c(source.device()),
                          source.data(), source.size() * size_of(source.dtype()), stream_));
  });
  return copy;
}

destination call::allocate(const extents& shape, dtype type) {
  if (const nb::object scalar = shape.empty() ? framework_.empty_scalar(type) : nb::object();
      scalar.is_valid())
    return {scalar, {framework::scalar_value(scalar), type, shape}, true};
  const nb::object array = framework_.empty(operands_[0].reference.array, shape, type, chosen_stream_);
  array_reference& reference = next_operand().reference;
  if (is_abstract()) {
    // A dry run checks that outputs do not overlap, so each gets an address of its own, beyond all memory.
    const std::uintptr_t address = static_cast<std::uintptr_t>(operand_count_) << 58;
    return {
        array, {reinterpret_cast<void*>(address), type, shape}, true};  // NOLINT(performance-no-int-to-ptr)
  }
  return {array, framework::of(array).view_of(array, "the result", access::write_new, stream_, reference),
          false};
}

destination call::add_result(nb::handle out, const char* role, const extents& shape, nb::handle asked,
                             dtype usual) {
  const std::optional<dtype> type =
      asked.is_none() ? std::nullopt : std::optional(framework_.to_dtype(asked));
  if (out.is_none()) {
    finish_will_wait_ = streamless_ != nullptr && !framework_.current_stream(first_.device());
    return add_new(shape, type.value_or(usual));
  }
  destination given = add_out(out, role);
  if (given.view.shape() != shape) {
    refuse(PyExc_ValueError, "{} has shape {}, but the result has shape {}; use that", role,
           to_python(given.view.shape()), to_python(shape));
  }
  if (type && type != given.view.dtype()) {
    refuse(PyExc_TypeError, "dtype is {} but {} is {}; leave dtype out", name(*type), role,
           name(given.view.dtype()));
  }
  return given;
}

void call::serialize(nb::handle array, shared_array& shared) {
  if (!is_on_gpu()) return;
  if (stream_ != shared.allocation_stream) keep_until_done(array);
  if (is_capturing_) return;  // A graph and the work outside it cannot wait for each other's events.
  if (shared.last_use) shared.last_use->precede(gpu_stream());
  shared_.at(shared_count_++) = &shared;
}

// An allocator that knows nothing of a capture, such as CuPy's, would hand a freed workspace out again while
// replays still write to it, so there it is kept as long as the graph. PyTorch's reserves the memory itself,
// and torch.compile refuses a graph whose pool holds a tensor that it does not know of.
workspace_view call::add_workspace(const call_plan& plan) {
  if (plan.workspace_bytes == 0) return {};
  const relaxed_capture_mode relaxed(first_.device().index);
  const destination memory = allocate({static_cast<std::int64_t>(plan.workspace_bytes)}, dtype::uint8);
  if (is_capturing_ && !framework_.allocator_knows_capture()) keep_until_done(memory.array);
  return {.data = memory.view.data(), .bytes = plan.workspace_bytes};
}

// Each framework has its own exception for a lack of memory, so the library's `fault` is thrown in its place.
workspace_view call::add_workspace_or_throw(const call_plan& plan, const error& fault) {
  try {
    return add_workspace(plan);
  } catch (const nb::python_error& raised) {
    if (!raised.matches(PyExc_Exception)) throw;
    throw fault;
  }
}

void call::complete() {
  if (shared_count_ > 0) {
    const auto done = std::make_shared<const event>(gpu_stream());
    for (shared_array* const shared : std::span(shared_).first(shared_count_)) shared->last_use = done;
  }
  if (kept_) keep_alive(gpu_stream(), *kept_);
  if (!writes_to_caller_ && streamless_ == nullptr) return;

  // A Ctrl-C during the work would raise in the next Python code. It is held back until the frameworks are
  // told.
  std::optional<nb::python_error> interrupt;
  if (PyErr_CheckSignals() != 0) interrupt.emplace();
  notify_frameworks();
  if (interrupt) throw *std::move(interrupt);
}

void call::notify_frameworks() const {
  for (const operand& each : std::span(operands_).first(operand_count_)) {
    if (each.is_written) each.owner->mark_written(each.reference.array);
  }
  for (const operand& each : further_operands_) {
    if (each.is_written) each.owner->mark_written(each.reference.array);
  }
  if (streamless_ != nullptr && !finish_will_wait_ && !is_capturing_)
    streamless_->owner->wait_for_stream(streamless_->reference.array, stream_);
}

nb::object call::finish(const destination& result) const {
  return result.is_final ? result.array : framework_.finish(result.array);
}

void call::refuse_capture(const char* operation, const char* remedy) const {
  if (is_capturing_)
    refuse(PyExc_RuntimeError, "{} must wait for the GPU, which a graph cannot capture; {}", operation,
           remedy);
}

nb::str call::plan(nb::handle function) {
  std::optional<call_plan> found;
  plan_request = &found;
  try {
    call_python(function);
  } catch (const nb::python_error&) {
    plan_request = nullptr;
    if (!found) throw;
  }
  plan_request = nullptr;
  return nb::str(found.value().text);
}

bool call::is_being_planned() { return plan_request != nullptr; }

bool call::has_true_extents() const {
  return nb::cast<bool>(operands_[0].reference.array.attr("has_true_extents"));
}

// The exception only unwinds to `plan`, which discards it.
void call::stop_with(const call_plan& plan) const {
  *requested_plan_ = plan;
  refuse(PyExc_BaseException, "the call was planned and not run");
}

// Without `out`, only `dtype` can make the output wrong.
call::python_names::python_names(const char* output_role) {
  const wf_argument_names names = {.size = sizeof(wf_argument_names),
                                   .input = "x",
                                   .second_input = "y",
                                   .output = output_role != nullptr ? output_role : "dtype",
                                   .second_output = "out[1]"};
  wf_set_argument_names(&names);
}

call::python_names::~python_names() { wf_set_argument_names(nullptr); }

}  // namespace warpfold::python
