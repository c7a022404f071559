#include "support/scan_reference.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <span>

#include "support/reference.hpp"

namespace warpfold::test {
namespace {

// Turns each value into the tree over it and all before it. Once that holds within blocks of `half`, the last
// of a block is its total, and the left sibling of every prefix in the block that follows.
template <class A, class Combine>
void scan_by_the_tree(std::span<A> values, Combine combine) {
  for (std::size_t half = 1; half < values.size(); half *= 2) {
    for (std::size_t start = half; start < values.size(); start += 2 * half) {
      const A left = values[start - 1];
      for (A& right : values.subspan(start, std::min(half, values.size() - start)))
        right = combine(left, right);
    }
  }
}

template <class A>
void scan_arithmetic(signature types, std::span<uint64_t> bits) {
  std::vector<A> values(bits.size());
  std::ranges::transform(bits, values.begin(),
                         [&](uint64_t each) { return to_accumulator<A>(types.input, each); });
  types.op == reduction::sum ? scan_by_the_tree<A>(values, std::plus{})
                             : scan_by_the_tree<A>(values, std::multiplies{});
  std::ranges::transform(values, bits.begin(), [&](A each) { return encode(types.result, each); });
}

// The extreme of a prefix is that of its last value and the extreme before.
void scan_extremes(signature types, std::span<uint64_t> bits) {
  sample pair{types.input, {bits[0], bits[0]}, {}, {1, 1}, 2};
  for (uint64_t& each : bits) {
    pair.values[1] = each;
    each = pair.values[0] = reference_bits(types.op, types.result, pair);
  }
}

// One segment's values become its results. `scan` is the plain inclusive scan.
template <class T, class Scan>
void scan_segment(scan_mode mode, T identity, std::span<T> values, const Scan& scan) {
  if (values.empty()) return;
  if (mode.reverse) std::ranges::reverse(values);
  scan(values);
  if (mode.exclusive) {
    std::shift_right(values.begin(), values.end(), 1);
    values[0] = identity;
  }
  if (mode.reverse) std::ranges::reverse(values);
}

// The call's results for these values of its input. Both are in row-major order.
template <class T, class Scan>
std::vector<T> scan_every_segment(const scan_call& work, const std::vector<T>& values, T identity,
                                  const Scan& scan) {
  const extents& shape = work.input.where().shape;
  const int axis = work.axis_from_0();
  const int64_t length = shape[axis];
  const std::vector<uint64_t> cuts = work.offsets ? work.offsets->elements()
                                     : work.keys  ? offsets_of_runs(*work.keys)
                                                  : std::vector<uint64_t>{0, static_cast<uint64_t>(length)};

  // In row-major order both arrays are (outer, their length, inner).
  const int64_t outer = dense(std::span(shape.begin(), axis)).size();
  const int64_t inner = dense(std::span(shape.begin() + axis + 1, shape.end())).size();
  const int64_t result_length = length + (work.mode.include_initial ? 1 : 0);
  const int64_t first = work.mode.reverse ? 0 : result_length - length;
  std::vector<T> results(outer * result_length * inner, identity);
  std::vector<T> line(length);
  for (int64_t block = 0; block < outer; ++block) {
    for (int64_t column = 0; column < inner; ++column) {
      for (int64_t i = 0; i < length; ++i) line[i] = values[(block * length + i) * inner + column];
      for (std::size_t cut = 1; cut < cuts.size(); ++cut)
        scan_segment(work.mode, identity, std::span(line.data() + cuts[cut - 1], line.data() + cuts[cut]),
                     scan);
      for (int64_t i = 0; i < length; ++i)
        results[(block * result_length + first + i) * inner + column] = line[i];
    }
  }
  return results;
}

}  // namespace

std::vector<uint64_t> reference_bits(const scan_call& work) {
  const signature types = {reduction_of(work.op), work.input.type(), work.result_type()};
  const uint64_t identity = reference_bits(types.op, types.result, {types.input, {}, {}, {}});
  return scan_every_segment(work, work.input.elements(), identity, [&](std::span<uint64_t> bits) {
    if (needs_a_value(types.op)) return scan_extremes(types, bits);
    if (!is_float(types.result)) return scan_arithmetic<uint64_t>(types, bits);
    types.result == dtype::float64 ? scan_arithmetic<double>(types, bits)
                                   : scan_arithmetic<float>(types, bits);
  });
}

std::vector<plain_complex> cumulative_products(const scan_call& work,
                                               const std::vector<plain_complex>& values) {
  return scan_every_segment(work, values, plain_complex{1, 0}, [](std::span<plain_complex> segment) {
    scan_by_the_tree(segment, std::multiplies{});
  });
}

std::vector<uint64_t> selected_values(const array& input, const array& mask) {
  const std::vector<uint64_t> values = input.elements();
  const std::vector<uint64_t> flags = mask.elements();
  std::vector<uint64_t> kept;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (flags[i] != 0) kept.push_back(values[i]);
  }
  return kept;
}

std::vector<uint64_t> offsets_of_runs(const array& keys) {
  const auto same = [&](uint64_t left, uint64_t right) {
    const number a = decode(keys.type(), left);
    const number b = decode(keys.type(), right);
    return a == b || (std::isnan(a) && std::isnan(b));
  };
  const std::vector<uint64_t> bits = keys.elements();
  std::vector<uint64_t> offsets = {0};
  for (std::size_t i = 1; i <= bits.size(); ++i) {
    if (i == bits.size() || !same(bits[i - 1], bits[i])) offsets.push_back(i);
  }
  return offsets;
}

}  // namespace warpfold::test
