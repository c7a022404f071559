#include "support/recurrence_call.hpp"

#include <cmath>
#include <sstream>
#include <utility>

#include "support/random_call.hpp"

namespace warpfold::test {
namespace {

enum recurrence_array : std::uint8_t {
  a_array,
  b_array,
  initial_array,
  offsets_array,
  output_array,
  array_count
};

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
  text << "linear_recurrence of " << name(work.type) << " into " << name(work.result.value_or(work.type))
       << " along axis " << work.axis << (work.reverse ? ", reverse" : "")
       << (work.in_place != written_over::nothing ? ", in place" : "") << "\n  b       " << to_string(work.b);
  if (work.a) text << "\n  a       " << to_string(*work.a) << ", " << name(work.a_type.value_or(work.type));
  if (work.initial) text << "\n  initial " << to_string(*work.initial);
  if (work.initial_number) text << "\n  initial " << *work.initial_number;
  if (work.segments) text << "\n  " << work.segments->size() << " segments";
  if (work.output) text << "\n  output  " << to_string(*work.output);
  return text.str();
}

recurrence_stage::recurrence_stage(const recurrence_case& work, device_id device, random_source& random)
    : work_(work),
      a_number_(1 - random.fraction() / static_cast<double>(work.b.shape[work.axis] + 1)),
      b_(random_terms(work.type, work.b, random)),
      output_(work.result.value_or(work.type), work.output.value_or(work.b).shifted(64), poison),
      views_(array_count) {
  output_.bytes().resize(output_.bytes().size() + 512, poison);
  if (work.a) a_ = random_factors(work.a_type.value_or(work.type), *work.a, work.b.shape[work.axis], random);
  if (work.initial) initial_ = random_terms(work.initial_type.value_or(work.type), *work.initial, random);
  if (work.segments)
    offsets_ = offsets_of(*work.segments, random.pick({dtype::int32, dtype::int64}), random.pick({1, 2}));
  for (int i = 0; i < array_count; ++i) memory_.emplace_back(device);
  upload();
}

void recurrence_stage::upload() {
  if (a_) views_[a_array] = memory_[a_array].upload(*a_);
  views_[b_array] = memory_[b_array].upload(b_);
  if (initial_) views_[initial_array] = memory_[initial_array].upload(*initial_);
  if (offsets_) views_[offsets_array] = memory_[offsets_array].upload(*offsets_);
  views_[output_array] = work_.in_place == written_over::nothing ? memory_[output_array].upload(output_)
                         : work_.in_place == written_over::a     ? views_[a_array]
                                                                 : views_[b_array];
  synchronize(views_[b_array].value().device());
}

void recurrence_stage::launch(const launch_options& where) const {
  recurrence_options options = {.axis = work_.axis,
                                .reverse = work_.reverse,
                                .stream = where.stream,
                                .workspace = where.workspace,
                                .dry_run = where.dry_run};
  if (offsets_) options.offsets = views_[offsets_array].value();
  if (initial_) options.initial = input_view(views_[initial_array].value());
  if (work_.initial_number) options.initial = *work_.initial_number;
  linear_recurrence(a_ ? array_or_number(input_view(views_[a_array].value())) : a_number_,
                    views_[b_array].value(), views_[output_array].value(), options);
}

std::string recurrence_stage::plan() const {
  call_plan found{};
  launch({.dry_run = &found});
  return found.text;
}

const array& recurrence_stage::written() const {
  if (work_.in_place == written_over::nothing) return output_;
  return work_.in_place == written_over::a ? a_.value() : b_;
}

array recurrence_stage::download() const {
  array got = written();
  const recurrence_array which = work_.in_place == written_over::nothing ? output_array
                                 : work_.in_place == written_over::a     ? a_array
                                                                         : b_array;
  memory_[which].download(got);
  synchronize(views_[b_array].value().device());
  return got;
}

template <class Real>
array recurrence_stage::expected() const {
  array wanted = written();
  const extents& shape = work_.b.shape;
  if (work_.b.size() == 0) return wanted;
  const std::vector<Real> b = reals_of<Real>(b_, shape);
  const std::vector<Real> a =
      a_ ? reals_of<Real>(*a_, shape) : std::vector(b.size(), static_cast<Real>(a_number_));
  const std::vector<Real> initial =
      initial_ ? reals_of<Real>(*initial_, work_.initial_shape()) : std::vector<Real>();
  const std::vector<int64_t> places = wanted.where().places();
  int64_t inner = 1;
  for (int axis = work_.axis + 1; axis < shape.size(); ++axis) inner *= shape[axis];

  // In row-major order the sequences of one column follow each other, whether offsets or outer axes part
  // them.
  const int64_t length = shape[work_.axis];
  const std::vector<int64_t> lengths =
      work_.segments.value_or(std::vector<int64_t>(std::ssize(b) / inner / length, length));
  for (int64_t column = 0; column < inner; ++column) {
    int64_t start = 0;
    for (int64_t sequence = 0; sequence < std::ssize(lengths); start += lengths[sequence++]) {
      const int64_t count = lengths[sequence];
      if (count == 0) continue;
      const auto index = [&](int64_t i) {
        return (start + (work_.reverse ? count - 1 - i : i)) * inner + column;
      };
      std::vector<plain_map<Real>> maps(count);
      for (int64_t i = 0; i < count; ++i) maps[i] = {a[index(i)], b[index(i)]};
      if (initial_) maps[0].b = std::fma(maps[0].a, initial[sequence * inner + column], maps[0].b);
      if (work_.initial_number)
        maps[0].b = std::fma(maps[0].a, static_cast<Real>(*work_.initial_number), maps[0].b);
      const std::vector<Real> results = tree_recurrence(maps);
      for (int64_t i = 0; i < count; ++i) wanted.set(places[index(i)], encode(wanted.type(), results[i]));
    }
  }
  return wanted;
}

testing::AssertionResult recurrence_stage::is_right() const {
  const array got = download();
  const array wanted = got.type() == dtype::float64 ? expected<double>() : expected<float>();
  if (got.bytes() == wanted.bytes()) return testing::AssertionSuccess();
  testing::AssertionResult verdict = testing::AssertionFailure()
                                     << to_string(work_) << "\n  " << plan() << "\n  ";
  const std::vector<int64_t> places = got.where().places();
  for (std::size_t i = 0; i < places.size(); ++i) {
    if (got.get(places[i]) != wanted.get(places[i])) {
      return verdict << "element " << i << " is " << show(got.type(), got.get(places[i])) << ", not "
                     << show(got.type(), wanted.get(places[i]));
    }
  }
  return verdict << "a byte outside the output has changed";
}

testing::AssertionResult recurrence_stage::keeps_its_guards() const {
  array got = download();
  for (const int64_t place : got.where().places()) got.set(place, written().get(place));
  if (got.bytes() == written().bytes()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << to_string(work_) << "\n  a byte outside the output has changed";
}

}  // namespace warpfold::test
