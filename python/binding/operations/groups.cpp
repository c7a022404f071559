// Labels: as `by`, and in group, bincount and histogram.
#include "binding/operations/groups.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>

#include "binding/arguments.hpp"
#include "binding/operations/operations.hpp"

namespace warpfold::python {
namespace {

std::int64_t extent_of(nb::handle out, const char* role, int axis) {
  const extents shape = call(out, role, nb::none(), access::write).first().shape();
  if (axis >= shape.size()) {
    refuse(PyExc_ValueError, "{} has shape {}; give it an axis {} with an element for each group", role,
           to_python(shape), axis);
  }
  return shape[axis];
}

// The number of groups is `given`, else the extent of `out` along `axis`, else the greatest label plus one.
std::int64_t count_groups(call& arrays, const input_view& labels, const char* role, nb::handle given,
                          nb::handle out, const char* out_role, int axis) {
  if (is_float(labels.dtype()))
    refuse(PyExc_TypeError, "{} is {}, but labels are integers; convert it first", role,
           name(labels.dtype()));
  std::int64_t count = 0;
  if (!given.is_none()) {
    count = to_count(given, "group_count");
  } else if (!out.is_none()) {
    count = extent_of(out, out_role, axis);
  } else {
    arrays.refuse_capture("finding the greatest label", "give group_count");
    arrays.run([&] { count = group_count(labels, arrays.stream()); });
  }
  arrays.set_group_count(count);
  return count;
}

// Groups reduce the axes that their labels would.
void read_sorted_groups(reduce_options& options, call& arrays, nb::handle groups, nb::handle group_count,
                        const extents& shape) {
  options.groups = {arrays.add(groups.attr("order"), "by.order"),
                    arrays.add(groups.attr("offsets"), "by.offsets")};
  const nb::tuple labels_shape = to_tuple(groups.attr("labels_shape"));
  if (labels_shape.empty()) refuse(PyExc_ValueError, "by was made from one label with no axes; give it one");
  if (options.axes.is_all()) {
    options.axes = axis_list();
    for (int axis = 0; axis < shape.size() && std::cmp_less(axis, labels_shape.size()); ++axis)
      options.axes.push_back(axis);
  }
  const std::uint64_t reduced = detail::reduced_axes(options, shape.size());
  extents reduced_shape;
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (((reduced >> axis) & 1) != 0) reduced_shape.push_back(shape[axis]);
  }
  if (!labels_shape.equal(to_python(reduced_shape))) {
    refuse(PyExc_ValueError,
           "by was made from labels of shape {}, but the reduced axes have shape {}; group labels of that "
           "shape",
           labels_shape, to_python(reduced_shape));
  }
  const std::int64_t count = detail::part_count(options);
  if (!group_count.is_none() && to_count(group_count, "group_count") != count)
    refuse(PyExc_ValueError, "group_count is {} but by has {} groups; leave it out", group_count, count);
  arrays.set_group_count(count);
}

nb::object group(nb::handle labels, nb::handle group_count, nb::handle stream) {
  call arrays(labels, "labels", stream);
  const input_view input = arrays.first();
  const destination order = arrays.add_new({input.size()}, dtype::int64);
  const std::int64_t count = count_groups(arrays, input, "labels", group_count, nb::none(), nullptr, 0);
  const destination counts = arrays.add_new({count}, dtype::int64);
  const destination offsets = arrays.add_new({count + 1}, dtype::int64);
  group_options options = {.counts = counts.view, .stream = arrays.stream()};
  arrays.run(options, [&] { warpfold::group(input, order.view, offsets.view, options); });
  return nb::make_tuple(arrays.finish(order), arrays.finish(offsets), arrays.finish(counts),
                        to_python(input.shape()));
}

// `fill(output, options)` calls the library.
template <class Fill>
nb::object fill_bins(call& arrays, std::int64_t count, nb::handle weights, nb::handle type, nb::handle exact,
                     nb::handle out, const Fill& fill) {
  bin_options options = {.weights = arrays.add_optional(weights, "weights"),
                         .exact = to_flag(exact, "exact"),
                         .stream = arrays.stream()};
  const dtype usual = options.weights ? result_dtype(reduction::sum, options.weights->dtype()) : dtype::int64;
  const destination result = arrays.add_result(out, "out", {count}, type, usual);
  arrays.run(options, [&] { fill(result.view, options); });
  return arrays.finish(result);
}

nb::object bincount(nb::handle labels, nb::handle group_count, nb::handle weights, nb::handle type,
                    nb::handle exact, nb::handle out, nb::handle stream) {
  call arrays(labels, "labels", stream);
  const std::int64_t count = count_groups(arrays, arrays.first(), "labels", group_count, out, "out", 0);
  return fill_bins(arrays, count, weights, type, exact, out,
                   [&](const output_view& output, const bin_options& options) {
                     warpfold::bincount(arrays.first(), output, options);
                   });
}

nb::object histogram(nb::handle x, nb::handle edges, nb::handle weights, nb::handle type, nb::handle exact,
                     nb::handle out, nb::handle stream) {
  call arrays(x, "x", stream);
  const bool is_copied = arrays.would_copy(edges);
  if (is_copied) check_edges(call(edges, "edges", nb::none()).first());
  const input_view bounds = arrays.add_or_copy(edges, "edges");
  if (!is_copied && !arrays.is_capturing()) arrays.run([&] { check_edges(bounds, arrays.stream()); });
  return fill_bins(arrays, std::max<std::int64_t>(bounds.size() - 1, 0), weights, type, exact, out,
                   [&](const output_view& output, const bin_options& options) {
                     warpfold::histogram(arrays.first(), bounds, output, options);
                   });
}

}  // namespace

bool is_groups(nb::handle by) {
  // Not a guarded static, whose lock could deadlock with the GIL that the import gives up.
  static constinit PyObject* groups_type = nullptr;
  if (groups_type == nullptr) groups_type = import_name("warpfold._types", "Groups").release().ptr();
  return PyObject_TypeCheck(by.ptr(), reinterpret_cast<PyTypeObject*>(groups_type)) != 0;
}

void read_groups(reduce_options& options, call& arrays, nb::handle by, nb::handle group_count,
                 const extents& shape, nb::handle out, const char* out_role) {
  if (is_groups(by)) return read_sorted_groups(options, arrays, by, group_count, shape);
  const input_view& labels = options.by.emplace(arrays.add(by, "by"));
  const int axis = std::countr_zero(detail::reduced_axes(options, shape.size()));
  options.group_count = count_groups(arrays, labels, "by", group_count, out, out_role, axis);
}

void define_groups(nb::module_& module) {
  module.def("group", group, any("labels"), any("group_count"), any("stream"));
  module.def("bincount", bincount, any("labels"), any("group_count"), any("weights"), any("dtype"),
             any("exact"), any("out"), any("stream"));
  module.def("histogram", histogram, any("x"), any("edges"), any("weights"), any("dtype"), any("exact"),
             any("out"), any("stream"));
}

}  // namespace warpfold::python
