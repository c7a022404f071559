// Each kernel of the linear recurrence can be captured in a graph.
#include "cuda/runtime.hpp"
#include "support/recurrence_call.hpp"

namespace warpfold::test {
namespace {

WARPFOLD_SUITE_ON(RecurrenceGraphs, device_id::cuda());

TEST_P(RecurrenceGraphs, EachReplayReadsTheValuesOfItsTime) {
  const auto stream = new_stream();
  const std::vector<recurrence_case> cases = {
      {.b = dense({100'000}), .initial_number = 2, .reverse = true},
      {.b = dense({3000, 33}), .a = dense({3000, 33}), .initial = dense({33})},
      {.b = dense({50'000}), .initial = dense({3}), .segments = std::vector<int64_t>{7, 0, 49'993}}};
  for (const recurrence_case& work : cases) {
    recurrence_stage staged(work, device(), random());
    const auto graph = capture(stream.get(), [&] { staged.launch({.stream = stream.get()}); });
    for (int replay = 0; replay < 3; ++replay) {
      staged.b().set(work.b.origin(), encode(work.type, replay));
      staged.upload();
      cuda(cudaGraphLaunch(graph.get(), stream.get()));
      cuda(cudaStreamSynchronize(stream.get()));
      expect(staged.is_right());
    }
  }
}

}  // namespace
}  // namespace warpfold::test
