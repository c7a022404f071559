#include "support/compare.hpp"

#include "support/bounds.hpp"
#include "support/exact_reference.hpp"
#include "support/group_reference.hpp"
#include "support/reference.hpp"
#include "support/scan_reference.hpp"

namespace warpfold::test {
namespace {

call as_flat_call(const call& work, const sample& from) {
  call flat{.op = work.op,
            .input = array_of_bits(from.type, from.values),
            .result = work.result,
            .correction = work.correction};
  if (from.count < std::ssize(from.kept)) {
    flat.where.emplace(dtype::boolean, flat.input.where()).bytes() = from.kept;
  }
  return flat;
}

// Spares the copies of a stage, since this runs once an output.
uint64_t run_on_cpu(call flat) {
  array result(flat.result_type(), dense({}));
  const auto view_of = [](array& host) { return host.view_at(host.bytes().data(), device_id::cpu()); };
  reduce_options options{.correction = flat.correction};
  if (flat.where) options.where = view_of(*flat.where);
  reduce(flat.op, std::array{input_view(view_of(flat.input))}, std::array{view_of(result)}, options);
  return result.get(0);
}

// Each of these says what `got` should have been, or nothing if it is right.
std::string judge_bits(const call& work, reduction op, dtype result, const sample& from, uint64_t got) {
  const uint64_t expected = expected_bits(work, op, result, from);
  return got == expected ? "" : "the reference gives " + show(result, expected);
}

std::string judge_bound(const call& work, dtype result, const sample& from, uint64_t got) {
  const interval allowed =
      within_bound(work.op, result, from, work.correction, estimate(work.op, from, work.correction));
  return allowed.contains(got) ? "" : "the bound allows " + to_string(allowed);
}

std::string judge_flat(const call& work, dtype result, const sample& from, uint64_t got) {
  const uint64_t alone = run_on_cpu(as_flat_call(work, from));
  return got == alone ? "" : "its values as a flat array give " + show(result, alone);
}

template <class Call>
testing::AssertionResult are_compacted(const Call& work, dtype type,
                                       const std::vector<std::vector<uint64_t>>& results,
                                       std::vector<uint64_t> found, uint64_t count) {
  if (results[1][0] != count)
    return failure(work, "the count is " + std::to_string(results[1][0]) + ", not " + std::to_string(count));
  found.resize(work.output.size(), array(type, dense({}), poison).get(0));
  return have_bits(work, type, results[0], found);
}

template <class Call>
testing::AssertionResult gives_values(const Call& work, const std::vector<number>& expected, stage& on) try {
  const dtype result = work.result_type();
  std::vector<uint64_t> got;
  for (const auto& output : on.run(work)) got.insert(got.end(), output.begin(), output.end());
  return have_bits(work, result, got, array_of(result, expected).elements());
} catch (const std::exception& thrown) {
  return failure(work, thrown.what());
}

}  // namespace

uint64_t expected_bits(const call& work, reduction op, dtype result, const sample& from) {
  if (work.empty && from.count == 0) return encode(result, *work.empty);
  if (work.ord != 2) return norm_bits(work.ord, result, from);
  return work.exact ? exact_bits(op, result, from, work.correction) : reference_bits(op, result, from);
}

testing::AssertionResult are_right(const call& work, const std::vector<std::vector<uint64_t>>& results) {
  const dtype result = work.result_type();
  const std::size_t outputs = results[0].size();
  // A flat call costs more than a short row, so only some outputs get one. The step is odd so that they
  // fall on every lane.
  const std::size_t flat_step = outputs / 512 | 1;

  std::size_t index = 0;
  std::size_t wrong = 0;
  std::string first;
  for_each_sample(work, [&](const sample& from) {
    for (std::size_t side = 0; side < results.size(); ++side) {
      const uint64_t got = results[side].at(index);
      const reduction op =
          work.op != reduction::minmax ? work.op : std::array{reduction::min, reduction::max}[side];
      const bool bounded =
          has_error_bound(op) && work.ord == 2 && !work.exact && (from.count > 0 || !work.empty);
      std::string verdict =
          bounded ? judge_bound(work, result, from, got) : judge_bits(work, op, result, from, got);
      if (verdict.empty() && bounded && (index % flat_step == 0 || index + 1 == outputs)) {
        verdict = judge_flat(work, result, from, got);
      }
      if (verdict.empty() || wrong++ > 0) continue;
      first = std::string(name(op)) + " at index " + std::to_string(index) + ", over " +
              std::to_string(from.values.size()) + " values, is " + show(result, got) + " but " + verdict;
    }
    ++index;
  });
  if (index != outputs) return failure(work, "the reference has " + std::to_string(index) + " outputs");
  if (wrong == 0) return testing::AssertionSuccess();
  return failure(
      work, std::to_string(wrong) + " of " + std::to_string(outputs * results.size()) + " wrong: " + first);
}

testing::AssertionResult are_right(const scan_call& work, const std::vector<std::vector<uint64_t>>& results) {
  return have_bits(work, work.result_type(), results[0], reference_bits(work));
}

testing::AssertionResult are_right(const select_call& work,
                                   const std::vector<std::vector<uint64_t>>& results) {
  const std::vector<uint64_t> kept = selected_values(work.input, work.mask);
  return are_compacted(work, work.input.type(), results, kept, kept.size());
}

testing::AssertionResult are_right(const run_offsets_call& work,
                                   const std::vector<std::vector<uint64_t>>& results) {
  const std::vector<uint64_t> offsets = offsets_of_runs(work.keys);
  return are_compacted(work, work.result, results, offsets, offsets.size() - 1);
}

testing::AssertionResult are_right(const group_call& work,
                                   const std::vector<std::vector<uint64_t>>& results) {
  const sorted_labels sorted = sort_by_label(work.by);
  if (testing::AssertionResult verdict = have_bits(work, work.offsets.type, results[1], sorted.offsets);
      !verdict)
    return verdict << ", in the offsets";
  if (testing::AssertionResult verdict = have_bits(work, work.order.type, results[0], sorted.order); !verdict)
    return verdict << ", in the order";
  if (!work.counts) return testing::AssertionSuccess();
  return have_bits(work, work.counts->type, results[2], group_sizes(work.by)) << ", in the counts";
}

testing::AssertionResult are_right(const bin_call& work, const std::vector<std::vector<uint64_t>>& results) {
  const labelling bins = bins_of(work);
  if (!work.weights) return have_bits(work, dtype::int64, results[0], group_sizes(bins));
  std::vector<uint64_t> weights;
  for (const int64_t place : work.weights->where().repeated_to(work.input.where().shape).places())
    weights.push_back(work.weights->get(place));
  const call as_groups = {.op = reduction::sum,
                          .input = array_of_bits(work.weights->type(), weights),
                          .result = work.result_type(),
                          .exact = work.exact,
                          .by = bins};
  const testing::AssertionResult verdict = are_right(as_groups, results);
  return verdict ? verdict : failure(work, std::string("which is this ") + verdict.message());
}

testing::AssertionResult are_right(const row_call& work, const std::vector<std::vector<uint64_t>>& results) {
  const std::vector<std::vector<uint64_t>> expected = reference_bits(work);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    if (testing::AssertionResult verdict =
            have_bits(work, work.outputs()[i].type, results.at(i), expected[i]);
        !verdict)
      return verdict << ", in output " << i;
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult are_right(const product_call& work,
                                   const std::vector<std::vector<uint64_t>>& results) {
  return have_bits(work, work.a.type(), results.at(0), reference_bits(work));
}

testing::AssertionResult gives(const bin_call& work, const std::vector<number>& expected, stage& on) {
  return gives_values(work, expected, on);
}

testing::AssertionResult gives(const call& work, const std::vector<number>& expected, stage& on) {
  return gives_values(work, expected, on);
}

testing::AssertionResult gives(const scan_call& work, const std::vector<number>& expected, stage& on) {
  return gives_values(work, expected, on);
}

}  // namespace warpfold::test
