// Every kind of shape in a few hundred calls, for runs under a sanitizer.
#include "support/exact_calls.hpp"
#include "support/scan_fixture.hpp"

namespace warpfold::test {
namespace {

class Tour : public scan_test {
 protected:
  // Each call has a new stage, whose inputs end where their allocations do.
  template <class Call>
  void check_alone(const Call& work, call_site site = call_site::here()) {
    stage exact(device());
    expect(runs_right(work, exact), site);
  }

  void visit(const geometry& shape, call_site site = call_site::here()) {
    const auto run = [&](signature types, const geometry& each) {
      check_alone(random_call(types, each, random()), site);
    };
    run(float32_sum, shape);
    run({reduction::argmax, dtype::int8, dtype::int64}, shape);
    run({reduction::var, dtype::float64, dtype::float64}, shape);
    run({reduction::dot, dtype::bfloat16, dtype::float32}, shape);
    run(random_signature(shape, random()), shape);
    const geometry masked = with_values_left_out(shape, random());
    run(random_signature(masked, random()), masked);
    check_alone(random_exact_call(float32_sum, shape, true, random()), site);
    for (const geometry& each : {shape, masked})
      check_alone(random_exact_call(random().pick(exact_signatures()), each, true, random()), site);
  }

  void visit_scans(const scan_geometry& shape, call_site site = call_site::here()) {
    const auto run = [&](signature types, scan_mode mode) {
      check_alone(random_scan(types, mode, shape, random()), site);
    };
    run(float32_sum, {});
    run({reduction::max, dtype::int8, dtype::int8}, {.exclusive = true, .in_place = true});
    run({reduction::prod, dtype::bfloat16, dtype::float64}, {.reverse = true});
    const signature types = random_scan_signature(random());
    run(types, random_mode());
  }
};

INSTANTIATE_TEST_SUITE_P(, Tour, testing::Values(device_id::cpu(), device_id::cuda()), device_suffix);

TEST_P(Tour, Flat) {
  for (const int64_t size : {1, 33, 4096, 150'001}) visit({.input = dense({size})});
  visit({.input = dense({20'003}).shifted(1)});
  visit({.input = dense({20'003}).stepped(0, 2).flipped(0)});
}

TEST_P(Tour, Rows) {
  for (const extents& shape : {extents{1001, 3}, {300, 16}, {130, 33}, {40, 256}, {9, 1000}, {2, 50'257}})
    visit({.input = dense(shape), .axes = {1}});
  visit({.input = padded(50, 70, 3), .axes = {1}});
}

TEST_P(Tour, Columns) {
  for (const extents& shape : {extents{20'001, 3}, {2000, 33}, {300, 256}, {3, 5001}})
    visit({.input = dense(shape), .axes = {0}});
  visit({.input = padded(70, 50, 3), .axes = {0}});
}

TEST_P(Tour, SeveralAxes) {
  for (const extents& shape : {extents{9, 16, 7, 7}, {3, 4, 56, 56}}) {
    visit({.input = dense(shape), .axes = {0, 2, 3}});
    visit({.input = dense(shape), .axes = {1}});
  }
  visit({.input = dense({5, 7}).stored_as({1, 0})});
  visit({.input = dense({257, 301}).stored_as({1, 0})});
  visit({.input = dense({20, 30, 40}).broadcast(1), .axes = {1, 2}});
  visit(with_scrambled_operands({.input = scrambled({3, 4, 2, 5, 3, 4}, random()), .axes = {0, 2, 5}},
                                random()));
}

TEST_P(Tour, Segments) {
  visit(segmented(power_law_lengths(30'000, random())));
  visit(segmented({0, 5, 70'001, 0, 256, 1}));
  visit(segmented(std::vector<int64_t>(3000, 0)));
  visit(segmented({0, 5, 9001, 0, 256, 1}, {3}));
  visit(segmented({7, 0, 300, 1}, {130}));
  geometry strided = with_scrambled_operands(segmented({40, 0, 3000, 2}), random());
  strided.input = strided.input.stepped(0, 3).flipped(0);
  strided.offset_type = dtype::int32;
  visit(strided);
}

// In some of them large values cancel, which leaves the interval undecided.
TEST_P(Tour, ManyExactSums) {
  constexpr int64_t count = 16'500;
  for (const geometry& shape :
       {{.input = dense({count, 4}), .axes = {1}}, segmented(std::vector<int64_t>(count, 4))}) {
    for (const dtype type : {dtype::bfloat16, dtype::float64}) {
      call work = random_exact_call({reduction::mean, type, type}, shape, true, random());
      const uint64_t large = format_of(type).infinity() - 1;
      for (int64_t first = 0; first < 4 * count; first += 400) {
        work.input.set(first, large);
        work.input.set(first + 2, large | format_of(type).sign());
      }
      check_alone(work);
    }
  }
}

TEST_P(Tour, ScanFlat) {
  for (const int64_t size : {1, 33, 4096, 150'001}) visit_scans({.input = dense({size})});
  visit_scans({.input = dense({40'003}).shifted(1), .output_shift = 3});
  visit_scans({.input = dense({40'003}).stepped(0, 2).flipped(0)});
}

TEST_P(Tour, ScanAxes) {
  for (const extents& shape : {extents{9001, 3}, {300, 16}, {700, 33}, {40, 256}, {9, 3000}, {2, 50'257}}) {
    for (const int axis : {0, 1}) visit_scans({.input = dense(shape), .axis = axis});
  }
  visit_scans({.input = padded(50, 70, 3), .axis = 1});
  visit_scans({.input = scrambled({3, 4, 50, 5}, random()), .axis = 2, .scrambles_output = true});
}

TEST_P(Tour, ScanSegments) {
  visit_scans(cut_by_offsets(power_law_lengths(30'000, random())));
  visit_scans(cut_by_offsets({0, 5, 70'001, 0, 256, 1}, {}, dtype::int32));
  visit_scans(cut_by_offsets({0, 5, 9001, 0, 256, 1}, {3}));
  visit_scans(cut_by_keys({5, 40'001, 256, 1}, {}, dtype::int8));
  visit_scans(cut_by_keys({7, 300, 1}, {130}));
}

TEST_P(Tour, SelectAndRunOffsets) {
  for (const int64_t size : {0, 1, 33, 70'001}) {
    for (const dtype type : {dtype::uint8, dtype::float32, dtype::int64}) {
      check_alone(random_select(type, dense({size}), 0.5, random()));
      const array keys = random_keys(type, power_law_lengths(size, random()), 1, random());
      check_alone(run_offsets_call{keys, dtype::int32, dense({size + 1})});
    }
  }
  select_call cramped = random_select(dtype::int16, scrambled({130, 170}, random()), 0.9, random());
  cramped.output = dense({5000});
  check_alone(cramped);
}

}  // namespace
}  // namespace warpfold::test
