#include "support/reference.hpp"

#include <cmath>
#include <utility>

namespace warpfold::test {
namespace {

// The places of one operand's elements, as the sum of a part from the reduced axes and one from the others.
struct split_places {
  std::vector<int64_t> kept;
  std::vector<int64_t> reduced;
};

split_places split(const call& work, const std::optional<layout>& operand) {
  if (!operand) return {};
  const extents& shape = work.input.where().shape;
  layout kept;
  layout reduced;
  for (int axis = 0; axis < shape.size(); ++axis) {
    const int own = axis - shape.size() + operand->rank();  // A mask may broadcast.
    layout& part = (work.offsets ? axis == 0 : reduces(work.axes, axis, shape.size())) ? reduced : kept;
    part.shape.push_back(shape[axis]);
    part.strides.push_back(own < 0 || operand->shape[own] == 1 ? 0 : operand->strides[own]);
  }
  kept.shift = operand->shift;
  return {kept.places(), reduced.places()};
}

// sum, mean, prod, sum_of_squares or dot in the accumulator type A, before any division.
template <class A>
A total(reduction op, const sample& from) {
  std::vector<std::optional<A>> leaves(from.values.size());
  for (std::size_t i = 0; i < leaves.size(); ++i) {
    if (from.kept[i] == 0) continue;
    A leaf = to_accumulator<A>(from.type, from.values[i]);
    if (op == reduction::sum_of_squares) leaf *= leaf;
    if (op == reduction::dot) leaf *= to_accumulator<A>(from.type, from.partners[i]);
    leaves[i] = leaf;
  }
  if (op == reduction::prod) return tree(std::move(leaves), std::multiplies{}).value_or(1);
  return tree(std::move(leaves), std::plus{}).value_or(0);
}

uint64_t arithmetic(reduction op, dtype result, const sample& from) {
  if (!is_float(result)) return truncated(result, total<uint64_t>(op, from));
  const double value = result == dtype::float64 ? total<double>(op, from) : total<float>(op, from);
  return encode(result, op == reduction::mean ? value / static_cast<double>(from.count) : value);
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
  const std::vector<uint64_t> cuts =
      work.offsets ? work.offsets->elements() : std::vector<uint64_t>{0, input.reduced.size()};

  sample from{work.input.type(), {}, {}, {}};
  const auto skipped = [&](uint64_t bits) {
    return work.skip_nan && std::isnan(decode<double>(from.type, bits));
  };
  for (std::size_t segment = 0; segment + 1 < cuts.size(); ++segment) {
    const std::size_t length = cuts[segment + 1] - cuts[segment];
    from.values.resize(length);
    from.partners.resize(work.partner ? length : 0);
    from.kept.resize(length);
    for (std::size_t output = 0; output < input.kept.size(); ++output) {
      from.count = 0;
      for (std::size_t i = 0; i < length; ++i) {
        const auto place = [&](const split_places& in) {
          return in.kept[output] + in.reduced[cuts[segment] + i];
        };
        from.values[i] = work.input.get(place(input));
        if (work.partner) from.partners[i] = work.partner->get(place(partner));
        const bool left_out = (work.where && work.where->get(place(mask)) == 0) || skipped(from.values[i]) ||
                              (work.partner && skipped(from.partners[i]));
        from.kept[i] = left_out ? 0 : 1;
        from.count += from.kept[i];
      }
      visit(from);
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
    case reduction::argmin: return find_extreme(from, false, false);
    case reduction::argmax: return find_extreme(from, true, false);
    case reduction::all: return nonzero(from) == from.count ? 1 : 0;
    case reduction::any: return nonzero(from) > 0 ? 1 : 0;
    case reduction::count_nonzero: return nonzero(from);
    default: return arithmetic(op, result, from);
  }
}

}  // namespace warpfold::test
