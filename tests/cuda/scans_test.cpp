// The blocks of a scan wait for each other. They must finish, with the same bits, whatever else the GPU does.
#include <unistd.h>

#include "cuda/calls.hpp"
#include "support/random_values.hpp"
#include "support/scan_fixture.hpp"

namespace warpfold::test {
namespace {

// A deadlock never returns, so an alarm ends the process.
class ScanProgress : public scan_test {
 protected:
  ScanProgress() { alarm(60); }
  ~ScanProgress() override { alarm(0); }
};

INSTANTIATE_TEST_SUITE_P(, ScanProgress, testing::Values(device_id::cuda()), device_suffix);

// Calls that take turns over the same values, so that a total left by the call before is a wrong one. Each
// output is summed up on the device: a wrapping dot product of its bits with random weights.
class fingerprinted_scans {
 public:
  static constexpr int width = 48;
  static constexpr int turns = 6;

  fingerprinted_scans(int64_t rows, random_source& random)
      : size_(rows * width),
        operands_{random_values(float32_sum, dense({size_}), size_, random),
                  random_bits(dtype::uint32, dense({size_}), random),
                  offsets_of({7, size_ / 2, 0, size_ / 2 - 7}, dtype::int64, 1),
                  random_mask(dense({size_}), 0.5, random)} {
    lane cpu(*this, device_id::cpu(), turns);
    for (int call = 0; call < turns; ++call) cpu.launch(call, nullptr);
    expected_ = cpu.fingerprints();
  }

  // A device's copy of the operands, an output, and room for the fingerprints of `calls` calls.
  class lane {
   public:
    lane(const fingerprinted_scans& scans, device_id device, int calls)
        : size_(scans.size_), device_(device) {
      for (const array& each : scans.operands_) add(each);
      add(array(dtype::float32, dense({size_})));
      add(array(dtype::uint64, dense({calls})));
    }

    [[nodiscard]] const output_view& values() const { return views_[input]; }

    void launch(int call, cudaStream_t stream) const {
      const output_view slot = views_[results].slice(0, call, call + 1);
      take_turn(call % turns, output_view(slot.data(), dtype::int64, {}, device_), stream);
      dot(input_view(views_[output].data(), dtype::uint32, {size_}, device_), views_[weights], slot,
          {.stream = stream});
    }

    [[nodiscard]] std::vector<uint64_t> fingerprints() const {
      array host(dtype::uint64, dense(views_[results].shape()));
      memory_[results].download(host);
      return host.elements();
    }

   private:
    enum operand : std::uint8_t { input, weights, offsets, mask, output, results };

    void add(const array& host) { views_.push_back(memory_.emplace_back(device_).upload(host)); }

    void take_turn(int turn, const output_view& count, cudaStream_t stream) const {
      const auto scan = [&](const extents& shape, scan_options options) {
        options.stream = stream;
        cumulative_sum(input_view(values().data(), dtype::float32, shape, device_),
                       output_view(views_[output].data(), dtype::float32, shape, device_), options);
      };
      switch (turn) {
        case 0: return scan({size_}, {});
        case 1: return scan({size_}, {.exclusive = true, .reverse = true});
        case 2: return scan({3, size_ / 3}, {.axis = 1});
        case 3: return scan({size_ / width, width}, {.axis = 0});
        case 4: return scan({size_}, {.offsets = views_[offsets]});
        default: return select(values(), views_[mask], views_[output], count, {.stream = stream});
      }
    }

    int64_t size_;
    device_id device_;
    std::vector<device_array> memory_;
    std::vector<output_view> views_;
  };

  // Waits for the device, and holds each of the lane's calls to the CPU's.
  [[nodiscard]] testing::AssertionResult are_right(const lane& gpu) const {
    cuda(cudaDeviceSynchronize());
    const std::vector<uint64_t> got = gpu.fingerprints();
    for (std::size_t call = 0; call < got.size(); ++call) {
      if (got[call] != expected_[call % turns])
        return testing::AssertionFailure() << "call " << call << ", in turn " << call % turns << ", differs";
    }
    return testing::AssertionSuccess();
  }

