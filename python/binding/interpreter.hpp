// Releasing the GIL and calling Python code, safely for a daemon thread.
//
// Before Python 3.14, a thread that takes the GIL while the interpreter exits is ended by pthread_exit. That
// would unwind our frames, release references without the GIL, and abort the process. Such a thread sleeps
// here until the process ends instead, as it does from 3.14 on. Any Python code may give up the GIL and take
// it again.
#pragma once

#include <array>
#include <span>

#include "errors.hpp"

namespace warpfold::python {

class without_gil {
 public:
  without_gil() : state_(PyEval_SaveThread()) {}
  ~without_gil() { take_gil(state_); }
  without_gil(const without_gil&) = delete;
  without_gil& operator=(const without_gil&) = delete;

 private:
  // Inlined into the destructor, which is noexcept, it would terminate before it could sleep.
  __attribute__((noinline)) static void take_gil(PyThreadState* state);

  PyThreadState* state_;
};

nb::object import_name(const char* module, const char* name);

nb::object vectorcall(nb::handle function, std::span<PyObject* const> arguments);

template <class... Arguments>
nb::object call_python(nb::handle function, const Arguments&... arguments) {
  return vectorcall(function, std::array<PyObject*, sizeof...(Arguments)>{nb::cast(arguments).ptr()...});
}

}  // namespace warpfold::python
