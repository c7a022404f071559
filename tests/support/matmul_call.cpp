#include "support/matmul_call.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "support/plain_tree.hpp"
#include "support/random_rows.hpp"
#include "support/random_values.hpp"
#include "warpfold/core/matmul.hpp"

namespace warpfold::test {
namespace {

// The values of an operand for every matrix of the batch, with the inner axis last.
template <class A>
std::vector<A> lines_of(const array& operand, bool is_b, extents shape) {
  layout where = operand.where();
  if (const int last = where.rank() - 1; is_b && last > 0) {
    std::swap(where.shape[last - 1], where.shape[last]);
    std::swap(where.strides[last - 1], where.strides[last]);
  }
  shape.push_back(where.rank() > 1 ? where.shape[where.rank() - 2] : 1);
  shape.push_back(where.shape.back());
  std::vector<A> values;
  for (const int64_t place : where.repeated_to(shape).places())
    values.push_back(decode<A>(operand.type(), operand.get(place)));
  return values;
}

template <class A>
std::vector<uint64_t> plain_product(const product_call& work) {
  constexpr int64_t run_length = 128;  // As docs/matmul.md says.
  extents batch = work.output.shape;
  const auto take_last_axis_for = [&](const array& operand) -> int64_t {
    if (operand.where().rank() == 1) return 1;
    const int64_t extent = batch.back();
    batch.erase(batch.size() - 1);
    return extent;
  };
  const int64_t columns = take_last_axis_for(work.b);
  const int64_t rows = take_last_axis_for(work.a);
  const int64_t inner = work.a.where().shape.back();
  const std::vector<A> a = lines_of<A>(work.a, false, batch);
  const std::vector<A> b = lines_of<A>(work.b, true, batch);

  std::vector<uint64_t> bits;
  for (int64_t i = 0; i < work.output.size(); ++i) {
    const int64_t row = i / columns;
    const int64_t column = row / rows * columns + i % columns;
    const auto chain = [&](int64_t run) {
      A sum = 0;
      for (int64_t k = run * run_length; k < std::min(inner, (run + 1) * run_length); ++k)
        sum = std::fma(a[row * inner + k], b[column * inner + k], sum);
      return sum;
    };
    bits.push_back(
        float_bits(work.a.type(), plain_tree<A>((inner + run_length - 1) / run_length, chain) + A{0}));
  }
  return bits;
}

// Row-major, transposed or anything at all, which may repeat its values along an axis.
layout any_operand_layout(const extents& shape, random_source& random) {
  const int rank = shape.size();
  if (random.chance(0.3)) {
    const layout where = scrambled(shape, random);
    return random.chance(0.2) ? where.broadcast(random.below(rank)) : where;
  }
  std::vector<int> order(rank);
  for (int axis = 0; axis < rank; ++axis) order[axis] = axis;
  if (rank > 1 && random.chance(0.5)) std::swap(order[rank - 2], order[rank - 1]);
  return dense(shape).stored_as(order).shifted(random.chance(0.2) ? 1 : 0);
}

}  // namespace

std::string to_string(const product_call& work) {
  return "matmul of " + std::string(name(work.a.type())) + ' ' + to_string(work.a.where()) + " and " +
         to_string(work.b.where()) + " into " + to_string(work.output);
}

std::vector<uint64_t> reference_bits(const product_call& work) {
  return work.a.type() == dtype::float64 ? plain_product<double>(work) : plain_product<float>(work);
}

product_call random_product(dtype type, const layout& a, const layout& b, random_source& random) {
  return {random_floats(type, a, 1, 0, random), random_floats(type, b, 1, 0, random),
          dense(matmul_shape(a.shape, b.shape))};
}

product_call arbitrary_product(uint64_t seed, int64_t most) {
  random_source random(seed);
  int64_t left = 8 * most;
  const auto extent = [&](int64_t limit) -> int64_t {
    if (random.chance(0.01)) return 0;
    const auto greatest = static_cast<double>(std::clamp<int64_t>(left, 1, limit));
    const auto drawn = static_cast<int64_t>(std::pow(greatest + 1, random.fraction()));
    left /= drawn;
    return drawn > 4 && random.chance(0.5) ? drawn / 4 * 4 : drawn;
  };
  const int64_t inner = extent(most);
  extents a;
  extents b;
  for (int axes = random.pick({0, 0, 1, 1, 2, 3}); axes > 0; --axes) {
    const int64_t size = extent(4);
    if (!a.empty() || random.chance(0.8)) a.push_back(random.chance(0.25) ? 1 : size);
    if (!b.empty() || random.chance(0.6)) b.push_back(random.chance(0.25) ? 1 : size);
  }
  if (!a.empty() || random.chance(0.9)) a.push_back(extent(600));
  a.push_back(inner);
  const bool has_columns = !b.empty() || random.chance(0.9);
  b.push_back(inner);
  if (has_columns) b.push_back(extent(3000));

  const dtype type = random.chance(0.4) ? dtype::float32 : random.pick(float_dtypes);
  const layout of_a = any_operand_layout(a, random);
  product_call work = random_product(type, of_a, any_operand_layout(b, random), random);
  if (random.chance(0.3)) work.output = scrambled(work.output.shape, random);
  if (random.chance(0.1)) sprinkle_special_values(work.a, 0.5 / static_cast<double>(inner + 1), random);
  return work;
}

}  // namespace warpfold::test
