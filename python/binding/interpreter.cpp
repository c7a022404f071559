#include "binding/interpreter.hpp"

#include <unistd.h>

namespace warpfold::python {
namespace {

nb::object owned(PyObject* result) {
  if (result == nullptr) nb::raise_python_error();
  return nb::steal(result);
}

}  // namespace

void sleep_forever() {
  for (;;) pause();
}

nb::object import_name(const char* module, const char* name) {
  return owned(run_python([&] { return PyImport_ImportModule(module); })).attr(name);
}

nb::object vectorcall(nb::handle function, std::span<PyObject* const> arguments) {
  return owned(run_python(
      [&] { return PyObject_Vectorcall(function.ptr(), arguments.data(), arguments.size(), nullptr); }));
}

nb::tuple to_tuple(nb::handle sequence) {
  return nb::borrow<nb::tuple>(owned(run_python([&] { return PySequence_Tuple(sequence.ptr()); })));
}

void drop(nb::handle reference) {
  run_python([&] { Py_XDECREF(reference.ptr()); });
}

}  // namespace warpfold::python
