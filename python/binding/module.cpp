// warpfold._core
#include <exception>

#include "binding/call.hpp"
#include "binding/operations/groups.hpp"
#include "binding/operations/operations.hpp"

namespace warpfold::python {
namespace {

// The exception that NumPy's users expect.
nb::object exception_type(status code) {
  switch (code) {
    case status::invalid_argument: return nb::borrow(PyExc_ValueError);
    case status::invalid_axis: return import_name("numpy.exceptions", "AxisError");
    case status::unsupported_type: return nb::borrow(PyExc_TypeError);
    case status::out_of_memory: return nb::borrow(PyExc_MemoryError);
    case status::no_device:
    case status::device_error:
    case status::internal_error: break;
  }
  return nb::borrow(PyExc_RuntimeError);
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const error& fault) {
    try {
      const nb::object type = exception_type(fault.code());
      run_python([&] { PyErr_SetString(type.ptr(), fault.what()); });  // AxisError is written in Python.
    } catch (nb::python_error& raised) {
      raised.restore();
    }
  }
}

void order_handles(std::int32_t device, nb::handle first, nb::handle then) {
  order_streams({device, to_stream(first)}, {device, to_stream(then)});
}

// The adapter of the first array among `arguments` that wants the call to go through its framework, or None.
// NOLINTNEXTLINE(misc-no-recursion): into a pair of arrays, and no deeper.
nb::object find_interceptor(const nb::tuple& arguments, bool looks_inside) {
  for (const nb::handle argument : arguments) {
    PyObject* const object = argument.ptr();
    if (argument.is_none() || PyLong_Check(object) || PyFloat_Check(object)) continue;
    nb::object found = nb::none();
    if (PyTuple_Check(object)) {
      if (looks_inside && PyTuple_Size(object) <= 3) found = find_interceptor(to_tuple(argument), false);
    } else {
      const nb::object array = is_groups(argument) ? argument.attr("order") : nb::borrow(argument);
      found = framework::of(array).interceptor_of(array);
    }
    if (!found.is_none()) return found;
  }
  return nb::none();
}

nb::object interceptor_of(const nb::tuple& arguments) {
  return call::is_being_planned() ? nb::none() : find_interceptor(arguments, true);
}

std::string_view dtype_name(nb::handle x) { return name(call(x, "x", nb::none()).first().dtype()); }

std::string_view common_dtype_name(std::string_view first, std::string_view second) {
  return name(common_dtype(named(array_dtypes, first, "dtype"), named(array_dtypes, second, "dtype")));
}

// The bytes of a packed array as an array of another type of their size, with the framework and device of
// `like`.
nb::object copy_bits(nb::handle source, nb::handle like, std::string_view type) {
  call from(source, "x", nb::none());
  from.run([&] { detail::check(wf_synchronize(detail::to_c(from.first().device()), from.stream())); });
  call to(like, "x", nb::none());
  return to.finish(to.add_copy(from.first(), from.first().shape(), named(array_dtypes, type, "dtype")));
}

nb::list device_names() {
  nb::list names;
  for (const device_id device : devices()) names.append(name(device));
  return names;
}

void release_all_scratch() {
  const without_gil unlocked;
  for (const device_id device : devices()) release_scratch(device);
}

}  // namespace
}  // namespace warpfold::python

NB_MODULE(_core, module) {
  using namespace warpfold::python;
  nb::set_leak_warnings(false);  // The cache of frameworks keeps the package alive to the end.
  nb::register_exception_translator(translate);
  nb::module_::import_("atexit").attr("register")(nb::cpp_function(stop_waking_main_thread));
  define_reductions(module);
  define_groups(module);
  define_offset_checks(module);
  define_scans(module);
  define_recurrence(module);
  define_rows(module);
  define_matmul(module);
  define_compaction(module);
  define_accumulator(module);
  define_elementwise(module);
  define_xla_handler(module);
  module.def("interceptor_of", interceptor_of);
  module.def("plan", call::plan);
  module.def("order_streams", order_handles);
  module.def("dtype_of", dtype_name, any("x"));
  module.def("common_dtype", common_dtype_name);
  module.def("copy_bits", copy_bits, any("source"), any("like"), any("dtype"));
  module.def("retype", retype, nb::arg("source").noconvert(), nb::arg("dtype"), any("shape") = nb::none());
  module.def("version", warpfold::version);
  module.def("devices", device_names);
  module.def("set_thread_count", warpfold::set_thread_count);
  module.def("release_scratch", release_all_scratch);
}
