#include <array>
#include <string_view>

#include "arguments.hpp"
#include "call.hpp"
#include "operations.hpp"

namespace warpfold::python {
namespace {

nb::object reduce_to_pair(call& arrays, reduction op, const extents& shape, nb::handle out,
                          reduce_options& options) {
  const bool given = !out.is_none();
  const nb::tuple pair = nb::isinstance<nb::tuple>(out) ? to_tuple(out) : nb::tuple();
  if (given && pair.size() != 2)
    refuse(PyExc_TypeError, "{} has two results; make out a tuple of two arrays", name(op));
  const input_view x = arrays.first();
  const auto result = [&](int index, const char* role) {
    return arrays.add_result(given ? nb::object(pair[index]) : nb::none(), role, shape, nb::none(),
                             x.dtype());
  };
  const std::array results = {result(0, "out[0]"), result(1, "out[1]")};
  arrays.run(options,
             [&] { warpfold::reduce(op, {&x, 1}, std::array{results[0].view, results[1].view}, options); });
  return nb::make_tuple(arrays.finish(results[0]), arrays.finish(results[1]));
}

nb::object reduce(std::string_view operation, nb::handle x, nb::handle axis, nb::handle keepdims,
                  nb::handle offsets, nb::handle where, nb::handle skip_nan, nb::handle out,
                  nb::handle stream, nb::handle type, nb::handle exact, nb::handle correction, nb::handle y) {
  const reduction op = named(all_reductions, operation, "operation");
  call arrays(x, "x", stream);
  const input_view first = arrays.first();
  const std::array<input_view, 2> inputs = {first, input_count(op) == 2 ? arrays.add(y, "y") : first};
  reduce_options options = {.axes = to_axes(axis),
                            .offsets = arrays.add_offsets(offsets),
                            .where = arrays.add_optional(where, "where"),
                            .skip_nan = to_flag(skip_nan, "skip_nan"),
                            .exact = to_flag(exact, "exact"),
                            .correction = to_real(correction, "correction"),
                            .stream = arrays.stream()};
  const extents shape = result_shape(first.shape(), options, to_flag(keepdims, "keepdims"));
  if (output_count(op) == 2) return reduce_to_pair(arrays, op, shape, out, options);

  detail::require_input_type(op, first.dtype(), "x");
  const destination result = arrays.add_result(out, "out", shape, type, result_dtype(op, first.dtype()));
  arrays.run(options, [&] {
    warpfold::reduce(op, std::span(inputs).first(input_count(op)), {&result.view, 1}, options);
  });
  return arrays.finish(result);
}

void check_offsets(nb::handle offsets, std::int64_t length, nb::handle stream) {
  call arrays(offsets, "offsets", stream);
  arrays.refuse_capture("check_offsets", "check them beforehand");
  arrays.run([&] { warpfold::check_offsets(arrays.first(), length, arrays.stream()); });
}

}  // namespace

void define_reductions(nb::module_& module) {
  module.def("reduce", reduce, any("operation"), any("x"), any("axis"), any("keepdims"), any("offsets"),
             any("where"), any("skip_nan"), any("out"), any("stream"), any("dtype") = nb::none(),
             any("exact") = false, any("correction") = 0.0, any("y") = nb::none());
  module.def("check_offsets", check_offsets, any("offsets"), nb::arg("length"), any("stream"));
}

}  // namespace warpfold::python
