// Exact calls on streams and in graphs, and the limits of the GPU's counters.
#include "cuda/calls.hpp"
#include "support/exact_calls.hpp"

namespace warpfold::test {
namespace {

WARPFOLD_SUITE_ON(ExactStreams, device_id::cuda());
WARPFOLD_SUITE_ON(ExactLimits, device_id::cuda());

TEST_P(ExactStreams, EachReplayReadsTheValuesOfItsTime) {
  loaded_exact_calls(random()).expect_replays_right(2, random());
}

TEST_P(ExactStreams, ManyThreadsEachWithItsOwn) {
  std::array<owned<cudaStream_t>, 8> streams;
  for (auto& stream : streams) stream = new_stream();
  race<loaded_exact_calls>(random(), [&](int thread) { return streams.at(thread).get(); });
}

TEST_P(ExactStreams, ManyThreadsOnOne) {
  const auto stream = new_stream();
  race<loaded_exact_calls>(random(), [&](int) { return stream.get(); });
}

TEST_P(ExactStreams, AWarmCallDoesNotWait) {
  const auto stream = new_stream();
  loaded_exact_calls calls(random());
  calls.launch(stream.get());
  ASSERT_TRUE(calls.are_right());
  calls.reload(random());
  EXPECT_TRUE(returns_at_once(stream.get(), [&] { calls.launch(stream.get()); }));
  EXPECT_TRUE(calls.are_right());
}

// With no wait between them, each step must see all that the one before wrote.
TEST_P(ExactStreams, AnAccumulatorsStepsNeedNoWaitAndCanBeCaptured) {
  constexpr int64_t size = 300'001;
  const auto stream = new_stream();
  device_array inputs(device(), stream.get());
  device_array outputs(device(), stream.get());
  array values = hard_values(dtype::float32, dense({size}), random());
  array result(dtype::float64, dense({}), poison);
  const input_view input = inputs.upload(values);
  const output_view output = outputs.upload(result);
  ExactSum first(dtype::float32, exact_kind::moments, device(), stream.get());
  ExactSum second(dtype::float32, exact_kind::moments, device(), stream.get());
  const auto steps = [&] {
    first.reset();
    second.reset();
    first.add(input.slice(0, 0, 100'000));
    second.add(input.slice(0, 100'000, 100'007));
    second.add(input.slice(0, 100'007, size));
    first.merge(second);
    first.round(reduction::std, output, 1);
  };
  const auto check_then_reload = [&] {
    outputs.download(result);
    call whole = exact_call(reduction::std, values, 1);
    whole.result = dtype::float64;
    EXPECT_EQ(result.elements(), stage(device_id::cpu()).run(whole)[0]);
    values = hard_values(dtype::float32, dense({size}), random());
    inputs.upload(values);
  };

  steps();
  check_then_reload();
  EXPECT_TRUE(returns_at_once(stream.get(), steps));
  check_then_reload();
  const auto graph = capture(stream.get(), steps);
  for (int replay = 0; replay < 2; ++replay) {
    cuda(cudaGraphLaunch(graph.get(), stream.get()));
    check_then_reload();
  }
}

// Full significands at 32 neighbouring exponents: one of them gives each cell and limb the most that it can
// get.
std::vector<number> fullest_values(dtype type) {
  std::vector<number> values(32);
  for (uint64_t binade = 0; binade < values.size(); ++binade)
    values[binade] = -decode(type, format_of(type).one() - 1 + binade * format_of(type).least_normal());
  return values;
}

// So many outputs that none is split, and each lane fills its column several times.
TEST_P(ExactLimits, NoCellOverflows) {
  constexpr int64_t copies = 2500;
  constexpr int64_t length = 6151;
  for (const dtype type : {dtype::float32, dtype::float64}) {
    const std::vector<number> values = fullest_values(type);
    std::vector<number> rows;
    for (const number value : values) rows.insert(rows.end(), length, value);
    device_array inputs(device());
    device_array outputs(device());
    const input_view input = inputs.upload(array_of(type, rows, dense({32, 1, length})));
    array means(type, dense({32, copies}), poison);
    mean(input.broadcast_to({32, copies, length}), outputs.upload(means), {.axes = {2}, .exact = true});
    outputs.download(means);
    for (int64_t i = 0; i < 32 * copies; ++i) ASSERT_EQ(decode(type, means.get(i)), values[i / copies]) << i;
  }
}

TEST_P(ExactLimits, NoLimbOverflows) {
  constexpr int64_t length = (int64_t{1} << 29) + 5;
  for (const dtype type : {dtype::float32, dtype::float64}) {
    const array values = array_of(type, fullest_values(type), dense({32, 1}));
    device_array inputs(device());
    device_array outputs(device());
    const input_view input = inputs.upload(values).broadcast_to({32, length});
    array results(type, dense({32}), poison);
    mean(input, outputs.upload(results), {.axes = {1}, .exact = true});
    outputs.download(results);
    EXPECT_EQ(results.elements(), values.elements());
    var(input, outputs.upload(results), {.axes = {1}, .exact = true});
    outputs.download(results);
    EXPECT_EQ(results.elements(), std::vector<uint64_t>(32, 0));
  }
}

// The last byte alone is not 0, so a position that wraps loses it.
TEST_P(ExactLimits, PositionsPastTwoToThe32) {
  constexpr int64_t size = (int64_t{1} << 32) + 1001;
  const auto bytes = device_memory(size);
  auto* const data = static_cast<std::uint8_t*>(bytes.get());
  cuda(cudaMemset(data, 0, size));
  cuda(cudaMemset(data + size - 1, 7, 1));
  const view input(data, {size}, device());
  EXPECT_EQ(mean.as<double>(input, {.exact = true}), 7.0 / size);

  device_array cuts(device());
  device_array outputs(device());
  array means(dtype::float64, dense({3}), poison);
  const input_view offsets = cuts.upload(array_of(dtype::int64, {0, 5, size - 2, size}));
  mean(input, outputs.upload(means), {.offsets = offsets, .exact = true});
  outputs.download(means);
  EXPECT_EQ(means.elements(), array_of(dtype::float64, {0, 0, 3.5}).elements());
}

}  // namespace
}  // namespace warpfold::test
