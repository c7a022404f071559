// How arrays of one Python type are read and made. This wraps an adapter from warpfold/_frameworks, whose
// base.py describes the methods. Its fast paths keep a small call on a NumPy array or a PyTorch tensor mostly
// in C++.
#pragma once

#include <optional>
#include <warpfold/warpfold.hpp>

#include "binding/dlpack.hpp"
#include "binding/errors.hpp"

namespace warpfold::python {

// The references that keep the memory of a view valid.
struct array_reference {
  array_reference() = default;
  array_reference(const array_reference&) = delete;
  array_reference& operator=(const array_reference&) = delete;
  ~array_reference() {
    tensor.reset();
    if (array.is_valid()) drop(array.release());
  }

  nb::object array;
  std::optional<imported_tensor> tensor;
};

enum class access : std::uint8_t {
  read,
  write,
  write_new,  // To an array that has just been made, which needs no validation.
};

class framework {
 public:
  static const framework& of(nb::handle array);

  // The view is valid as long as `reference`. A framework that has no current stream makes `stream` wait for
  // it.
  output_view view_of(nb::handle array, const char* role, access use, void* stream,
                      array_reference& reference) const;

  std::optional<void*> current_stream(device_id device) const;
  void wait_for_stream(nb::handle like, void* stream) const;

  // The adapter, if a call with this array must go through the framework's operators, or else None.
  nb::object interceptor_of(nb::handle array) const;

  // True of the arrays without values through which shapes are inferred.
  bool is_abstract() const { return is_abstract_; }

  bool is_numpy() const { return has_buffer_; }

  // True of lists and numbers, which are copied to the device of the call's first array.
  bool has_no_device() const { return has_no_device_; }
  nb::object to_device(nb::handle values, nb::handle like) const {
    return call_python(adapter_.attr("to_device"), values, like);
  }

  // The type that a caller asks for, as any framework spells it.
  dtype to_dtype(nb::handle type) const;

  bool allocator_knows_capture() const { return allocator_knows_capture_; }

  // `stream` is a handle, or None for the current one.
  nb::object empty(nb::handle like, const extents& shape, dtype type, nb::handle stream) const;
  nb::object finish(nb::handle result) const { return call_python(finish_, result); }
  void mark_written(nb::handle array) const { call_python(mark_written_, array); }

  // A new scalar, whose value is at scalar_value, or null if a result with no axes is an array.
  nb::object empty_scalar(dtype type) const;
  static void* scalar_value(nb::handle scalar) { return scalar.ptr() + 1; }

 private:
  explicit framework(nb::handle type);

  output_view export_view(const char* role, void* stream, array_reference& reference) const;

  nb::object type_;  // Held, so that no other type can take its address.
  nb::object adapter_, intercepts_, validate_, empty_, finish_, mark_written_;
  nb::dict scalar_types_;
  const exchange_table* exchange_;
  bool has_buffer_, has_no_device_, allocator_knows_capture_, is_abstract_;
};

}  // namespace warpfold::python
