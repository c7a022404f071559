#include "support/recurrence_call.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>
#include <utility>

#include "support/compare.hpp"
#include "support/random_call.hpp"
#include "support/random_scan.hpp"
#include "support/random_values.hpp"

namespace warpfold::test {
namespace {

// The gaps are NaNs, which spoil any result that they reach.
template <class Draw>
array drawn_floats(dtype type, const layout& where, const Draw& draw) {
  array values(type, where, 0xff);
  for (const int64_t place : where.places()) values.set(place, encode(type, draw()));
  return values;
}

array random_terms(dtype type, const layout& where, random_source& random) {
  return drawn_floats(type, where, [&] { return 2 * random.fraction() - 1; });
}

// Their products stay near 1 in size, so that a wrong carry shows however far it has come.
array random_factors(dtype type, const layout& where, int64_t length, random_source& random) {
  const double spread = 1 / std::sqrt(static_cast<double>(length + 4));
  return drawn_floats(type, where, [&] {
    return (random.chance(0.25) ? -1 : 1) * (1 + spread * (2 * random.fraction() - 1));
  });
}

template <class Real>
struct plain_map {
  Real a;
  Real b;
};

template <class Real>
plain_map<Real> composed(const plain_map<Real>& earlier, const plain_map<Real>& later) {
  return {earlier.a * later.a, std::fma(later.a, earlier.b, later.b)};
}

// The tree over each prefix: the subtrees that the bits of its length give, combined from the right.
template <class Real>
std::vector<Real> tree_recurrence(const std::vector<plain_map<Real>>& maps) {
  std::vector<Real> results;
  std::vector<plain_map<Real>> subtrees;
  for (std::size_t count = 1; count <= maps.size(); ++count) {
    plain_map<Real> last = maps[count - 1];
    for (std::size_t size = 1; (count & size) == 0; size *= 2) {
      last = composed(subtrees.back(), last);
      subtrees.pop_back();
    }
    subtrees.push_back(last);
    for (std::size_t i = subtrees.size() - 1; i > 0; --i) last = composed(subtrees[i - 1], last);
    results.push_back(last.b);
  }
  return results;
}

// In row-major order, after broadcasting.
template <class Real>
std::vector<Real> reals_of(const array& values, const extents& shape) {
  std::vector<Real> reals;
  for (const int64_t place : values.where().repeated_to(shape).places())
    reals.push_back(decode<Real>(values.type(), values.get(place)));
  return reals;
}

template <class Real>
std::vector<uint64_t> recurrence_bits(const recurrence_call& work) {
  const recurrence_case& form = work.form;
  std::vector<uint64_t> wanted(form.b.size());
  const extents& shape = form.b.shape;
  if (form.b.size() == 0) return wanted;
  const std::vector<Real> b = reals_of<Real>(work.b, shape);
  const std::vector<Real> a =
      work.a ? reals_of<Real>(*work.a, shape) : std::vector(b.size(), static_cast<Real>(work.a_number));
  const std::vector<Real> initial =
      work.initial ? reals_of<Real>(*work.initial, form.initial_shape()) : std::vector<Real>();
  int64_t inner = 1;
  for (int axis = form.axis + 1; axis < shape.size(); ++axis) inner *= shape[axis];

  // In row-major order the sequences of one column follow each other, whether offsets or outer axes part
  // them.
  const int64_t length = shape[form.axis];
  const std::vector<int64_t> lengths =
      form.segments.value_or(std::vector<int64_t>(std::ssize(b) / inner / length, length));
  for (int64_t column = 0; column < inner; ++column) {
    int64_t start = 0;
    for (int64_t sequence = 0; sequence < std::ssize(lengths); start += lengths[sequence++]) {
      const int64_t count = lengths[sequence];
      if (count == 0) continue;
      const auto index = [&](int64_t i) {
        return (start + (form.reverse ? count - 1 - i : i)) * inner + column;
      };
      std::vector<plain_map<Real>> maps(count);
      for (int64_t i = 0; i < count; ++i) maps[i] = {a[index(i)], b[index(i)]};
      if (work.initial) maps[0].b = std::fma(maps[0].a, initial[sequence * inner + column], maps[0].b);
      if (form.initial_number)
        maps[0].b = std::fma(maps[0].a, static_cast<Real>(*form.initial_number), maps[0].b);
      const std::vector<Real> results = tree_recurrence(maps);
      for (int64_t i = 0; i < count; ++i) wanted[index(i)] = encode(form.result_type(), results[i]);
    }
  }
  return wanted;
}

// The output takes the place of `a` or `b`, if that has its shape and size of element and repeats no value.
void put_in_place(recurrence_case& form, written_over wanted) {
  const std::optional<layout> below = wanted == written_over::a ? form.a : form.b;
  const dtype type = wanted == written_over::a ? form.a_type.value_or(form.type) : form.type;
  if (below && below->shape == form.b.shape && type == form.result_type() &&
      std::ranges::count(below->strides, 0) == 0)
    form.in_place = wanted;
}

// A plain one has whole aligned rows of one type, for which a GPU has a kernel of its own.
recurrence_case random_recurrence_case(int64_t most, random_source& random) {
  const bool is_plain = random.chance(0.35);
  const scan_geometry shape = random_scan_geometry(most, random);
  recurrence_case form = {.b = shape.input,
                          .axis = (shape.axis + shape.input.rank()) % shape.input.rank(),
                          .type = random.pick(float_dtypes),
                          .segments = shape.segments,
                          .reverse = random.chance(0.5)};
  if (is_plain) {
    const int64_t length = 8 * (1 + random.below(random_extent(most / 8 + 1, random)));
    form.b = dense({random_extent(most / length + 1, random), length});
    form.axis = 1;
    form.segments.reset();
  }
  const extents& whole = form.b.shape;
  const auto any_layout = [&](const extents& of) { return is_plain ? dense(of) : random_layout(of, random); };
  const auto any_type = [&] {
    return is_plain || random.chance(0.5) ? form.type : random.pick(float_dtypes);
  };
  if (random.chance(0.75)) {
    form.a = any_layout(random.chance(0.6) ? whole : random_broadcast_shape(whole, random));
    form.a_type = any_type();
  }
  if (random.chance(0.4)) {
    form.initial = any_layout(random_broadcast_shape(form.initial_shape(), random));
    form.initial_type = random.pick(float_dtypes);
  } else if (random.chance(0.3)) {
    form.initial_number = random.pick({0.1, -0.0, -3.0});
  }
  const dtype wider = form.a_type == dtype::float64 ? dtype::float64 : any_type();
  if (size_of(wider) > size_of(form.type)) form.result = wider;
  form.output = is_plain || !shape.scrambles_output ? dense(whole) : scrambled(whole, random);
  if (random.chance(0.3)) put_in_place(form, random.pick({written_over::a, written_over::b}));
  return form;
}

}  // namespace

extents recurrence_case::initial_shape() const {
  extents shape = b.shape;
  if (segments) {
    shape[0] = std::ssize(*segments);
  } else {
    shape.erase(axis);
  }
  return shape;
}

std::string to_string(const recurrence_case& work) {
  std::ostringstream text;
  text << "linear_recurrence of " << name(work.type) << " into " << name(work.result_type()) << " along axis "
       << work.axis << (work.reverse ? ", reverse" : "")
       << (work.in_place != written_over::nothing ? ", in place" : "") << "\n  b       " << to_string(work.b);
  if (work.a) text << "\n  a       " << to_string(*work.a) << ", " << name(work.a_type.value_or(work.type));
  if (work.initial) text << "\n  initial " << to_string(*work.initial);
  if (work.initial_number) text << "\n  initial " << *work.initial_number;
  if (work.segments) text << "\n  " << work.segments->size() << " segments";
  if (work.output) text << "\n  output  " << to_string(*work.output);
  return text.str();
}

std::string to_string(const recurrence_call& work) { return to_string(work.form); }

array recurrence_call::output() const {
  if (form.in_place == written_over::nothing)
    return guarded_output(form.result_type(), form.output.value_or(form.b));
  return guarded_copy(form.in_place == written_over::a ? a.value() : b);
}

void recurrence_call::load_onto(stage& on) const {
  recurrence_options options = {.axis = form.axis, .reverse = form.reverse};
  if (offsets) options.offsets = on.upload(*offsets);
  if (initial) options.initial = input_view(on.upload(*initial));
  if (form.initial_number) options.initial = *form.initial_number;
  const array_or_number factors = a ? array_or_number(input_view(on.upload(*a))) : a_number;
  on.prepare({output()}, [factors, terms = on.upload(b), options, in_place = form.in_place](
                             const std::vector<output_view>& results, const launch_options& launch) {
    const output_view& place = results[0];
    linear_recurrence(in_place == written_over::a ? array_or_number(input_view(place)) : factors,
                      in_place == written_over::b ? place : terms, place, with_launch(options, launch));
  });
}

testing::AssertionResult are_right(const recurrence_call& work,
                                   const std::vector<std::vector<uint64_t>>& results) {
  const dtype result = work.form.result_type();
  return have_bits(work, result, results[0],
                   result == dtype::float64 ? recurrence_bits<double>(work) : recurrence_bits<float>(work));
}

recurrence_call random_recurrence(const recurrence_case& form, random_source& random) {
  const int64_t length = form.b.shape[form.axis];
  recurrence_call work = {form, 1 - random.fraction() / static_cast<double>(length + 1),
                          random_terms(form.type, form.b, random)};
  if (form.a) work.a = random_factors(form.a_type.value_or(form.type), *form.a, length, random);
  if (form.initial) work.initial = random_terms(form.initial_type.value_or(form.type), *form.initial, random);
  if (form.segments)
    work.offsets = offsets_of(*form.segments, random.pick({dtype::int32, dtype::int64}), random.pick({1, 2}));
  return work;
}

recurrence_call arbitrary_recurrence(uint64_t seed, int64_t most) {
  random_source random(seed);
  recurrence_call work = random_recurrence(random_recurrence_case(most, random), random);
  if (random.chance(0.2)) {
    const double share = 1 / static_cast<double>(work.form.b.shape[work.form.axis] + 1);
    sprinkle_special_values(work.b, share, random);
    if (work.a) sprinkle_special_values(*work.a, share, random);
  }
  return work;
}

recurrence_stage::recurrence_stage(const recurrence_case& work, device_id device, random_source& random)
    : work_(random_recurrence(work, random)), stage_(device) {
  upload();
}

void recurrence_stage::upload() {
  stage_.load(work_);
  synchronize(stage_.device());
}

std::string recurrence_stage::plan() const {
  call_plan found{};
  launch({.dry_run = &found});
  return found.text;
}

testing::AssertionResult recurrence_stage::is_right() const try {
  return are_right(work_, stage_.collect()) << "\n  " << plan();
} catch (const std::exception& thrown) {
  return failure(work_, thrown.what());
}

testing::AssertionResult recurrence_stage::keeps_its_guards() const try {
  static_cast<void>(stage_.collect());
  return testing::AssertionSuccess();
} catch (const std::exception& thrown) {
  return failure(work_, thrown.what());
}

}  // namespace warpfold::test
