// Random calls of every kind from 8 threads at once, each with a stream of its own. The device, the CPU and
// the reference must agree. A failure prints the settings that repeat it alone.
#include <atomic>
#include <iostream>
#include <thread>

#include "hardening/calls/draw.hpp"
#include "support/any_call.hpp"
#include "support/fixture.hpp"
#include "support/setting.hpp"

#ifdef WARPFOLD_TEST_STREAMS
#include "cuda/runtime.hpp"
#endif

namespace warpfold::test {
namespace {

WARPFOLD_SUITE(Differential);

std::shared_ptr<void> stream_on([[maybe_unused]] device_id device) {
#ifdef WARPFOLD_TEST_STREAMS
  if (device.kind == device_kind::cuda) return new_stream();
#endif
  return nullptr;
}

// A few calls are large enough to be shared among blocks or threads.
int64_t most_values(uint64_t seed) {
  if (seed % 100 == 0) return 1'000'000;
  return seed % 5 == 0 ? 40'000 : 1000;
}

template <class Call>
testing::AssertionResult all_agree(const Call& work, stage& on, stage& cpu) try {
  const auto results = on.run(work);
  if (testing::AssertionResult verdict = are_right(work, results); !verdict) return verdict;
  return cpu.run(work) == results ? testing::AssertionSuccess() : failure(work, "the CPU gives other bits");
} catch (const std::exception& thrown) {
  return failure(work, thrown.what());
}

// `draw(seed, most)` gives a variant of calls.
template <class Draw>
void agree_from_eight_threads(device_id device, const Draw& draw, uint64_t first, uint64_t cases) {
  std::atomic<uint64_t> next = first;
  std::atomic<uint64_t> agreed = 0;
  const auto take_cases = [&] {
    const auto stream = stream_on(device);
    stage own(device, stream.get());
    stage cpu(device_id::cpu());
    for (uint64_t seed = next++; seed < first + cases; seed = next++, ++agreed) {
      ASSERT_TRUE(std::visit([&](const auto& work) { return all_agree(work, own, cpu); },
                             draw(seed, most_values(seed))))
          << how_to_repeat(seed);
    }
  };
  std::array<std::jthread, 8> threads;
  for (std::jthread& thread : threads) thread = std::jthread(take_cases);
  for (std::jthread& thread : threads) thread.join();
  EXPECT_EQ(agreed, cases);
  std::cout << agreed << " cases agree on " << describe(device).name << ", the CPU with "
            << describe(device_id::cpu()).target << ", and the reference\n";
}

TEST_P(Differential, EveryKindOfCallFromEightThreads) {
  agree_from_eight_threads(device(), arbitrary_call_of_any_kind, first_seed(random()), case_count(6000));
}

TEST_P(Differential, RowsFromEightThreads) {
  const auto draw = [](uint64_t seed, int64_t most) -> any_call { return arbitrary_row_call(seed, most); };
  agree_from_eight_threads(device(), draw, first_seed(random()), case_count(2000));
}

TEST_P(Differential, GroupsFromEightThreads) {
  agree_from_eight_threads(device(), arbitrary_call_with_groups, first_seed(random()), case_count(2000));
}

TEST_P(Differential, ComplexValuesAndNormsFromEightThreads) {
  agree_from_eight_threads(device(), arbitrary_complex_call, first_seed(random()), case_count(2000));
}

TEST_P(Differential, AccumulatorsAndTotalNormsFromEightThreads) {
  agree_from_eight_threads(device(), arbitrary_exact_total, first_seed(random()), case_count(1000));
}

TEST_P(Differential, RecurrencesFormulasAndQueriesFromEightThreads) {
  agree_from_eight_threads(device(), arbitrary_other_call, first_seed(random()), case_count(2000));
}

}  // namespace
}  // namespace warpfold::test
