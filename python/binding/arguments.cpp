#include "binding/arguments.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <string>

namespace warpfold::python {
namespace {

Py_ssize_t to_clamped_integer(nb::handle value, const char* role) {
  const Py_ssize_t integer = run_python([&] { return PyNumber_AsSsize_t(value.ptr(), nullptr); });
  if (PyErr_Occurred() != nullptr || PyBool_Check(value.ptr())) {
    run_python(PyErr_Clear);
    refuse(PyExc_TypeError, "{} is {!r}; use an integer", role, value);
  }
  return integer;
}

}  // namespace

bool to_flag(nb::handle value, const char* role) {
  if (!PyLong_Check(value.ptr()) &&
      !std::string_view(nb::repr(value.type()).c_str()).starts_with("<class 'numpy.bool"))
    refuse(PyExc_TypeError, "{} is {!r}; use True or False", role, value);
  return run_python([&] { return PyObject_IsTrue(value.ptr()); }) == 1;
}

double to_real(nb::handle value, const char* role) {
  const double real = run_python([&] { return PyFloat_AsDouble(value.ptr()); });
  if (PyErr_Occurred() != nullptr) {
    run_python(PyErr_Clear);
    refuse(PyExc_TypeError, "{} is {!r}; use a real number", role, value);
  }
  return real;
}

// An integer of up to 64 bits does not pass through a double, which could round it.
scalar to_scalar(nb::handle value, const char* role) {
  if (const auto integer = nb::steal(run_python([&] { return PyNumber_Index(value.ptr()); }));
      integer.is_valid()) {
    if (std::int64_t number = 0; nb::try_cast(integer, number)) return number;
    if (std::uint64_t number = 0; nb::try_cast(integer, number)) return number;
  }
  run_python(PyErr_Clear);
  return to_real(value, role);
}

std::int64_t to_integer(nb::handle value, const char* role) {
  const Py_ssize_t integer = to_clamped_integer(value, role);
  if (integer == PY_SSIZE_T_MAX || integer == PY_SSIZE_T_MIN)
    refuse(PyExc_ValueError, "{} is {}; use a number within the range of int64", role, value);
  return integer;
}

std::int64_t to_count(nb::handle value, const char* role) {
  const Py_ssize_t count = to_clamped_integer(value, role);
  if (count < 0) refuse(PyExc_ValueError, "{} is {}; use 0 or more", role, value);
  if (count == PY_SSIZE_T_MAX)
    refuse(PyExc_ValueError, "{} is {}, and no array can be that long; use less", role, value);
  return count;
}

extents to_shape(nb::handle value) {
  if (!nb::isinstance<nb::tuple>(value) && !nb::isinstance<nb::list>(value))
    return {to_count(value, "shape")};
  extents shape;
  for (const nb::handle extent : to_tuple(value)) {
    if (shape.size() == max_rank - 1)
      refuse(PyExc_ValueError, "shape has too many axes; use fewer than {}", max_rank);
    shape.push_back(to_count(extent, "an extent of shape"));
  }
  return shape;
}

std::int32_t to_axis(nb::handle value) {
  const Py_ssize_t axis = to_clamped_integer(value, "axis");
  if (axis < std::numeric_limits<std::int32_t>::min() || axis > std::numeric_limits<std::int32_t>::max())
    throw error(status::invalid_axis, "axis is out of range for any array; count the axes from 0");
  return static_cast<std::int32_t>(axis);
}

axis_list to_axes(nb::handle value) {
  if (value.is_none()) return axis_list::all();
  if (!nb::isinstance<nb::tuple>(value) && !nb::isinstance<nb::list>(value)) return {to_axis(value)};
  axis_list axes;
  for (const nb::handle axis : to_tuple(value)) {
    if (axes.size() == max_rank)
      throw error(status::invalid_axis, "axis is longer than any array's shape; name each axis once");
    axes.push_back(to_axis(axis));
  }
  return axes;
}

nb::handle to_python(dtype type) {
  static const auto names = [] {
    std::array<nb::handle, array_dtypes.size()> made;
    std::ranges::transform(array_dtypes, made.begin(), [](dtype each) {
      return PyUnicode_InternFromString(std::string(name(each)).c_str());
    });
    return made;
  }();
  return names[std::ranges::find(array_dtypes, type) - array_dtypes.begin()];
}

nb::tuple to_python(const extents& shape) {
  auto tuple = nb::steal<nb::tuple>(PyTuple_New(shape.size()));
  if (!tuple.is_valid()) nb::raise_python_error();
  for (int axis = 0; axis < shape.size(); ++axis)
    PyTuple_SetItem(tuple.ptr(), axis, nb::int_(shape[axis]).release().ptr());
  return tuple;
}

}  // namespace warpfold::python
