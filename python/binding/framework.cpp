#include "binding/framework.hpp"

#include <cstdint>
#include <memory>
#include <unordered_map>

#include "binding/arguments.hpp"
#include "binding/streams.hpp"

namespace warpfold::python {
namespace {

// The type that a format of the struct module names, if it is native.
std::optional<dtype> from_format(const char* format) {
  if (format[0] == '\0' || format[1] != '\0') return std::nullopt;
  switch (format[0]) {
    case '?': return dtype::boolean;
    case 'b': return dtype::int8;
    case 'h': return dtype::int16;
    case 'i': return dtype::int32;
    case 'l': return dtype_of<long>;
    case 'q': return dtype::int64;
    case 'B': return dtype::uint8;
    case 'H': return dtype::uint16;
    case 'I': return dtype::uint32;
    case 'L': return dtype_of<unsigned long>;
    case 'Q': return dtype::uint64;
    case 'e': return dtype::float16;
    case 'f': return dtype::float32;
    case 'd': return dtype::float64;
    default: return std::nullopt;
  }
}

// The view of a NumPy array that needs no copy. NumPy gives a native format only to an aligned array. The
// memory lasts as long as the array, so the buffer need not be held.
std::optional<output_view> plain_buffer(nb::handle array, access use) {
  Py_buffer buffer;
  const int flags = use == access::read ? PyBUF_RECORDS_RO : PyBUF_RECORDS;
  if (run_python([&] { return PyObject_GetBuffer(array.ptr(), &buffer, flags); }) != 0) {
    PyErr_Clear();
    return std::nullopt;
  }
  const std::unique_ptr<Py_buffer, void (*)(Py_buffer*)> release(&buffer, PyBuffer_Release);
  const std::optional<dtype> type = from_format(buffer.format);
  if (!type || buffer.ndim > max_rank) return std::nullopt;
  extents shape;
  extents strides;
  for (int axis = 0; axis < buffer.ndim; ++axis) {
    shape.push_back(buffer.shape[axis]);
    strides.push_back(buffer.strides[axis] / buffer.itemsize);
  }
  return output_view(buffer.buf, *type, shape, strides);
}

// An abstract input repeats one zero, since even a dry run reads some inputs to check them.
output_view abstract_view(nb::handle array) {
  static constinit std::int64_t zero = 0;
  extents shape;
  extents strides;
  for (const nb::handle extent : to_tuple(array.attr("shape"))) {
    shape.push_back(nb::cast<std::int64_t>(extent));
    strides.push_back(0);
  }
  return {&zero, named(array_dtypes, nb::cast<std::string_view>(array.attr("dtype")), "dtype"), shape,
          strides};
}

bool is_misaligned_on_cpu(const output_view& view) {
  return reinterpret_cast<std::uintptr_t>(view.data()) % size_of(real_dtype(view.dtype())) != 0 &&
         view.device().kind == device_kind::cpu;
}

}  // namespace

framework::framework(nb::handle type)
    : type_(nb::borrow(type)),
      adapter_(call_python(import_name("warpfold._frameworks", "framework_of"), type)),
      intercepts_(adapter_.attr("intercepts")),
      validate_(adapter_.attr("validate")),
      empty_(adapter_.attr("empty")),
      finish_(adapter_.attr("finish")),
      mark_written_(adapter_.attr("mark_written")),
      scalar_types_(adapter_.attr("scalar_types")),
      exchange_(find_exchange_table(adapter_.attr("exchange_table"))),
      has_buffer_(nb::cast<bool>(adapter_.attr("has_buffer"))),
      has_no_device_(nb::cast<bool>(adapter_.attr("has_no_device"))),
      allocator_knows_capture_(nb::cast<bool>(adapter_.attr("allocator_knows_capture"))),
      is_abstract_(nb::cast<bool>(adapter_.attr("is_abstract"))) {}

const framework& framework::of(nb::handle array) {
  // Never destroyed: at exit the interpreter is gone already. The GIL guards it.
  static auto* const known = new std::unordered_map<PyObject*, framework>;
  const nb::handle type = array.type();
  const auto found = known->find(type.ptr());
  return found != known->end() ? found->second : known->emplace(type.ptr(), framework(type)).first->second;
}

nb::object framework::interceptor_of(nb::handle array) const {
  return !intercepts_.is_none() && call_python(intercepts_, array).is(Py_True) ? adapter_ : nb::none();
}

output_view framework::view_of(nb::handle array, const char* role, access use, void* stream,
                               array_reference& reference) const {
  reference.array = nb::borrow(array);
  if (has_buffer_) {
    if (const auto plain = plain_buffer(array, use)) return *plain;
  }
  if (use != access::write_new) reference.array = call_python(validate_, array, role, use == access::write);
  if (is_abstract_) return abstract_view(array);
  output_view view = export_view(role, stream, reference);
  if (use == access::read && is_misaligned_on_cpu(view)) {
    reference.array = call_python(adapter_.attr("aligned_copy"), reference.array);
    view = export_view(role, stream, reference);
  }
  return view;
}

output_view framework::export_view(const char* role, void* stream, array_reference& reference) const {
  if (exchange_ != nullptr) {
    nb::dlpack::dltensor tensor;
    if (exchange_->describe(reference.array.ptr(), &tensor) == 0) return to_view(tensor, role);
    PyErr_Clear();  // The adapter's `export` fails too, with a better message.
  }
  const nb::object exported = call_python(adapter_.attr("export"), reference.array, role, to_python(stream));
  reference.tensor = nb::cast<imported_tensor>(exported, false);
  return to_view(*reference.tensor, role);
}

std::optional<void*> framework::current_stream(device_id device) const {
  if (exchange_ != nullptr) {
    void* stream = nullptr;
    if (exchange_->current_stream(nb::device::cuda::value, device.index, &stream) != 0)
      nb::raise_python_error();
    return stream;
  }
  const nb::object stream = call_python(adapter_.attr("current_stream"), device.index);
  return stream.is_none() ? std::nullopt : std::optional(to_stream(stream));
}

void framework::wait_for_stream(nb::handle like, void* stream) const {
  call_python(adapter_.attr("wait_for_stream"), like, to_python(stream));
}

dtype framework::to_dtype(nb::handle type) const {
  const nb::object text = call_python(adapter_.attr("validate_dtype"), type);
  return named(array_dtypes, nb::cast<std::string_view>(text), "dtype");
}

// As NumPy's own PyArrayScalar_New does.
nb::object framework::empty_scalar(dtype type) const {
  auto* const scalar_type =
      reinterpret_cast<PyTypeObject*>(PyDict_GetItem(scalar_types_.ptr(), to_python(type).ptr()));
  if (scalar_type == nullptr) return {};
  PyObject* const scalar =
      reinterpret_cast<allocfunc>(PyType_GetSlot(scalar_type, Py_tp_alloc))(scalar_type, 0);
  if (scalar == nullptr) nb::raise_python_error();
  return nb::steal(scalar);
}

nb::object framework::empty(nb::handle like, const extents& shape, dtype type, nb::handle stream) const {
  return call_python(empty_, like, to_python(shape), to_python(type), stream);
}

}  // namespace warpfold::python
