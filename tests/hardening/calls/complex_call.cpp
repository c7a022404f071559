#include "hardening/calls/complex_call.hpp"

#include <cmath>
#include <utility>

#include "support/exact_calls.hpp"
#include "support/random_groups.hpp"
#include "support/random_rows.hpp"
#include "support/random_scan.hpp"
#include "support/random_values.hpp"
#include "support/scan_reference.hpp"

namespace warpfold::test {
namespace {

using bit_list = std::vector<uint64_t>;

constexpr std::array part_dtypes = {dtype::float32, dtype::float64};
constexpr double infinite_ord = std::numeric_limits<double>::infinity();

layout with_axis_of_parts(layout where, int64_t stride) {
  where.shape.push_back(2);
  where.strides.push_back(stride);
  return where;
}

layout layout_of_parts(layout where, int shift) {
  for (int64_t& stride : where.strides) stride *= 2;
  where.shift = 2 * where.shift + shift;
  return with_axis_of_parts(where, 1);
}

// Each element serves both parts of a value.
array repeated_for_parts(const array& values) {
  array repeated(values.type(), with_axis_of_parts(values.where(), 0));
  repeated.bytes() = values.bytes();
  return repeated;
}

bool gives_complex(reduction op) {
  return op == reduction::sum || op == reduction::mean || op == reduction::prod || op == reduction::dot;
}

bit_list side_by_side(const bit_list& real, const bit_list& imaginary) {
  bit_list both;
  for (std::size_t i = 0; i < real.size(); ++i) both.insert(both.end(), {real[i], imaginary[i]});
  return both;
}

// Each x + sign y, rounded once. A sum of two float32 rounds as if it had not passed through float64.
bit_list added(dtype type, bit_list x, int sign, const bit_list& y) {
  for (std::size_t i = 0; i < x.size(); ++i)
    x[i] = encode(type, decode<double>(type, x[i]) + sign * decode<double>(type, y[i]));
  return x;
}

// The results of the real call on other arrays.
bit_list reduced(call work, const array& input, const std::optional<array>& partner = std::nullopt) {
  work.input = input;
  work.partner = partner;
  bit_list bits;
  for_each_sample(work, [&](const sample& from) {
    bits.push_back(expected_bits(work, work.op, work.result_type(), from));
  });
  return bits;
}

// For a + bi and c + di, it is (a.c + b.d) + (a.d - b.c)i. The terms of a part that is absent are absent too.
bit_list dot_bits(const complex_reduction& work) {
  const dtype type = work.real.result_type();
  const array& a = work.real.input;
  const array& c = work.real.partner.value();
  const auto dot = [&](const array& x, const array& y) { return reduced(work.real, x, y); };
  if (!work.imaginary) return side_by_side(dot(a, c), dot(a, work.imaginary_partner.value()));
  const array& b = *work.imaginary;
  if (!work.imaginary_partner) {
    const bit_list products = dot(b, c);
    return side_by_side(dot(a, c), added(type, bit_list(products.size(), encode(type, -0.0)), -1, products));
  }
  const array& d = *work.imaginary_partner;
  return side_by_side(added(type, dot(a, c), 1, dot(b, d)), added(type, dot(a, d), -1, dot(b, c)));
}

bit_list prod_bits(const complex_reduction& work) {
  const dtype type = work.real.result_type();
  call pairs = work.real;
  pairs.partner = work.imaginary;
  bit_list bits;
  for_each_sample(pairs, [&](const sample& from) {
    std::vector<std::optional<plain_complex>> leaves(from.values.size());
    for (std::size_t i = 0; i < leaves.size(); ++i) {
      if (from.kept[i] != 0)
        leaves[i] = plain_complex{decode<double>(from.type, from.values[i]),
                                  decode<double>(from.type, from.partners[i])};
    }
    const auto empty = static_cast<double>(pairs.empty.value_or(0));
    const plain_complex product =
        tree(std::move(leaves), std::multiplies{}).value_or(plain_complex{pairs.empty ? empty : 1, empty});
    bits.insert(bits.end(), {encode(type, product.real), encode(type, product.imaginary)});
  });
  return bits;
}

// The real call that reduces the axis of the parts too.
call over_all_parts(const complex_reduction& work) {
  call real = work.real;
  const int rank = real.input.where().rank();
  real.input = interleaved(real.input, work.imaginary.value(), 0);
  real.axes = {rank};
  for (int axis = 0; axis < rank; ++axis) {
    if (reduces(work.real.axes, axis, rank, real.divided())) real.axes.push_back(axis);
  }
  if (real.where) real.where = repeated_for_parts(*real.where);
  if (work.real.by) real.by = labelling{repeated_for_parts(work.real.by->labels), work.real.by->group_count};
  real.output.reset();
  return real;
}

// The real call on each value's magnitude, which the contract defines as the float64 `norm` of its two parts.
// That is zero only if both are, and NaN if either is.
call over_magnitudes(const complex_reduction& work) {
  stage cpu(device_id::cpu());
  const bit_list magnitudes = cpu.run(call{.op = reduction::norm,
                                           .input = interleaved(work.real.input, work.imaginary.value(), 0),
                                           .result = dtype::float64,
                                           .axes = {-1}})[0];
  call real = work.real;
  real.input = array(dtype::float64, dense(work.real.input.where().shape));
  real.input.bytes() = array_of_bits(dtype::float64, magnitudes).bytes();
  return real;
}

// For a product they are small, so that it stays near 1 in size.
array random_imaginary_parts(reduction op, const array& real, int64_t length, random_source& random) {
  if (op == reduction::prod)
    return random_floats(real.type(), real.where(), 1 / std::sqrt(static_cast<double>(length + 1)), 0.0,
                         random);
  const signature types = {op == reduction::all ? reduction::count_nonzero : op, real.type(), real.type()};
  return random_values(types, real.where(), length, random);
}

complex_reduction random_complex_dot(const geometry& shape, random_source& random) {
  const bool has_real_input = random.chance(0.4);
  const dtype first = random.pick(part_dtypes);
  const dtype second =
      has_real_input ? random.pick(all_dtypes) : random.pick({first, random.pick(part_dtypes)});
  const dtype result = random.pick(result_types(reduction::dot, type_of_pair(first, second)));
  complex_reduction work = {random_pair_call({reduction::dot, first, second, result}, shape, random)};
  call& real = work.real;
  array& partner = real.partner.value();
  real.exact = has_real_input && second != dtype::int64 && second != dtype::uint64 && random.chance(0.4);
  work.imaginary = random_imaginary_parts(real.op, real.input, shape.values_per_output(), random);
  if (!has_real_input)
    work.imaginary_partner = random_imaginary_parts(real.op, partner, shape.values_per_output(), random);
  if (random.chance(0.5)) {
    std::swap(real.input, partner);
    std::swap(work.imaginary, work.imaginary_partner);
  }
  return work;
}

}  // namespace

array interleaved(const array& real, const array& imaginary, int shift) {
  array both(real.type(), layout_of_parts(real.where(), shift));
  for (int64_t place = 0, end = real.where().end(); place < end; ++place) {
    both.set(2 * place + shift, real.get(place));
    both.set(2 * place + shift + 1, imaginary.get(place));
  }
  return both;
}

output_view as_complex(const output_view& parts) {
  extents shape;
  extents strides;
  for (int axis = 0; axis + 1 < parts.rank(); ++axis) {
    shape.push_back(parts.shape()[axis]);
    strides.push_back(parts.strides()[axis] / 2);
  }
  return {parts.data(), parts.dtype() == dtype::float32 ? dtype::complex64 : dtype::complex128, shape,
          strides, parts.device()};
}

void complex_reduction::load_onto(stage& on) const {
  reduce_operands given = on.upload_operands(real);
  if (imaginary) given.inputs[0] = as_complex(on.upload(interleaved(real.input, *imaginary, shift)));
  if (imaginary_partner)
    given.inputs[1] = as_complex(on.upload(interleaved(real.partner.value(), *imaginary_partner, shift)));
  const layout where = real.output_layout();
  on.prepare(
      {guarded_output(real.result_type(), gives_complex(real.op) ? layout_of_parts(where, shift) : where)},
      [op = real.op, given](const std::vector<output_view>& results, const launch_options& launch) {
        const std::array outputs = {gives_complex(op) ? as_complex(results[0]) : results[0]};
        reduce(op, given.inputs, outputs, with_launch(given.options, launch));
      });
}

void complex_scan::load_onto(stage& on) const {
  const array parts = interleaved(real.input, imaginary, shift);
  const bool in_place = real.mode.in_place;
  on.prepare({in_place ? guarded_copy(parts)
                       : guarded_output(real.result_type(), layout_of_parts(real.output_layout(), shift))},
             [op = real.op, in_place, values = on.upload(parts), options = on.upload_options(real)](
                 const std::vector<output_view>& results, const launch_options& launch) {
               scan(op, as_complex(in_place ? results[0] : values), as_complex(results[0]),
                    with_launch(options, launch));
             });
}

void complex_product::load_onto(stage& on) const {
  on.prepare({guarded_output(real.a.type(), layout_of_parts(real.output, shift))},
             [a = on.upload(interleaved(real.a, imaginary_a, shift)),
              b = on.upload(interleaved(real.b, imaginary_b, shift))](const std::vector<output_view>& results,
                                                                      const launch_options& launch) {
               matmul(as_complex(a), as_complex(b), as_complex(results[0]),
                      with_launch(matmul_options{}, launch));
             });
}

std::string to_string(const complex_reduction& work) {
  return "complex " + to_string(work.real) + (work.imaginary ? "" : "\n  the input is real") +
         (work.real.partner && !work.imaginary_partner ? "\n  the partner is real" : "");
}
std::string to_string(const complex_scan& work) { return "complex " + to_string(work.real); }
std::string to_string(const complex_product& work) { return "complex " + to_string(work.real); }

testing::AssertionResult are_right(const complex_reduction& work, const std::vector<bit_list>& results) {
  const call& real = work.real;
  const auto are = [&](const bit_list& expected) {
    return have_bits(work, real.result_type(), results[0], expected);
  };
  if (real.op == reduction::dot) return are(dot_bits(work));
  if (real.op == reduction::prod) return are(prod_bits(work));
  if (gives_complex(real.op))
    return are(side_by_side(reduced(real, real.input), reduced(real, work.imaginary.value())));
  const bool is_two_norm = real.op == reduction::norm && real.ord == 2;
  const testing::AssertionResult verdict =
      are_right(is_two_norm ? over_all_parts(work) : over_magnitudes(work), results);
  return verdict ? verdict : failure(work, std::string("which is this ") + verdict.message());
}

testing::AssertionResult are_right(const complex_scan& work, const std::vector<bit_list>& results) {
  const dtype type = work.real.result_type();
  if (work.real.op == scan_op::sum) {
    scan_call imaginary = work.real;
    imaginary.input = work.imaginary;
    return have_bits(work, type, results[0],
                     side_by_side(reference_bits(work.real), reference_bits(imaginary)));
  }
  std::vector<plain_complex> values;
  for (const int64_t place : work.imaginary.where().places())
    values.push_back(
        {decode<double>(type, work.real.input.get(place)), decode<double>(type, work.imaginary.get(place))});
  bit_list expected;
  for (const plain_complex product : cumulative_products(work.real, values))
    expected.insert(expected.end(), {encode(type, product.real), encode(type, product.imaginary)});
  return have_bits(work, type, results[0], expected);
}

// For p + qi and r + si, it is (pr - qs) + (ps + qr)i.
testing::AssertionResult are_right(const complex_product& work, const std::vector<bit_list>& results) {
  const auto& [p, r, output] = work.real;
  const array& q = work.imaginary_a;
  const array& s = work.imaginary_b;
  const auto times = [&](const array& a, const array& b) {
    return reference_bits(product_call{a, b, work.real.output});
  };
  return have_bits(work, p.type(), results[0],
                   side_by_side(added(p.type(), times(p, r), -1, times(q, s)),
                                added(p.type(), times(p, s), 1, times(q, r))));
}

complex_reduction arbitrary_complex_reduction(uint64_t seed, int64_t most) {
  random_source random(seed);
  using enum reduction;
  const reduction op =
      random.pick({sum, sum, mean, prod, prod, dot, dot, dot, norm, norm, norm, all, any, count_nonzero});
  const double ord = op == norm ? random.pick({1.0, 2.0, infinite_ord}) : 2;
  const bool is_two_norm = op == norm && ord == 2;
  const bool takes_parts_apart = op == sum || op == mean || op == dot || is_two_norm;

  const part_kind parts =
      is_two_norm ? random.pick({part_kind::none, part_kind::labels}) : random_part_kind(random);
  geometry shape = random_divided_geometry(parts, most / 2, random);
  shape.skip_nan = shape.skip_nan && !takes_parts_apart;
  shape.gives_empty = random.chance(0.25);
  const int64_t length = shape.values_per_output();

  const dtype type = random.pick(part_dtypes);
  complex_reduction work =
      op == dot
          ? random_complex_dot(shape, random)
          : complex_reduction{random_call({op, type, random.pick(result_types(op, type))}, shape, random)};
  call& real = work.real;
  if (op != dot) {
    work.imaginary = random_imaginary_parts(op, real.input, length, random);
    if (shape.skip_nan) sprinkle_nans(*work.imaginary, 0.1, random);
    real.exact = takes_parts_apart && random.chance(0.3);
  }
  real.ord = ord;
  if (real.empty && gives_complex(op)) real.empty = random.pick<number>({0, nan});
  if (random.chance(0.25)) {
    const double share = 1 / static_cast<double>(length + 1);
    sprinkle_special_values(real.input, share, random);
    if (work.imaginary) sprinkle_special_values(*work.imaginary, share, random);
  }
  work.shift = random.pick({0, 0, 1});
  return work;
}

complex_scan arbitrary_complex_scan(uint64_t seed, int64_t most) {
  random_source random(seed);
  const reduction op = random.pick({reduction::sum, reduction::prod});
  const dtype type = random.pick(part_dtypes);
  const dtype result = op == reduction::sum ? random.pick(result_types(op, type)) : type;
  const scan_geometry shape = random_scan_geometry(most / 2, random);
  const scan_call real = random_scan({op, type, result}, random.pick(all_modes()), shape, random);
  const int64_t length = shape.input.shape[real.axis_from_0()];
  complex_scan work = {real, random_imaginary_parts(op, real.input, length, random), random.pick({0, 0, 1})};
  if (random.chance(0.25)) {
    for (array* part : {&work.real.input, &work.imaginary})
      sprinkle_special_values(*part, 1 / static_cast<double>(length + 1), random);
  }
  return work;
}

complex_product arbitrary_complex_product(uint64_t seed, int64_t most) {
  random_source random(seed);
  product_call real = arbitrary_product(random.bits(), most / 2);
  while (size_of(real.a.type()) < 4) real = arbitrary_product(random.bits(), most / 2);
  const auto like = [&](const array& part) {
    return random_floats(part.type(), part.where(), 1.0, 0.0, random);
  };
  return {real, like(real.a), like(real.b), random.pick({0, 0, 1})};
}

call arbitrary_norm_with_ord(uint64_t seed, int64_t most) {
  random_source random(seed);
  geometry shape = random_divided_geometry(random_part_kind(random), most, random);
  shape.gives_empty = random.chance(0.25);
  const dtype type = random.chance(0.5) ? random.pick(float_dtypes) : random.pick(all_dtypes);
  call work =
      random_call({reduction::norm, type, random.pick(result_types(reduction::norm, type))}, shape, random);
  work.ord = random.pick({1.0, infinite_ord});
  work.exact = work.ord != 1 && random.chance(0.2);
  if (random.chance(0.25)) harden(work, random);
  if (random.chance(0.25))
    sprinkle_special_values(work.input, 1 / static_cast<double>(shape.values_per_output() + 1), random);
  return work;
}

}  // namespace warpfold::test
