#include "support/call.hpp"

#include <algorithm>
#include <iomanip>
#include <sstream>
#include <utility>

namespace warpfold::test {
namespace {

std::vector<dtype> floats_that_hold(dtype input) {
  if (input == dtype::float64) return {input};
  if (input == dtype::float32) return {input, dtype::float64};
  return {input, dtype::float32, dtype::float64};
}

std::vector<dtype> integer_totals(dtype input) {
  using enum dtype;
  if (is_unsigned(input)) return {uint64, int64, int8, int16, int32, uint8, uint16, uint32, float64};
  return {int64, uint64, int8, int16, int32, uint8, uint16, uint32, float64};
}

}  // namespace

std::vector<dtype> result_types(reduction op, dtype input) {
  switch (op) {
    case reduction::min:
    case reduction::max:
    case reduction::minmax: return {input};
    case reduction::argmin:
    case reduction::argmax:
    case reduction::count_nonzero: return {dtype::int64};
    case reduction::all:
    case reduction::any: return {dtype::boolean};
    case reduction::logsumexp: return is_float(input) ? floats_that_hold(input) : std::vector<dtype>{};
    case reduction::mean:
    case reduction::var:
    case reduction::std:
    case reduction::norm: return is_float(input) ? floats_that_hold(input) : std::vector{dtype::float64};
    default: return is_float(input) ? floats_that_hold(input) : integer_totals(input);
  }
}

std::vector<signature> all_signatures() {
  std::vector<signature> all;
  for (const reduction op : all_reductions) {
    for (const dtype input : all_dtypes) {
      for (const dtype result : result_types(op, input)) all.push_back({op, input, result});
    }
  }
  return all;
}

std::vector<signature> default_signatures() {
  std::vector<signature> all = all_signatures();
  std::erase_if(all, [](signature each) { return each.result != result_types(each.op, each.input)[0]; });
  return all;
}

bool needs_a_value(reduction op) {
  return op == reduction::min || op == reduction::max || op == reduction::minmax || op == reduction::argmin ||
         op == reduction::argmax;
}

dtype type_of_pair(dtype first, dtype second) {
  if (first == second) return first;
  const auto fits_float32 = [](dtype type) { return is_float(type) && type != dtype::float64; };
  return fits_float32(first) && fits_float32(second) ? dtype::float32 : dtype::float64;
}

std::optional<division> division_by(const std::optional<labelling>& by,
                                    const std::optional<prepared_groups>& groups,
                                    const std::optional<window_bounds>& windows) {
  if (by) return division{by->group_count, by->labels.where().rank()};
  if (groups) return division{groups->offsets.where().size() - 1};
  if (windows) return division{windows->begins.where().size()};
  return std::nullopt;
}

extents call::shape() const {
  const extents& first = input.where().shape;
  if (!partner) return first;
  const extents& second = partner->where().shape;
  extents both;
  for (int back = std::max(first.size(), second.size()); back > 0; --back) {
    const auto extent = [&](const extents& of) { return back > of.size() ? 1 : of[of.size() - back]; };
    both.push_back(extent(first) == 1 ? extent(second) : extent(first));
  }
  return both;
}

std::optional<division> call::divided() const {
  return offsets ? division{offsets->where().size() - 1} : division_by(by, groups, windows);
}

dtype call::result_type() const {
  if (result) return *result;
  return result_types(op, partner ? type_of_pair(input.type(), partner->type()) : input.type()).at(0);
}

layout call::output_layout() const { return output ? *output : dense(shape_after(shape(), axes, divided())); }

bool reduces(const axis_list& axes, int axis, int rank, std::optional<division> divided) {
  if (axes.is_all()) return !divided || axis < divided->leading_axes;
  return std::ranges::any_of(axes, [&](int each) { return each == axis || each == axis - rank; });
}

extents shape_after(const extents& input, const axis_list& axes, std::optional<division> divided,
                    bool keepdims) {
  extents shape;
  bool is_first = true;
  for (int axis = 0; axis < input.size(); ++axis) {
    if (!reduces(axes, axis, input.size(), divided)) {
      shape.push_back(input[axis]);
    } else if (divided && std::exchange(is_first, false)) {
      shape.push_back(divided->parts);
    } else if (keepdims) {
      shape.push_back(1);
    }
  }
  return shape;
}

std::string operand_line(std::string_view role, dtype type, const layout& where) {
  std::ostringstream text;
  text << "\n  " << std::left << std::setw(8) << role << to_string(where) << ", " << name(type);
  return text.str();
}

std::string operand_line(std::string_view role, const array& operand) {
  return operand_line(role, operand.type(), operand.where());
}

std::string to_string(const call& work) {
  std::ostringstream text;
  text << name(work.op) << " of " << name(work.input.type()) << " into " << name(work.result_type());
  if (!work.axes.is_all()) text << " over axes " << warpfold::to_string(extents(work.axes));
  if (work.exact) text << ", exact";
  if (work.skip_nan) text << ", skip_nan";
  if (work.correction != 0) text << ", correction " << work.correction;
  if (work.ord != 2) text << ", ord " << work.ord;
  if (work.empty) text << ", empty " << *work.empty;
  text << operand_line("input", work.input);
  if (work.partner) text << operand_line(work.op == reduction::dot ? "partner" : "weights", *work.partner);
  if (work.where) text << operand_line("where", *work.where);
  if (work.offsets) text << operand_line("offsets", *work.offsets);
  if (work.by) text << operand_line("by", work.by->labels);
  if (work.groups)
    text << operand_line("order", work.groups->order) << operand_line("offsets", work.groups->offsets);
  if (work.windows)
    text << operand_line("begins", work.windows->begins) << operand_line("ends", work.windows->ends);
  text << operand_line("output", work.result_type(), work.output_layout());
  return text.str();
}

}  // namespace warpfold::test
