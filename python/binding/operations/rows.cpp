// softmax, the norms and cross_entropy, and their backward calls.
#include <array>
#include <optional>

#include "binding/arguments.hpp"
#include "binding/call.hpp"
#include "binding/operations/operations.hpp"

namespace warpfold::python {
namespace {

dtype float32_or_wider(dtype type) { return type == dtype::float64 ? type : dtype::float32; }

// Python's numbers have no width, so they are float32 unless the first array is float64.
input_view add_floats(call& arrays, nb::handle values, const char* role) {
  if (!framework::of(values).has_no_device()) return arrays.add(values, role);
  const dtype type = float32_or_wider(arrays.first().dtype());
  return arrays.add_or_copy(
      call_python(import_name("warpfold._frameworks.numpy_", "as_floats"), values, role, to_python(type)),
      role);
}

destination add_like(call& arrays, const input_view& like, nb::handle out, const char* role = "out",
                     nb::handle type = nb::none()) {
  return arrays.add_result(out, role, like.shape(), type, like.dtype());
}

softmax_options read_softmax_options(call& arrays, nb::handle axis, nb::handle where) {
  return {.axis = to_axis(axis), .where = arrays.add_optional(where, "where"), .stream = arrays.stream()};
}

nb::object softmax(bool is_log, nb::handle x, nb::handle axis, nb::handle where, nb::handle type,
                   nb::handle out, nb::handle stream) {
  call arrays(x, "x", stream);
  const input_view input = arrays.first();
  softmax_options options = read_softmax_options(arrays, axis, where);
  const destination result = add_like(arrays, input, out, "out", type);
  arrays.run(options, [&] { (is_log ? log_softmax : warpfold::softmax)(input, result.view, options); });
  return arrays.finish(result);
}

nb::object softmax_backward(bool is_log, nb::handle grad_output, nb::handle output, nb::handle axis,
                            nb::handle where, nb::handle type, nb::handle out, nb::handle stream) {
  call arrays(output, "output", stream);
  const input_view forward = arrays.first();
  const input_view gradient = add_floats(arrays, grad_output, "grad_output");
  softmax_options options = read_softmax_options(arrays, axis, where);
  const destination result = add_like(arrays, forward, out, "out", type);
  arrays.run(options, [&] {
    (is_log ? log_softmax_backward : warpfold::softmax_backward)(gradient, forward, result.view, options);
  });
  return arrays.finish(result);
}

norm_options read_norm_options(call& arrays, nb::handle weight, nb::handle bias, nb::handle eps) {
  norm_options options = {.eps = to_real(eps, "eps"), .stream = arrays.stream()};
  if (!weight.is_none()) options.weight = add_floats(arrays, weight, "weight");
  if (!bias.is_none()) options.bias = add_floats(arrays, bias, "bias");
  return options;
}

nb::object normalize(bool centres, nb::handle x, nb::handle weight, nb::handle bias, nb::handle eps,
                     nb::handle out, nb::handle stream) {
  call arrays(x, "x", stream);
  const input_view input = arrays.first();
  norm_options options = read_norm_options(arrays, weight, bias, eps);
  const destination result = add_like(arrays, input, out);
  arrays.run(options, [&] { (centres ? layer_norm : rms_norm)(input, result.view, options); });
  return arrays.finish(result);
}

// The array that the caller gave for each of `count` gradients, or None.
std::array<nb::object, 3> gradient_outs(nb::handle out, std::size_t count) {
  std::array<nb::object, 3> each = {nb::none(), nb::none(), nb::none()};
  if (out.is_none()) return each;
  const nb::tuple given = nb::isinstance<nb::tuple>(out) ? to_tuple(out) : nb::tuple();
  if (given.size() != count)
    refuse(PyExc_TypeError, "there are {0} gradients; make out a tuple of {0}, each an array or None", count);
  for (std::size_t i = 0; i < count; ++i) each[i] = given[i];
  return each;
}

nb::tuple normalize_backward(bool centres, nb::handle grad_output, nb::handle x, nb::handle weight,
                             nb::handle bias, nb::handle eps, nb::handle out, nb::handle stream) {
  call arrays(x, "x", stream);
  const input_view input = arrays.first();
  const input_view gradient = add_floats(arrays, grad_output, "grad_output");
  norm_options options = read_norm_options(arrays, weight, bias, eps);
  const std::array<nb::object, 3> outs = gradient_outs(out, centres ? 3 : 2);
  const auto add_gradient = [&](const std::optional<input_view>& parameter, const char* name,
                                nb::handle given, const char* role) -> std::optional<destination> {
    if (parameter) return add_like(arrays, *parameter, given, role);
    if (!given.is_none())
      refuse(PyExc_ValueError, "{} is given, but {} is None; make it None too", role, name);
    return std::nullopt;
  };
  const destination of_input = add_like(arrays, input, outs[0], "out[0]");
  const std::optional<destination> of_weight = add_gradient(options.weight, "weight", outs[1], "out[1]");
  const std::optional<destination> of_bias = add_gradient(options.bias, "bias", outs[2], "out[2]");

  norm_gradients gradients = {of_input.view};
  if (of_weight) gradients.weight = of_weight->view;
  if (of_bias) gradients.bias = of_bias->view;
  arrays.run(options, [&] {
    (centres ? layer_norm_backward : rms_norm_backward)(gradient, input, gradients, options);
  });
  const auto finish = [&](const std::optional<destination>& result) {
    return result ? arrays.finish(*result) : nb::none();
  };
  if (!centres) return nb::make_tuple(arrays.finish(of_input), finish(of_weight));
  return nb::make_tuple(arrays.finish(of_input), finish(of_weight), finish(of_bias));
}

nb::object cross_entropy(nb::handle logits, nb::handle targets, nb::handle ignore_index, nb::handle out,
                         nb::handle stream) {
  call arrays(logits, "logits", stream);
  const input_view input = arrays.first();
  const input_view classes = arrays.add(targets, "targets");
  cross_entropy_options options = {to_integer(ignore_index, "ignore_index"), arrays.stream()};
  extents rows = input.shape();
  if (!rows.empty()) rows.erase(rows.size() - 1);
  const destination result = arrays.add_result(out, "out", rows, nb::none(), float32_or_wider(input.dtype()));
  arrays.run(options, [&] { warpfold::cross_entropy(input, classes, result.view, options); });
  return arrays.finish(result);
}

nb::object cross_entropy_backward(nb::handle grad_output, nb::handle logits, nb::handle targets,
                                  nb::handle ignore_index, nb::handle out, nb::handle stream) {
  call arrays(logits, "logits", stream);
  const input_view input = arrays.first();
  const input_view gradient = add_floats(arrays, grad_output, "grad_output");
  const input_view classes = arrays.add(targets, "targets");
  cross_entropy_options options = {to_integer(ignore_index, "ignore_index"), arrays.stream()};
  const destination result = add_like(arrays, input, out);
  arrays.run(options,
             [&] { warpfold::cross_entropy_backward(gradient, input, classes, result.view, options); });
  return arrays.finish(result);
}

}  // namespace

void define_rows(nb::module_& module) {
  module.def("softmax", softmax, nb::arg("is_log"), any("x"), any("axis"), any("where"), any("dtype"),
             any("out"), any("stream"));
  module.def("softmax_backward", softmax_backward, nb::arg("is_log"), any("grad_output"), any("output"),
             any("axis"), any("where"), any("dtype"), any("out"), any("stream"));
  module.def("normalize", normalize, nb::arg("centres"), any("x"), any("weight"), any("bias"), any("eps"),
             any("out"), any("stream"));
  module.def("normalize_backward", normalize_backward, nb::arg("centres"), any("grad_output"), any("x"),
             any("weight"), any("bias"), any("eps"), any("out"), any("stream"));
  module.def("cross_entropy", cross_entropy, any("logits"), any("targets"), any("ignore_index"), any("out"),
             any("stream"));
  module.def("cross_entropy_backward", cross_entropy_backward, any("grad_output"), any("logits"),
             any("targets"), any("ignore_index"), any("out"), any("stream"));
}

}  // namespace warpfold::python
