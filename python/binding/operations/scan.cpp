#include <optional>
#include <string_view>

#include "binding/arguments.hpp"
#include "binding/call.hpp"
#include "binding/offsets.hpp"
#include "binding/operations/operations.hpp"

namespace warpfold::python {
namespace {

nb::object scan(std::string_view operation, nb::handle x, nb::handle axis, nb::handle include_initial,
                nb::handle exclusive, nb::handle reverse, nb::handle offsets, nb::handle keys, nb::handle out,
                nb::handle stream, nb::handle type) {
  const scan_op op = named(all_scans, operation, "operation");
  call arrays(x, "x", stream);
  const input_view input = arrays.first();
  scan_options options = {.axis = axis.is_none() ? std::nullopt : std::optional(to_axis(axis)),
                          .offsets = add_offsets(arrays, offsets, input.shape(), axis_list::all()),
                          .keys = arrays.add_optional(keys, "keys"),
                          .exclusive = to_flag(exclusive, "exclusive"),
                          .reverse = to_flag(reverse, "reverse"),
                          .include_initial = to_flag(include_initial, "include_initial"),
                          .stream = arrays.stream()};
  detail::require_input_type(reduction_of(op), input.dtype(), "x");
  const destination result = arrays.add_result(out, "out", scan_shape(input.shape(), options), type,
                                               result_dtype(op, input.dtype()));
  arrays.run(options, [&] { warpfold::scan(op, input, result.view, options); });
  return arrays.finish(result);
}

}  // namespace

void define_scans(nb::module_& module) {
  module.def("scan", scan, any("operation"), any("x"), any("axis"), any("include_initial"), any("exclusive"),
             any("reverse"), any("offsets"), any("keys"), any("out"), any("stream"),
             any("dtype") = nb::none());
}

}  // namespace warpfold::python
