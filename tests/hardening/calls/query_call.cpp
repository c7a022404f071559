#include "hardening/calls/query_call.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <string_view>

#include "support/random_bins.hpp"
#include "support/random_groups.hpp"

namespace warpfold::test {
namespace {

int64_t ask(query_kind kind, const std::vector<input_view>& inputs, int64_t length, void* stream) {
  switch (kind) {
    case query_kind::group_count: return group_count(inputs[0], stream);
    case query_kind::check_offsets: check_offsets(inputs[0], length, stream); break;
    case query_kind::check_windows: check_windows(inputs[0], inputs[1], length, stream); break;
    case query_kind::check_edges: check_edges(inputs[0], stream); break;
  }
  return 1;
}

// A count that no int64 holds is refused, and so is 0 here.
number expected_answer(const query_call& work) {
  const std::vector<number> values = work.inputs[0].numbers();
  if (work.kind == query_kind::group_count) {
    const number count = values.empty() ? 0 : std::max<number>(std::ranges::max(values) + 1, 0);
    return count > highest_of(dtype::int64) ? 0 : count;
  }
  bool passes = true;
  if (work.kind == query_kind::check_windows) {
    const std::vector<number> ends = work.inputs[1].numbers();
    for (std::size_t i = 0; i < ends.size(); ++i)
      passes = passes && 0 <= values[i] && values[i] <= ends[i] && ends[i] <= work.length;
  } else {
    passes = std::ranges::none_of(values, [](number each) { return std::isnan(each); }) &&
             std::ranges::is_sorted(values);
    if (work.kind == query_kind::check_offsets)
      passes = passes && values.front() == 0 && values.back() == work.length;
  }
  return passes ? 1 : 0;
}

std::vector<array> random_query_inputs(query_kind kind, int64_t length, int64_t most, random_source& random) {
  if (kind == query_kind::group_count)
    return {arbitrary_labels(random_label_shape(most, random), most, random).labels};
  if (kind == query_kind::check_edges) return {arbitrary_histogram(random.bits(), most).edges.value()};
  if (kind == query_kind::check_windows) {
    const window_bounds windows = arbitrary_windows(length, most, random);
    return {windows.begins, windows.ends};
  }
  const std::vector<int64_t> lengths = random_lengths(length, random);
  const dtype type = random.pick({dtype::int32, dtype::int64});
  return {offsets_of(lengths, type, random.pick({1, 1, 2, -1}))};
}

}  // namespace

void query_call::load_onto(stage& on) const {
  std::vector<input_view> views;
  views.reserve(inputs.size());
  for (const array& each : inputs) views.emplace_back(on.upload(each));
  on.prepare({guarded_output(dtype::int64, dense({})), guarded_output(dtype::uint64, dense({}))},
             [views, kind = kind, length = length](const std::vector<output_view>& results,
                                                   const launch_options& launch) {
               std::array<uint64_t, 2> words = {0, 0};
               try {
                 words[0] = ask(kind, views, length, launch.stream);
               } catch (const error& refusal) {
                 if (refusal.code() != status::invalid_argument) throw;
                 words[1] = std::hash<std::string_view>{}(refusal.what());
               }
               for (const int i : {0, 1})
                 copy_bytes(results[i].device(), results[i].data(), device_id::cpu(), &words[i],
                            sizeof(uint64_t), launch.stream);
             });
}

std::string to_string(const query_call& work) {
  constexpr const char* names[] = {"group_count", "check_offsets", "check_windows", "check_edges"};
  std::string text = names[static_cast<int>(work.kind)] + (" for a length of " + std::to_string(work.length));
  for (const array& each : work.inputs) text += operand_line("input", each);
  return text;
}

testing::AssertionResult are_right(const query_call& work,
                                   const std::vector<std::vector<uint64_t>>& results) {
  return have_bits(work, dtype::int64, results[0], {encode(dtype::int64, expected_answer(work))});
}

query_call arbitrary_query(uint64_t seed, int64_t most) {
  random_source random(seed);
  const auto kind = static_cast<query_kind>(random.below(4));
  const int64_t length = random_extent(most, random);
  query_call work = {kind, random_query_inputs(kind, length, most, random), length};
  array& changed = work.inputs[random.below(work.inputs.size())];
  if (kind == query_kind::group_count || changed.where().size() == 0 || random.chance(0.5)) return work;
  const int64_t place = random.pick(changed.where().places());
  const number old = decode(changed.type(), changed.get(place));
  const number stray = is_float(changed.type()) ? nan : highest_of(changed.type());
  changed.set(place,
              encode(changed.type(), random.pick<number>({old - 1, old + 1, -1, length + 1.0L, stray})));
  return work;
}

}  // namespace warpfold::test
