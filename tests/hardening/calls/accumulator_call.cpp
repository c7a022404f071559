#include "hardening/calls/accumulator_call.hpp"

#include <functional>
#include <span>
#include <string_view>

#include "hardening/calls/complex_call.hpp"
#include "support/exact_calls.hpp"
#include "support/exact_reference.hpp"
#include "support/random_groups.hpp"
#include "support/random_values.hpp"

namespace warpfold::test {
namespace {

dtype accumulator_type(const call& step) {
  if (!step.partner || step.partner->type() == step.input.type()) return step.input.type();
  return step.op == reduction::mean ? type_of_pair(step.input.type(), step.partner->type()) : dtype::float64;
}

// ExactSum::add takes no segments, windows or sorted groups, which the C interface does.
void add_to(const ExactSum& sum, const reduce_operands& step) {
  const wf_exact_field field = {sum.words().data(),
                                detail::to_c(sum.device()),
                                static_cast<wf_exact_kind>(sum.kind()),
                                static_cast<wf_dtype>(sum.dtype()),
                                sum.shape().size(),
                                sum.shape().data()};
  reduce_options options = step.options;
  options.correction = 0;
  options.stream = sum.stream();
  const std::vector<wf_array> inputs = detail::to_c(step.inputs);
  detail::with_c_options(options, [&](const wf_reduce_options& c_options) {
    detail::check(
        wf_exact_field_add(&field, inputs.data(), static_cast<std::int32_t>(inputs.size()), &c_options));
  });
}

void append(sample& to, const sample& from) {
  to.values.insert(to.values.end(), from.values.begin(), from.values.end());
  to.partners.insert(to.partners.end(), from.partners.begin(), from.partners.end());
  to.kept.insert(to.kept.end(), from.kept.begin(), from.kept.end());
  to.count += from.count;
}

// A cell takes up to 2 KiB, so a field has far fewer cells than a call has values.
geometry random_field_geometry(int64_t most, random_source& random) {
  using enum part_kind;
  const part_kind parts = random_part_kind(random);
  const double choice = random.fraction();
  while (true) {
    geometry shape = random_divided_geometry(parts, most, random);
    if (parts == none && choice < 0.25) shape.axes = axis_list::all();
    if (parts == none && choice > 0.7) shape.axes = axis_list();
    const extents cells = shape.output_shape();
    shape.output = random.chance(0.3) ? scrambled(cells, random) : dense(cells);
    if (dense(cells).size() <= 300 + most / 20) return shape;
  }
}

exact_kind random_kind_for(const call& step, random_source& random) {
  if (step.partner) return step.op == reduction::mean ? exact_kind::weighted : exact_kind::products;
  return random.chance(0.3) ? exact_kind::moments : exact_kind_of(step.op);
}

// A reduction of one array, a dot product, or a sum or mean with weights.
call random_first_step(geometry shape, random_source& random) {
  static const std::vector<signature> singles = exact_signatures();
  static const std::vector<pair_signature> pairs = pair_signatures(true);
  const bool wants_floats = random.chance(0.7);
  if (random.chance(0.7)) {
    signature types = random.pick(singles);
    while (wants_floats && !is_float(types.input)) types = random.pick(singles);
    return random_call(types, shape, random);
  }
  pair_signature types = random.pick(pairs);
  while (types.op == reduction::dot || (wants_floats && !(is_float(types.input) && is_float(types.partner))))
    types = random.pick(pairs);
  if (random.chance(0.5))
    shape.partner = random_layout(random_broadcast_shape(shape.input.shape, random), random);
  return random_pair_call(types, shape, random);
}

call with_other_values(call step, int64_t length, random_source& random) {
  const auto redraw = [&](array& values) {
    const layout where = random.chance(0.5) ? values.where() : random_layout(values.where().shape, random);
    values = random_values({reduction::sum, values.type(), step.result_type()}, where, length, random);
    if (step.skip_nan) sprinkle_nans(values, 0.1, random);
  };
  redraw(step.input);
  if (step.partner) redraw(*step.partner);
  if (step.where) step.where = random_mask(step.where->where(), 0.7, random);
  return step;
}

}  // namespace

void accumulator_call::load_onto(stage& on) const {
  const call& first = steps.front();
  const layout cells = first.output_layout();
  std::vector<reduce_operands> operands;
  operands.reserve(steps.size());
  for (const call& step : steps) operands.push_back(on.upload_operands(step));
  const reduction op = first.op == reduction::sum && first.partner ? reduction::dot : first.op;
  on.prepare({guarded_output(first.result_type(), cells), guarded_output(dtype::int64, dense(cells.shape)),
              guarded_output(dtype::uint64, dense({}))},
             [operands, op, type = accumulator_type(first), kind = kind, split = steps_of_first,
              is_stored = is_stored](const std::vector<output_view>& results, const launch_options& launch) {
               const device_id device = results[0].device();
               ExactSum total = ExactSum::field(results[0].shape(), type, kind, device, launch.stream);
               const ExactSum other = ExactSum::field(results[0].shape(), type, kind, device, launch.stream);
               for (std::size_t i = 0; i < operands.size(); ++i)
                 add_to(i < split ? total : other, operands[i]);
               if (is_stored) {
                 total.merge(ExactSum::from_bytes(other.to_bytes(), device, launch.stream));
               } else {
                 total.merge(other);
               }
               total.round(op, results[0], operands[0].options.correction);
               copy_bytes(device, results[1].data(), device, total.counts().data(),
                          results[1].size() * sizeof(int64_t), launch.stream);
               const std::vector<std::byte> stored = total.to_bytes();
               const uint64_t hash = std::hash<std::string_view>{}(
                   {reinterpret_cast<const char*>(stored.data()), stored.size()});
               copy_bytes(device, results[2].data(), device_id::cpu(), &hash, sizeof(hash), launch.stream);
             });
}

void total_norm_call::load_onto(stage& on) const {
  std::vector<input_view> views;
  for (const auto& [values, is_complex] : arrays) {
    const output_view place = on.upload(values);
    views.emplace_back(is_complex ? as_complex(place) : place);
  }
  on.prepare({guarded_output(result, dense({}))},
             [views, uses_accumulator = uses_accumulator](const std::vector<output_view>& results,
                                                          const launch_options& launch) {
               if (!uses_accumulator) return total_norm(views, results[0], launch);
               ExactSum total(dtype::float64, exact_kind::products, results[0].device(), launch.stream);
               total.add_squares(std::span(views).first(views.size() / 2));
               total.add_squares(std::span(views).subspan(views.size() / 2));
               total.round(reduction::norm, results[0]);
             });
}

std::string to_string(const accumulator_call& work) {
  std::string text = "two accumulators of kind " + std::to_string(static_cast<int>(work.kind)) +
                     ", of which the first takes " + std::to_string(work.steps_of_first) + " of these steps" +
                     (work.is_stored ? " and the second is stored" : "");
  for (const call& step : work.steps) text += '\n' + to_string(step);
  return text;
}

std::string to_string(const total_norm_call& work) {
  std::string text =
      (work.uses_accumulator ? "add_squares into " : "total_norm into ") + std::string(name(work.result));
  for (const auto& [values, is_complex] : work.arrays)
    text += operand_line(is_complex ? "complex" : "real", values);
  return text;
}

testing::AssertionResult are_right(const accumulator_call& work,
                                   const std::vector<std::vector<uint64_t>>& results) {
  const call& first = work.steps.front();
  std::vector<sample> cells;
  for_each_sample(first, [&](const sample& from) { cells.push_back(from); });
  for (const call& step : std::span(work.steps).subspan(1)) {
    std::size_t cell = 0;
    for_each_sample(step, [&](const sample& from) { append(cells.at(cell++), from); });
  }
  std::vector<uint64_t> expected;
  std::vector<uint64_t> counts;
  for (const sample& from : cells) {
    expected.push_back(exact_bits(first.op, first.result_type(), from, first.correction));
    counts.push_back(from.count);
  }
  if (testing::AssertionResult verdict = have_bits(work, dtype::int64, results[1], counts); !verdict)
    return verdict << ", in the counts";
  return have_bits(work, first.result_type(), results[0], expected);
}

testing::AssertionResult are_right(const total_norm_call& work,
                                   const std::vector<std::vector<uint64_t>>& results) {
  sample all = {dtype::float64, {}, {}, {}};
  for (const total_norm_call::operand& each : work.arrays) {
    for (const uint64_t bits : each.values.elements())
      all.values.push_back(std::bit_cast<uint64_t>(decode<double>(each.values.type(), bits)));
  }
  all.kept.assign(all.values.size(), 1);
  all.count = std::ssize(all.values);
  return have_bits(work, work.result, results[0], {exact_bits(reduction::norm, work.result, all, 0)});
}

accumulator_call arbitrary_accumulation(uint64_t seed, int64_t most) {
  random_source random(seed);
  const geometry shape = random_field_geometry(most / 2, random);
  const int64_t length = shape.values_per_output();
  std::vector<call> steps = {random_first_step(shape, random)};
  for (int more = random.below(4); more > 0; --more)
    steps.push_back(with_other_values(steps[0], length, random));
  for (call& step : steps) {
    step.exact = true;
    if (random.chance(0.4)) harden(step, random);
    if (random.chance(0.1)) sprinkle_special_values(step.input, 1 / static_cast<double>(length + 2), random);
  }
  return {random_kind_for(steps[0], random), steps, random.below(steps.size() + 1), random.chance(0.3)};
}

total_norm_call arbitrary_total_norm(uint64_t seed, int64_t most) {
  random_source random(seed);
  total_norm_call work = {{}, random.pick({dtype::float32, dtype::float64}), random.chance(0.3)};
  // Contiguous arrays of one type share a launch on a GPU, until there are too many.
  const int64_t count = random.chance(0.02) ? 0 : random_extent(300, random);
  const dtype usual = random.pick(float_dtypes);
  const double unusual_share = random.pick({0.0, 0.1, 1.0});
  const bool is_hard = random.chance(0.3);
  for (int64_t i = 0; i < count; ++i) {
    const bool is_usual = !random.chance(unusual_share);
    const dtype type = is_usual ? usual : random.pick(float_dtypes);
    const extents shape = random_shape(most / (i % 50 == 0 ? 4 : count) + 1, random);
    const layout where =
        is_usual ? dense(shape).shifted(random.pick({0, 0, 1, 2})) : random_layout(shape, random);
    const auto draw = [&] {
      return is_hard ? hard_values(type, where, random)
                     : random_values({reduction::norm, type, type}, where, 1, random);
    };
    total_norm_call::operand each = {draw(), !is_usual && size_of(type) >= 4 && random.chance(0.4)};
    if (each.is_complex) {
      const array imaginary = draw();
      each.values = interleaved(each.values, imaginary, random.below(2));
    }
    if (random.chance(0.1 / static_cast<double>(count))) sprinkle_special_values(each.values, 0.05, random);
    work.arrays.push_back(std::move(each));
  }
  return work;
}

}  // namespace warpfold::test