 private:
  int64_t size_;
  std::array<array, 4> operands_;
  std::vector<uint64_t> expected_;
};

// More tiles than a GPU holds at once.
constexpr int64_t many_rows = 350'001;

TEST_P(ScanProgress, ThousandsOfLargeScansGiveTheSameBits) {
  constexpr int calls = 4200;
  const auto stream = new_stream();
  const fingerprinted_scans scans(many_rows, random());
  const fingerprinted_scans::lane gpu(scans, device(), calls);
  for (int call = 0; call < calls; ++call) gpu.launch(call, stream.get());
  EXPECT_TRUE(scans.are_right(gpu));
}

// More than a 16-bit counter could tell apart.
TEST_P(ScanProgress, SeventyThousandCallsOnOneStream) {
  constexpr int calls = 72'000;
  const auto stream = new_stream();
  const fingerprinted_scans scans(1501, random());
  const fingerprinted_scans::lane gpu(scans, device(), calls);
  for (int call = 0; call < calls; ++call) gpu.launch(call, stream.get());
  EXPECT_TRUE(scans.are_right(gpu));
}

TEST_P(ScanProgress, WhileAnotherStreamFillsTheGpu) {
  constexpr int calls = 60;
  constexpr int64_t copies = 64;
  const auto stream = new_stream();
  const auto busy = new_stream();
  const fingerprinted_scans scans(many_rows, random());
  const fingerprinted_scans::lane gpu(scans, device(), calls);
  device_array memory(device());
  const output_view unread = memory.upload(array(dtype::float32, dense({copies})));
  const input_view much = gpu.values().broadcast_to({copies, gpu.values().size()});
  for (int call = 0; call < calls; ++call) {
    logsumexp(much, unread, {.axes = {1}, .stream = busy.get()});
    gpu.launch(call, stream.get());
  }
  EXPECT_TRUE(scans.are_right(gpu));
}

TEST_P(ScanProgress, ManyStreamsAtOnce) {
  constexpr int calls = 60;
  const fingerprinted_scans scans(many_rows / 2, random());
  std::array<owned<cudaStream_t>, 12> streams;
  std::vector<fingerprinted_scans::lane> lanes;
  for (auto& stream : streams) {
    stream = new_stream();
    lanes.emplace_back(scans, device(), calls);
  }
  for (int call = 0; call < calls; ++call) {
    for (std::size_t i = 0; i < lanes.size(); ++i) lanes[i].launch(call, streams[i].get());
  }
  for (const auto& each : lanes) EXPECT_TRUE(scans.are_right(each));
}

TEST_P(ScanProgress, ManyThreadsOnOneStream) {
  const auto stream = new_stream();
  race<loaded_scans>(random(), [&](int) { return stream.get(); });
}

TEST_P(ScanProgress, EachReplayReadsTheValuesOfItsTime) {
  const auto stream = new_stream();
  loaded_scans scans(random());
  const auto graph = capture(stream.get(), [&] { scans.launch(stream.get()); });
  for (int replay = 0; replay < 3; ++replay) {
    scans.reload(random());
    cuda(cudaGraphLaunch(graph.get(), stream.get()));
    EXPECT_TRUE(scans.are_right());
  }
}

TEST_P(ScanProgress, HundredsOfReplaysBesideDirectCalls) {
  constexpr int replays = 200;
  const auto home = new_stream();
  const auto away = new_stream();
  const fingerprinted_scans scans(many_rows / 8, random());
  const fingerprinted_scans::lane captured(scans, device(), fingerprinted_scans::turns);
  const fingerprinted_scans::lane direct(scans, device(), replays);
  const auto graph = capture(home.get(), [&] {
    for (int call = 0; call < fingerprinted_scans::turns; ++call) captured.launch(call, home.get());
  });
  for (int replay = 0; replay < replays; ++replay) {
    cuda(cudaGraphLaunch(graph.get(), away.get()));
    direct.launch(replay, home.get());
  }
  EXPECT_TRUE(scans.are_right(captured));
  EXPECT_TRUE(scans.are_right(direct));
}

}  // namespace
}  // namespace warpfold::test
