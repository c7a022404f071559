#include "interpreter.hpp"

#include <unistd.h>

namespace warpfold::python {
namespace {

// Python's C functions throw nothing, so only pthread_exit can unwind the stack during one.
class sleep_if_unwound {
 public:
  sleep_if_unwound() = default;
  ~sleep_if_unwound() {
    if (has_returned_) return;
    for (;;) pause();
  }
  sleep_if_unwound(const sleep_if_unwound&) = delete;
  sleep_if_unwound& operator=(const sleep_if_unwound&) = delete;

  void returned() { has_returned_ = true; }

 private:
  bool has_returned_ = false;
};

nb::object owned(PyObject* result) {
  if (result == nullptr) nb::raise_python_error();
  return nb::steal(result);
}

}  // namespace

void without_gil::take_gil(PyThreadState* state) {
  sleep_if_unwound guard;
  PyEval_RestoreThread(state);
  guard.returned();
}

nb::object import_name(const char* module, const char* name) {
  sleep_if_unwound guard;
  PyObject* const imported = PyImport_ImportModule(module);
  guard.returned();
  return owned(imported).attr(name);
}

nb::object vectorcall(nb::handle function, std::span<PyObject* const> arguments) {
  sleep_if_unwound guard;
  PyObject* const result = PyObject_Vectorcall(function.ptr(), arguments.data(), arguments.size(), nullptr);
  guard.returned();
  return owned(result);
}

}  // namespace warpfold::python
