// The element-wise steps of the gradients.
#include <string_view>

#include "arguments.hpp"
#include "call.hpp"
#include "operations.hpp"

namespace warpfold::python {
namespace {

nb::handle elementwise(std::string_view formula, nb::handle scale, nb::handle x, nb::handle y,
                       nb::handle where, nb::handle out) {
  const detail::formula chosen = named(detail::all_formulas, formula, "formula");
  call arrays(scale, "scale", nb::none());
  const detail::formula_inputs inputs = {arrays.add_optional(x, "x"), arrays.add_optional(y, "y"),
                                         arrays.first(), arrays.add_optional(where, "where")};
  const output_view output = arrays.add(out, "out", access::write_new);
  arrays.run([&] { detail::elementwise(chosen, inputs, output, arrays.stream()); });
  return out;
}

}  // namespace

void define_elementwise(nb::module_& module) {
  module.def("elementwise", elementwise, nb::arg("formula"), any("scale"), any("x"), any("y"), any("where"),
             any("out"));
}

}  // namespace warpfold::python
