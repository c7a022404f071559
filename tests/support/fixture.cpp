#include "support/fixture.hpp"

#include <stdexcept>
#include <string_view>

namespace warpfold::test {
namespace {

uint64_t seed_of_current_test() {
  const std::string_view test = testing::UnitTest::GetInstance()->current_test_info()->name();
  uint64_t seed = 0;
  for (const unsigned char letter : test.substr(0, test.rfind('/'))) seed = seed * 131 + letter;
  return seed;
}

}  // namespace

device_test::device_test() : random_(seed_of_current_test()), stage_(device()) {}

void device_test::SetUp() {
  if (device().kind == device_kind::cuda && wf_device_count(WF_CUDA) == 0) GTEST_SKIP() << "there is no GPU";
}

void device_test::expect(const testing::AssertionResult& outcome, call_site site) {
  constexpr int most_failures = 4;
  if (outcome) return;
  ADD_FAILURE_AT(site.file, site.line) << outcome.message();
  if (++failures_ >= most_failures) throw std::runtime_error("stopped after several failures");
}

void device_test::expect_result(const call& work, const std::vector<number>& expected, call_site site) {
  expect(gives(work, expected, stage_), site);
}

void device_test::check(const call& work, call_site site) { expect(runs_right(work, stage_), site); }

void device_test::check(signature types, const geometry& shape, call_site site) {
  check(random_call(types, shape, random_), site);
}

void device_test::check_on_any_threads(const call& work, call_site site) {
  set_thread_count(1);
  const auto alone = stage_.run(work);
  expect(are_right(work, alone), site);
  for (const int count : {2, 3, 8, 33}) {
    set_thread_count(count);
    if (stage_.run(work) != alone)
      expect(failure(work, "differs on " + std::to_string(count) + " threads"), site);
  }
}

void device_test::sweep(const geometry& shape, int draws, call_site site) {
  check(float32_sum, shape, site);
  for (int draw = 0; draw < draws; ++draw) {
    check(random_signature(shape, random_), shape, site);
    const geometry masked = with_values_left_out(shape, random_);
    check(random_signature(masked, random_), masked, site);
  }
}

std::string device_suffix(const testing::TestParamInfo<device_id>& info) {
  return info.param.kind == device_kind::cpu ? "cpu" : "cuda";
}

}  // namespace warpfold::test
