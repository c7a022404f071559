// Releasing the GIL and calling Python code, safely for a daemon thread.
//
// Before Python 3.14, a thread that takes the GIL while the interpreter exits is ended by pthread_exit. That
// would unwind our frames, release references without the GIL, and abort the process. Such a thread sleeps
// here until the process ends instead, as it does from 3.14 on. Any Python code may give up the GIL and take
// it again.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <array>
#include <span>
#include <type_traits>

namespace warpfold::python {

namespace nb = nanobind;

[[noreturn]] void sleep_forever();

// Runs `action`, which calls Python's C functions and nothing else. They throw nothing, so only pthread_exit
// can unwind the stack. Inlined into a destructor, which is noexcept, this would terminate before it could
// sleep.
template <class Action>
__attribute__((noinline)) auto run_python(const Action& action) {
  struct sleep_if_unwound {
    bool has_returned = false;
    ~sleep_if_unwound() {
      if (!has_returned) sleep_forever();
    }
  } guard;
  if constexpr (std::is_void_v<decltype(action())>) {
    action();
    guard.has_returned = true;
  } else {
    const auto result = action();
    guard.has_returned = true;
    return result;
  }
}

class without_gil {
 public:
  without_gil() : state_(PyEval_SaveThread()) {}
  ~without_gil() {
    run_python([this] { PyEval_RestoreThread(state_); });
  }
  without_gil(const without_gil&) = delete;
  without_gil& operator=(const without_gil&) = delete;

 private:
  PyThreadState* state_;
};

nb::object import_name(const char* module, const char* name);

// The items of a list or a tuple, whose subclasses may iterate in Python.
nb::tuple to_tuple(nb::handle sequence);

// Gives up a reference that may be the last, and so may run a finaliser.
void drop(nb::handle reference);

nb::object vectorcall(nb::handle function, std::span<PyObject* const> arguments);

template <class... Arguments>
nb::object call_python(nb::handle function, const Arguments&... arguments) {
  return vectorcall(function, std::array<PyObject*, sizeof...(Arguments)>{nb::cast(arguments).ptr()...});
}

}  // namespace warpfold::python
