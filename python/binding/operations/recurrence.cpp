#include <optional>
#include <variant>

#include "binding/arguments.hpp"
#include "binding/call.hpp"
#include "binding/offsets.hpp"
#include "binding/operations/operations.hpp"

namespace warpfold::python {
namespace {

// A number travels with the launch, so a graph can capture it.
array_or_number add_array_or_number(call& arrays, nb::handle value, const char* role) {
  if (PyFloat_Check(value.ptr()) != 0 || PyLong_Check(value.ptr()) != 0) return to_real(value, role);
  return input_view(arrays.add(value, role));
}

nb::object recurrence(nb::handle a, nb::handle b, nb::handle axis, nb::handle initial, nb::handle reverse,
                      nb::handle offsets, nb::handle out, nb::handle stream) {
  call arrays(b, "b", stream);
  const input_view terms = arrays.first();
  const array_or_number factors = add_array_or_number(arrays, a, "a");
  recurrence_options options = {
      .axis = axis.is_none() ? std::nullopt : std::optional(to_axis(axis)),
      .offsets = add_offsets(arrays, offsets, terms.shape(), axis_list::all()),
      .initial =
          initial.is_none() ? std::nullopt : std::optional(add_array_or_number(arrays, initial, "initial")),
      .reverse = to_flag(reverse, "reverse"),
      .stream = arrays.stream()};
  const input_view* const array = std::get_if<input_view>(&factors);
  const dtype usual = array != nullptr ? recurrence_dtype(array->dtype(), terms.dtype()) : terms.dtype();
  const destination result = arrays.add_result(out, "out", terms.shape(), nb::none(), usual);
  arrays.run(options, [&] { linear_recurrence(factors, terms, result.view, options); });
  return arrays.finish(result);
}

}  // namespace

void define_recurrence(nb::module_& module) {
  module.def("linear_recurrence", recurrence, any("a"), any("b"), any("axis"), any("initial"), any("reverse"),
             any("offsets"), any("out"), any("stream"));
}

}  // namespace warpfold::python
