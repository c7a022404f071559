// The element-wise steps of the gradients and of the reproducible mode.
#include <string_view>

#include "binding/arguments.hpp"
#include "binding/call.hpp"
#include "binding/operations/operations.hpp"

namespace warpfold::python {
namespace {

nb::handle elementwise(std::string_view formula, nb::handle scale, nb::handle x, nb::handle y,
                       nb::handle where, nb::handle out, double constant) {
  const detail::formula chosen = named(detail::all_formulas, formula, "formula");
  call arrays(out, "out", nb::none(), access::write_new);
  const detail::formula_inputs inputs = {arrays.add_optional(x, "x"), arrays.add_optional(y, "y"),
                                         arrays.add_optional(scale, "scale"),
                                         arrays.add_optional(where, "where"), constant};
  arrays.run([&] { detail::elementwise(chosen, inputs, arrays.first(), arrays.stream()); });
  return out;
}

}  // namespace

void define_elementwise(nb::module_& module) {
  module.def("elementwise", elementwise, nb::arg("formula"), any("scale"), any("x"), any("y"), any("where"),
             any("out"), nb::arg("constant") = 0.0);
}

}  // namespace warpfold::python
