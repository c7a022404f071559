#include "support/reference.hpp"

#include <cmath>
#include <numeric>
#include <utility>

#include "support/group_reference.hpp"

namespace warpfold::test {
namespace {

// The places of one operand's elements, as the sum of a part from the reduced axes and one from the others.
struct split_places {
  std::vector<int64_t> kept;
  std::vector<int64_t> reduced;
};

split_places split(const call& work, const std::optional<layout>& operand) {
  if (!operand) return {};
  const layout whole = operand->repeated_to(work.shape());
  layout kept;
  layout reduced;
  for (int axis = 0; axis < whole.rank(); ++axis) {
    layout& part = reduces(work.axes, axis, whole.rank(), work.divided()) ? reduced : kept;
    part.shape.push_back(whole.shape[axis]);
    part.strides.push_back(whole.strides[axis]);
  }
  kept.shift = whole.shift;
  return {kept.places(), reduced.places()};
}

// Part k has the positions order[begins[k]] up to order[ends[k]]. A call that is not divided has one part.
struct part_list {
  std::vector<uint64_t> order;
  std::vector<uint64_t> begins;
  std::vector<uint64_t> ends;
};

part_list parts_of(const call& work, std::size_t length) {
  const auto cut = [](const std::vector<uint64_t>& order, const std::vector<uint64_t>& offsets) {
    return part_list{order, {offsets.begin(), offsets.end() - 1}, {offsets.begin() + 1, offsets.end()}};
  };
  if (work.groups) return cut(work.groups->order.elements(), work.groups->offsets.elements());
  if (work.by) {
    const sorted_labels sorted = sort_by_label(*work.by);
    return cut(sorted.order, sorted.offsets);
  }
  std::vector<uint64_t> order(length);
  std::iota(order.begin(), order.end(), 0);
  if (work.windows) return {order, work.windows->begins.elements(), work.windows->ends.elements()};
  return cut(order, work.offsets ? work.offsets->elements() : std::vector<uint64_t>{0, length});
}

// How many outputs lie between one part and the next, in row-major order.
std::size_t outputs_per_step(const call& work) {
  const extents shape = work.shape();
  std::size_t count = 1;
  bool follows_parts = !work.divided();
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (reduces(work.axes, axis, shape.size(), work.divided())) {
      follows_parts = true;
    } else if (follows_parts) {
      count *= shape[axis];
    }
  }
  return count;
}

// sum, mean, prod, sum_of_squares or dot in the accumulator type A, before any division.
template <class A>
A total(reduction op, const sample& from) {
  std::vector<std::optional<A>> leaves(from.values.size());
  for (std::size_t i = 0; i < leaves.size(); ++i) {
    if (from.kept[i] == 0) continue;
    A leaf = to_accumulator<A>(from.type, from.values[i]);
    if (op == reduction::sum_of_squares) leaf *= leaf;
    if (from.partner_type) leaf *= to_accumulator<A>(*from.partner_type, from.partners[i]);
    leaves[i] = leaf;
  }
  if (op == reduction::prod) return tree(std::move(leaves), std::multiplies{}).value_or(1);
  return tree(std::move(leaves), std::plus{}).value_or(0);
}

uint64_t arithmetic(reduction op, dtype result, const sample& from) {
  if (!is_float(result)) return truncated(result, total<uint64_t>(op, from));
  const auto total_of = [&](const sample& terms) -> double {
    return result == dtype::float64 ? total<double>(op, terms) : total<float>(op, terms);
  };
  if (op != reduction::mean) return encode(result, total_of(from));
  const double divisor = from.partner_type ? total_of({*from.partner_type, from.partners, {}, from.kept})
                                           : static_cast<double>(from.count);
  return encode(result, total_of(from) / divisor);
}

// The index of the first NaN, else of the first least or greatest value, else -1.
int64_t find_extreme(const sample& from, bool greatest, bool zeros_differ) {
  int64_t index = -1;
  number best = 0;
  for (int64_t i = 0; i < std::ssize(from.values); ++i) {
    if (from.kept[i] == 0) continue;
    const number value = decode(from.type, from.values[i]) * (greatest ? 1 : -1);
    if (std::isnan(value)) return i;
    if (index < 0 || value > best ||
        (zeros_differ && value == best && std::signbit(best) && !std::signbit(value))) {
      index = i;
      best = value;
    }
  }
  return index;
}

uint64_t extreme(const sample& from, bool greatest) {
  const int64_t index = find_extreme(from, greatest, true);
  if (index < 0) return encode(from.type, greatest ? lowest_of(from.type) : highest_of(from.type));
  return encode(from.type, decode(from.type, from.values[index]));
}

int64_t index_of_extreme(const sample& from, bool greatest) {
  const int64_t index = find_extreme(from, greatest, false);
  return index < 0 || from.indices.empty() ? index : from.indices[index];
}

int64_t nonzero(const sample& from) {
  int64_t count = 0;
  for (std::size_t i = 0; i < from.values.size(); ++i) {
    count += from.kept[i] != 0 && decode<double>(from.type, from.values[i]) != 0 ? 1 : 0;
  }
  return count;
}

}  // namespace

