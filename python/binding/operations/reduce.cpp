#include <array>
#include <span>
#include <string_view>

#include "binding/arguments.hpp"
#include "binding/call.hpp"
#include "binding/offsets.hpp"
#include "binding/operations/groups.hpp"
#include "binding/operations/operations.hpp"

namespace warpfold::python {
namespace {

// Adds dot's y, or weights. Python's integers have no width, so a list of them takes the type that suits x.
input_view add_factor(call& arrays, reduction op, nb::handle factor, const char* role) {
  const dtype type = arrays.first().dtype();
  const auto converted = [&] {
    const dtype wanted = is_float(real_dtype(result_dtype(op, type))) ? dtype::float64 : type;
    return call_python(import_name("warpfold._frameworks.numpy_", "with_integers_as"), factor, role,
                       to_python(wanted));
  };
  input_view added = framework::of(factor).has_no_device() ? arrays.add_or_copy(converted(), role)
                                                           : input_view(arrays.add(factor, role));
  if (added.dtype() != type && !is_float(real_dtype(added.dtype())) && !is_float(real_dtype(type))) {
    refuse(PyExc_TypeError, "{} is {} but x is {}; give both one type, or make one a float", role,
           name(added.dtype()), name(type));
  }
  return added;
}

extents shape_of_products(const input_view& x, const input_view& y) {
  try {
    return broadcast_shape(x.shape(), y.shape());
  } catch (const error&) {
    refuse(PyExc_ValueError,
           "y has shape {} but x has {}; each extent, counted from the last, must match or be 1",
           to_python(y.shape()), to_python(x.shape()));
  }
}

// The array that the caller gave for each result, or None.
std::array<nb::object, 2> outs_of(reduction op, nb::handle out) {
  if (output_count(op) == 1 || out.is_none()) return {nb::borrow(out), nb::none()};
  const nb::tuple pair = nb::isinstance<nb::tuple>(out) ? to_tuple(out) : nb::tuple();
  if (pair.size() != 2)
    refuse(PyExc_TypeError, "{} has two results; make out a tuple of two arrays", name(op));
  return {pair[0], pair[1]};
}

nb::object reduce(std::string_view operation, nb::handle x, nb::handle axis, nb::handle keepdims,
                  nb::handle by, nb::handle group_count, nb::handle offsets, nb::handle where,
                  nb::handle skip_nan, nb::handle empty, nb::handle out, nb::handle stream, nb::handle type,
                  nb::handle exact, nb::handle factor, nb::handle ord, nb::handle correction) {
  const reduction op = named(all_reductions, operation, "operation");
  call arrays(x, "x", stream);
  const input_view first = arrays.first();
  const bool has_y = input_count(op) == 2;
  const std::array<input_view, 2> inputs = {first, has_y ? add_factor(arrays, op, factor, "y") : first};
  const extents input_shape = has_y ? shape_of_products(first, inputs[1]) : first.shape();
  const std::array<nb::object, 2> outs = outs_of(op, out);
  const char* const out_role = output_count(op) == 2 ? "out[0]" : "out";

  reduce_options options;
  options.axes = to_axes(axis);
  options.skip_nan = to_flag(skip_nan, "skip_nan");
  options.exact = to_flag(exact, "exact");
  options.correction = to_real(correction, "correction");
  if (!ord.is_none()) options.ord = to_real(ord, "ord");
  options.stream = arrays.stream();
  if (!empty.is_none()) options.empty = to_scalar(empty, "empty");
  if (!where.is_none()) options.where = arrays.add(where, "where");
  if (!has_y && !factor.is_none()) options.weights = add_factor(arrays, op, factor, "weights");
  if (by.is_none() && !group_count.is_none())
    refuse(PyExc_ValueError, "group_count is given without by; give the labels too, or leave it out");
  if (!by.is_none() && !offsets.is_none())
    refuse(PyExc_ValueError, "by and offsets both divide the values; give only one of them");
  if (!by.is_none()) read_groups(options, arrays, by, group_count, input_shape, outs[0], out_role);
  if (!offsets.is_none()) read_offsets(options, arrays, offsets, input_shape);

  const extents shape = result_shape(input_shape, options, to_flag(keepdims, "keepdims"));
  const dtype values = common_dtype(first.dtype(), (options.weights ? *options.weights : inputs[1]).dtype());
  detail::require_input_type(op, values, "x");
  const destination result = arrays.add_result(outs[0], out_role, shape, type, result_dtype(op, values));
  if (output_count(op) == 1) {
    arrays.run(options, [&] {
      warpfold::reduce(op, std::span(inputs).first(input_count(op)), {&result.view, 1}, options);
    });
    return arrays.finish(result);
  }
  const destination second = arrays.add_result(outs[1], "out[1]", shape, type, result_dtype(op, values));
  arrays.run(options,
             [&] { warpfold::reduce(op, {&first, 1}, std::array{result.view, second.view}, options); });
  return nb::make_tuple(arrays.finish(result), arrays.finish(second));
}

}  // namespace

void define_reductions(nb::module_& module) {
  module.def("reduce", reduce, any("operation"), any("x"), any("axis"), any("keepdims"), any("by"),
             any("group_count"), any("offsets"), any("where"), any("skip_nan"), any("empty"), any("out"),
             any("stream"), any("dtype") = nb::none(), any("exact") = false, any("factor") = nb::none(),
             any("ord") = nb::none(), any("correction") = 0.0);
}

}  // namespace warpfold::python
