#include "api/reduce_arguments.hpp"

#include <cmath>
#include <span>

#include "api/arguments.hpp"
#include "api/offsets.hpp"

namespace warpfold::detail {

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
  if (given.offsets != nullptr) {
    const input_view& offsets =
        options.offsets.emplace(checked_beside(input, *given.offsets, "offsets", given.stream));
    reduced_axes(options, input.rank());
    require_offsets(offsets, input.shape()[0]);
  }
}

}  // namespace warpfold::detail
