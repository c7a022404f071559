#include "api/checks/reduce_arguments.hpp"

#include <cmath>
#include <span>

#include "api/checks/arguments.hpp"
#include "api/checks/offsets.hpp"

namespace warpfold::detail {
namespace {

// The segments, windows or groups.
void read_parts(reduce_options& options, const wf_reduce_options& given, const input_view& input) {
  const auto read = [&](const wf_array* array, std::string_view role) {
    require_pointer(array, role);
    return checked_beside(input, *array, role, given.stream);
  };
  if (given.offsets != nullptr) options.offsets = read(given.offsets, "offsets");
  if (given.begins != nullptr) options.begins = read(given.begins, "begins");
  if (given.ends != nullptr) options.ends = read(given.ends, "ends");
  if (given.by != nullptr) options.by = read(given.by, "by");
  if (given.groups != nullptr)
    options.groups = {read(given.groups->order, "groups.order"),
                      read(given.groups->offsets, "groups.offsets")};
  if (given.group_count != 0) {
    options.group_count = given.group_count;
    if (!options.by) fail(status::invalid_argument, "group_count goes with labels in by; leave it out");
  }
  if (!has_parts(options)) return;

  const std::uint64_t reduced = reduced_axes(options, input.rank());
  extents shape;
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (((reduced >> axis) & 1) != 0) shape.push_back(input.shape()[axis]);
  }
  if (options.offsets) require_offsets(*options.offsets, shape[0]);
  if (options.begins && options.ends) require_windows(*options.begins, *options.ends, shape[0]);
  if (options.groups) require_groups(*options.groups, checked_size(shape, "the input"));
  if (!options.by) return;
  require_labels(*options.by, "by");
  if (options.by->shape() != shape) {
    fail(status::invalid_argument, "by has shape ", to_string(options.by->shape()),
         ", but the reduced axes have shape ", to_string(shape),
         "; give a label for each of their positions");
  }
}

void read_order(reduce_options& options, reduction op, double ord, dtype input) {
  if (op != reduction::norm)
    fail(status::invalid_argument, "ord is for norm, not ", name(op), "; leave it out");
  if (ord != 1 && ord != 2 && ord != infinity<double>)
    fail(status::invalid_argument, "ord must be 1, 2 or infinity");
  if (options.exact && ord != 2 && (ord == 1 || is_complex(input))) {
    fail(status::invalid_argument,
         "this norm has no exact form; leave exact out, or take the exact sum of the magnitudes");
  }
  options.ord = ord;
  options.exact = options.exact && ord == 2;  // The greatest magnitude is exact anyway.
}

}  // namespace

void require_twin(const input_view& second, std::string_view role, const input_view& first,
                  std::string_view first_role) {
  if (second.dtype() != first.dtype()) {
    fail(status::unsupported_type, role, " is ", name(second.dtype()), " but ", first_role, " is ",
         name(first.dtype()), "; give both one type");
  }
  if (second.shape() != first.shape()) {
    fail(status::invalid_argument, role, " has shape ", to_string(second.shape()), " but ", first_role,
         " has ", to_string(first.shape()), "; give both one shape");
  }
}

void require_known_flags(std::uint64_t flags) {
  if ((flags & ~std::uint64_t{WF_SKIP_NAN | WF_EXACT}) != 0)
    fail(status::invalid_argument, "options.flags has an unknown bit in ", flags,
         "; use WF_SKIP_NAN, WF_EXACT or 0");
}

void require_correction(reduction op, double correction) {
  if (!std::isfinite(correction)) fail(status::invalid_argument, "correction is not finite; use 0 or 1, say");
  if (correction != 0 && op != reduction::var && op != reduction::std)
    fail(status::invalid_argument, "correction is for var and std, not ", name(op), "; leave it 0");
}

void require_exact_pair(reduction op, dtype first, dtype second) {
  const auto is_too_wide = [](dtype type) { return contains(integer_types & types_of_size<8>, type); };
  if ((first != second || op == reduction::mean) && (is_too_wide(first) || is_too_wide(second))) {
    fail(status::unsupported_type, "exact ", name(op), " of ", name(first),
         op == reduction::mean ? " with weights of " : " with ", name(second),
         " is not supported, since a float64 does not hold every 64-bit integer; convert the 64-bit integers "
         "to float64 or to a narrower integer type first");
  }
}

void read_options(reduce_options& options, reduction op, const wf_reduce_options& given,
                  const input_view& input) {
  require_known_flags(given.flags);
  require_correction(op, given.correction);
  options.exact = (given.flags & WF_EXACT) != 0;
  if (options.exact && !has_exact_form(op)) {
    fail(status::invalid_argument, name(op),
         " has no exact form; leave exact out, or use sum, mean, var, std, sum_of_squares, dot or norm");
  }
  if (given.axis_count < 0 || given.axis_count > max_rank) {
    fail(status::invalid_axis, "options.axis_count is ", given.axis_count, "; use 0 to ", max_rank);
  }
  if (given.axis_count > 0) require_pointer(given.axes, "options.axes");
  if (given.axes != nullptr)
    options.axes = axis_list(std::span(given.axes, static_cast<std::size_t>(given.axis_count)));
  options.skip_nan = (given.flags & WF_SKIP_NAN) != 0;
  options.correction = given.correction;
  if (given.ord != nullptr) read_order(options, op, *given.ord, input.dtype());
  options.stream = given.stream;
  options.workspace = given.workspace;
  options.dry_run = given.dry_run;

  if (given.where != nullptr) {
    const input_view& where =
        options.where.emplace(checked_beside(input, *given.where, "where", given.stream));
    if (where.dtype() != dtype::boolean)
      fail(status::unsupported_type, "where is ", name(where.dtype()), "; use bool");
    static_cast<void>(where.broadcast_to(input.shape(), "where"));
  }
  if (given.weights != nullptr) {
    if (op != reduction::sum && op != reduction::mean)
      fail(status::invalid_argument, "weights are for sum and mean, not ", name(op), "; leave them out");
    options.weights =
        checked_beside(input, *given.weights, "weights", given.stream).broadcast_to(input.shape(), "weights");
  }
  read_parts(options, given, input);
}

void require_labels(const input_view& labels, std::string_view role) {
  if (is_float(labels.dtype()))
    fail(status::unsupported_type, role, " is ", name(labels.dtype()),
         ", but labels are integers; convert it first");
}

}  // namespace warpfold::detail
