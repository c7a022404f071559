#include "binding/offsets.hpp"

#include <cstdint>

#include "binding/operations/operations.hpp"

namespace warpfold::python {
namespace {

// The length of the axis that is cut. There is none if the axes are wrong, which the library reports.
std::optional<std::int64_t> cut_length(const extents& shape, const axis_list& axes) {
  if (shape.empty() || (!axes.is_all() && axes.size() != 1)) return std::nullopt;
  return shape[axes.is_all() ? 0 : detail::checked_axis(axes[0], shape.size())];
}

bool is_number(nb::handle value) {
  return framework::of(value).has_no_device() && PySequence_Check(value.ptr()) == 0;
}

void check_offsets(nb::handle offsets, std::int64_t length, nb::handle stream) {
  call arrays(offsets, "offsets", stream);
  arrays.refuse_capture("check_offsets", "check them beforehand");
  arrays.run([&] { warpfold::check_offsets(arrays.first(), length, arrays.stream()); });
}

void check_windows(nb::handle begins, nb::handle ends, std::int64_t length, nb::handle stream) {
  call arrays(begins, "begins", stream);
  arrays.refuse_capture("check_windows", "check them beforehand");
  const input_view last = arrays.add(ends, "ends");
  arrays.run([&] { warpfold::check_windows(arrays.first(), last, length, arrays.stream()); });
}

}  // namespace

std::optional<input_view> add_offsets(call& arrays, nb::handle offsets, const extents& shape,
                                      const axis_list& axes) {
  if (offsets.is_none()) return std::nullopt;
  if (arrays.would_copy(offsets)) {
    if (const auto length = cut_length(shape, axes)) check_offsets(offsets, *length, nb::none());
  }
  if (framework::of(offsets).is_abstract()) {
    if (const auto length = cut_length(shape, axes))
      return arrays.add(call_python(offsets.attr("as_offsets"), *length), "offsets");
  }
  return arrays.add_or_copy(offsets, "offsets");
}

void read_offsets(reduce_options& options, call& arrays, nb::handle offsets, const extents& shape) {
  const nb::tuple pair = nb::isinstance<nb::tuple>(offsets) ? to_tuple(offsets) : nb::tuple();
  if (pair.size() != 2 || (is_number(pair[0]) && is_number(pair[1]))) {
    options.offsets = add_offsets(arrays, offsets, shape, options.axes);
    return;
  }
  const nb::object begins = pair[0];
  const nb::object ends = pair[1];
  if (arrays.would_copy(begins) && arrays.would_copy(ends)) {
    if (const auto length = cut_length(shape, options.axes)) check_windows(begins, ends, *length, nb::none());
  }
  options.begins = arrays.add_or_copy(begins, "begins");
  options.ends = arrays.add_or_copy(ends, "ends");
}

void define_offset_checks(nb::module_& module) {
  module.def("check_offsets", check_offsets, any("offsets"), nb::arg("length"), any("stream"));
  module.def("check_windows", check_windows, any("begins"), any("ends"), nb::arg("length"), any("stream"));
}

}  // namespace warpfold::python
