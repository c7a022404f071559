#pragma once

#include "binding/interpreter.hpp"

namespace warpfold::python {

// Raises a Python exception of `type`. The message is formatted as by str.format.
template <class... Values>
[[noreturn]] __attribute__((cold)) void refuse(PyObject* type, const char* format, const Values&... values) {
  const nb::object message = call_python(nb::str(format).attr("format"), values...);
  run_python([&] { PyErr_SetObject(type, message.ptr()); });
  nb::raise_python_error();
}

}  // namespace warpfold::python
