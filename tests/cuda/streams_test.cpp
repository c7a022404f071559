// Calls are asynchronous, and safe from many streams and threads at once.
#include <thread>

#include "cuda/runtime.hpp"

namespace warpfold::test {
namespace {

WARPFOLD_SUITE_ON(Streams, device_id::cuda());

TEST_P(Streams, ManyThreadsEachWithItsOwn) {
  std::array<owned<cudaStream_t>, 8> streams;
  for (auto& stream : streams) stream = new_stream();
  race<loaded_sums>(random(), [&](int thread) { return streams.at(thread).get(); });
}

TEST_P(Streams, ManyThreadsOnOne) {
  const auto stream = new_stream();
  race<loaded_sums>(random(), [&](int) { return stream.get(); });
}

// One handle, yet a different stream in each thread.
TEST_P(Streams, ManyThreadsOnThePerThreadDefault) {
  race<loaded_sums>(random(), [](int) { return cudaStreamPerThread; });
}

TEST_P(Streams, ArbitraryCallsFromManyThreads) {
  std::array<std::jthread, 8> threads;
  for (std::jthread& thread : threads) {
    thread = std::jthread([first = random().bits() >> 32] {
      const auto stream = new_stream();
      stage own(device_id::cuda(), stream.get());
      for (uint64_t seed = first; seed < first + 40; ++seed)
        ASSERT_TRUE(runs_right(arbitrary_call(seed, 200'000), own));
    });
  }
}

// A destroyed stream's work still runs, and its handle may at once name a new stream.
TEST_P(Streams, HundredsCreatedAndDestroyed) {
  constexpr int count = 300;
  const call work = random_call(float32_sum, {.input = dense({3'000'001})}, random());
  const uint64_t expected = stage(device_id::cpu()).run(work)[0][0];
  device_array values(device());
  device_array results(device());
  array totals(dtype::float32, dense({count}), poison);
  const input_view input = values.upload(work.input);
  const output_view output = results.upload(totals);
  for (int i = 0; i < count; ++i) sum(input, output.slice(0, i, i + 1), {.stream = new_stream().get()});
  cuda(cudaDeviceSynchronize());
  results.download(totals);
  EXPECT_EQ(totals.elements(), std::vector(count, expected));

  loaded_sums sums(random());
  sums.launch(new_stream().get());
  EXPECT_TRUE(sums.are_right());
}

TEST_P(Streams, AWarmCallDoesNotWait) {
  const auto stream = new_stream();
  loaded_sums sums(random());
  sums.launch(stream.get());
  ASSERT_TRUE(sums.are_right());
  sums.reload(random());

  EXPECT_TRUE(returns_at_once(stream.get(), [&] { sums.launch(stream.get()); }));
  EXPECT_TRUE(sums.are_right());
}

// One thread waits in check_offsets on a stalled stream, and another calls on that stream.
TEST_P(Streams, AStalledStreamDelaysNoOther) {
  const auto stalled = new_stream();
  const auto other = new_stream();
  loaded_sums behind(random());
  loaded_sums free(random());
  device_array memory(device());
  const input_view offsets = memory.upload(array_of(dtype::int64, {0, 5, 9}));
  check_offsets(offsets, 9, stalled.get());
  behind.launch(stalled.get());
  free.launch(other.get());
  free.reload(random());

  std::future<void> checking;
  std::future<void> summing;
  EXPECT_TRUE(returns_at_once(stalled.get(), [&] {
    constexpr std::chrono::milliseconds to_get_stuck(200);
    checking = std::async(std::launch::async, [&] { check_offsets(offsets, 9, stalled.get()); });
    std::this_thread::sleep_for(to_get_stuck);
    summing = std::async(std::launch::async, [&] { behind.launch(stalled.get()); });
    std::this_thread::sleep_for(to_get_stuck);
    free.launch(other.get());
  }));
  checking.get();
  summing.get();
  EXPECT_TRUE(free.are_right());
}

// With no wait between them, each call must see all that the one before wrote.
TEST_P(Streams, ACallSeesTheResultOfTheOneBefore) {
  constexpr int64_t size = 1 << 20;
  const auto stream = new_stream();
  device_array first(device(), stream.get());
  device_array second(device(), stream.get());
  output_view from = first.upload(filled(dtype::int64, dense({size}), 1));
  output_view to = second.upload(filled(dtype::int64, dense({size}), 0));
  for (int doubling = 0; doubling < 40; ++doubling) {
    sum(from.flip(0).broadcast_to({2, size}), to, {.axes = {0}, .stream = stream.get()});
    std::swap(from, to);
  }
  EXPECT_EQ(sum.as<int64_t>(from, {.stream = stream.get()}), size << 40);
}

TEST_P(Streams, RepeatedCallsGiveTheSameBits) {
  for (const geometry& shape : shapes_with_scratch()) {
    for (const reduction op : {reduction::sum, reduction::logsumexp}) {
      const call work = random_call({op, dtype::float32, dtype::float32}, shape, random());
      const auto first = on_device().run(work);
      for (int repeat = 0; repeat < 20; ++repeat) ASSERT_EQ(on_device().run(work), first) << to_string(work);
    }
  }
}

}  // namespace
}  // namespace warpfold::test
