#include "binding/arguments.hpp"
#include "binding/call.hpp"
#include "binding/operations/operations.hpp"

namespace warpfold::python {
namespace {

nb::object matrix_product(nb::handle a, nb::handle b, nb::handle out, nb::handle stream) {
  call arrays(a, "a", stream);
  const input_view left = arrays.first();
  const input_view right = arrays.add(b, "b");
  const destination result =
      arrays.add_result(out, "out", matmul_shape(left.shape(), right.shape()), nb::none(), left.dtype());
  matmul_options options = {.stream = arrays.stream()};
  arrays.run(options, [&] { matmul(left, right, result.view, options); });
  return arrays.finish(result);
}

}  // namespace

void define_matmul(nb::module_& module) {
  module.def("matmul", matrix_product, any("a"), any("b"), any("out"), any("stream"));
}

}  // namespace warpfold::python
