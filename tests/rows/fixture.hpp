// The fixture of the tests of softmax, the norms and cross-entropy.
#pragma once

#include "groups/fixture.hpp"
#include "support/random_rows.hpp"

namespace warpfold::test {

class row_test : public direct_test {
 protected:
  using enum row_function;

  row_call draw(row_kind kind, row_types types, const row_geometry& shape) {
    return random_row_call(kind, types, shape, random());
  }
  row_call draw(row_kind kind, const row_geometry& shape) {
    return draw(kind, random_row_types(kind, random()), shape);
  }

  // The call has the reference's bits.
  void check_rows(const row_call& work, call_site site = call_site::here()) {
    expect(runs_right(work, on_device()), site);
  }

  // So does each of the ten calls, with random types and data.
  void check_every_kind(const row_geometry& shape, call_site site = call_site::here()) {
    for (const row_kind kind : all_row_kinds) check_rows(draw(kind, shape), site);
  }

  // The values of one output, after checking the call.
  number_list results_of(const row_call& work, int output = 0, call_site site = call_site::here()) {
    const auto results = on_device().run(work);
    expect(are_right(work, results), site);
    return array_of_bits(work.outputs().at(output).type, results.at(output)).numbers();
  }
};

// A forward call with no options, whose output is like its input.
inline row_call plain_call(row_function function, const array& input) {
  return {.kind = {function}, .input = input, .output = {input.type(), input.where()}};
}

}  // namespace warpfold::test

// NOLINTBEGIN(bugprone-macro-parentheses): a type cannot be in parentheses.
#define WARPFOLD_ROW_SUITE(suite, fixture) \
  using suite = fixture;                   \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::Values(device_id::cpu(), device_id::cuda()), device_suffix)
// NOLINTEND(bugprone-macro-parentheses)