void for_each_sample(const call& work, const std::function<void(const sample&)>& visit) {
  const auto layout_of = [](const std::optional<array>& operand) {
    return operand ? std::optional(operand->where()) : std::nullopt;
  };
  const split_places input = split(work, work.input.where());
  const split_places partner = split(work, layout_of(work.partner));
  const split_places mask = split(work, layout_of(work.where));
  const part_list parts = parts_of(work, input.reduced.size());

  sample from{work.input.type(), {}, {}, {}};
  if (work.partner) from.partner_type = work.partner->type();
  const auto skipped = [&](dtype type, uint64_t bits) {
    return work.skip_nan && std::isnan(decode<double>(type, bits));
  };
  const auto gather = [&](std::size_t output, std::size_t part) {
    const std::size_t length = parts.ends[part] - parts.begins[part];
    from.values.resize(length);
    from.partners.resize(work.partner ? length : 0);
    from.kept.resize(length);
    from.indices.resize(work.by || work.groups ? length : 0);
    from.count = 0;
    for (std::size_t i = 0; i < length; ++i) {
      const uint64_t position = parts.order[parts.begins[part] + i];
      const auto place = [&](const split_places& in) { return in.kept[output] + in.reduced[position]; };
      from.values[i] = work.input.get(place(input));
      if (work.partner) from.partners[i] = work.partner->get(place(partner));
      if (!from.indices.empty()) from.indices[i] = static_cast<int64_t>(position);
      const bool left_out = (work.where && work.where->get(place(mask)) == 0) ||
                            skipped(from.type, from.values[i]) ||
                            (work.partner && skipped(work.partner->type(), from.partners[i]));
      from.kept[i] = left_out ? 0 : 1;
      from.count += from.kept[i];
    }
  };
  const std::size_t step = outputs_per_step(work);
  for (std::size_t first = 0; first < input.kept.size(); first += step) {
    for (std::size_t part = 0; part < parts.begins.size(); ++part) {
      for (std::size_t output = first; output < first + step; ++output) {
        gather(output, part);
        visit(from);
      }
    }
  }
}

bool has_error_bound(reduction op) {
  return op == reduction::var || op == reduction::std || op == reduction::norm || op == reduction::logsumexp;
}

uint64_t reference_bits(reduction op, dtype result, const sample& from) {
  switch (op) {
    case reduction::min: return extreme(from, false);
    case reduction::max: return extreme(from, true);
    case reduction::argmin: return index_of_extreme(from, false);
    case reduction::argmax: return index_of_extreme(from, true);
    case reduction::all: return nonzero(from) == from.count ? 1 : 0;
    case reduction::any: return nonzero(from) > 0 ? 1 : 0;
    case reduction::count_nonzero: return nonzero(from);
    default: return arithmetic(op, result, from);
  }
}

uint64_t norm_bits(double ord, dtype result, const sample& from) {
  std::vector<std::optional<double>> sizes(from.values.size());
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    if (from.kept[i] != 0) sizes[i] = std::abs(decode<double>(from.type, from.values[i]));
  }
  const auto combine = [&](double left, double right) {
    if (ord == 1) return left + right;
    return std::isnan(left) || left > right ? left : right;
  };
  return encode(result, tree(std::move(sizes), combine).value_or(0));
}

}  // namespace warpfold::test
