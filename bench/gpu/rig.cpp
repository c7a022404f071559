#include "gpu/rig.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "gpu/check.hpp"

namespace bench {

rig::rig()
    : inputs_(gpu, input_bytes),
      outputs_(gpu, 2 * output_bytes),
      workspace_(gpu, gibibyte / 4),
      host_outputs_(warpfold::device_id::cpu(), output_bytes) {
  check(cudaDeviceSynchronize());
  check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking));
  check(cudaEventCreate(&start_));
  check(cudaEventCreate(&stop_));
  check(cudaMallocHost(&host_inputs_, input_bytes));
  fill(warpfold::dtype::float32);
  // Twice, since the first pass also wakes the clocks.
  for (int variant = 0; variant < 2 * read_variants; ++variant) {
    const auto read = [&](const std::byte* input) {
      plain_read(variant % read_variants, input, gibibyte, outputs(), stream_);
    };
    read_ceiling = std::max(read_ceiling, gibibyte / time(gibibyte, {read})[0]);
  }
  copy_ceiling = 2 * gibibyte /
                 time(gibibyte, {[&](const std::byte* input) {
                        check(cudaMemcpyAsync(outputs(), input, gibibyte, cudaMemcpyDeviceToDevice, stream_));
                      }})[0];
}

rig* rig::get(report& out) {
  static rig* const shared = [&]() -> rig* {
    if (warpfold::devices().size() == 1) {
      out.note("There is no GPU, so its suites are skipped.");
      return nullptr;
    }
    auto* const made = new rig;
    out.note(fmt::format("{}, {}: a plain read of 1 GiB {:.0f} GB/s, a copy {:.0f} GB/s",
                         warpfold::describe(gpu).name, cub_peer::version(), made->read_ceiling / 1e9,
                         made->copy_ceiling / 1e9));
    return made;
  }();
  return shared;
}

void rig::fill(warpfold::dtype type, const distribution& floats) {
  if (type == type_ && floats == floats_) return;
  fill_random(inputs_.data(), type, input_bytes / size_of(type), floats, stream_);
  type_ = type;
  floats_ = floats;
  host_bytes_ = 0;
}

double rig::time_batch(std::int64_t bytes, const timed_call& call, int calls) {
  check(cudaEventRecord(start_, stream_));
  for (int i = 0; i < calls; ++i) {
    if (cursor_ + bytes > input_bytes) cursor_ = 0;
    call(inputs() + cursor_);
    cursor_ += (bytes + 511) / 512 * 512;
  }
  check(cudaEventRecord(stop_, stream_));
  check(cudaEventSynchronize(stop_));
  check(cudaGetLastError());
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start_, stop_));
  return milliseconds / 1e3 / calls;
}

std::vector<double> rig::time(std::int64_t bytes, const std::vector<timed_call>& rivals) {
  std::vector<std::vector<double>> samples;
  std::vector<int> batch_sizes;
  for (const timed_call& call : rivals) {
    time_batch(bytes, call, 1);
    // Batches of about 2 ms hide the cost of the events. A call that takes far longer needs no repeats.
    const double estimate = time_batch(bytes, call, 1);
    batch_sizes.push_back(estimate < 5e-3 ? std::clamp(static_cast<int>(2e-3 / estimate), 2, 400) : 0);
    samples.emplace_back(batch_sizes.back() == 0 ? 1 : 0, estimate);
  }
  // The time of a small call is the host's, and noisy.
  for (int round = 0; round < (bytes < gibibyte / 8 ? 21 : 5); ++round) {
    for (std::size_t i = 0; i < rivals.size(); ++i) {
      if (batch_sizes[i] > 0) samples[i].push_back(time_batch(bytes, rivals[i], batch_sizes[i]));
    }
  }
  std::vector<double> medians;
  for (std::size_t i = 0; i < rivals.size(); ++i) {
    rivals[i](inputs());
    std::ranges::sort(samples[i]);
    medians.push_back(samples[i][samples[i].size() / 2]);
  }
  cursor_ = std::max(cursor_, bytes + 511) / 512 * 512;
  return medians;
}

const std::byte* rig::host_inputs(std::int64_t bytes) {
  if (bytes > host_bytes_) download(host_inputs_, inputs(), host_bytes_ = bytes);
  return static_cast<const std::byte*>(host_inputs_);
}

void rig::download(void* to, const void* from, std::int64_t bytes) const {
  check(cudaMemcpyAsync(to, from, static_cast<std::size_t>(bytes), cudaMemcpyDeviceToHost, stream_));
  check(cudaStreamSynchronize(stream_));
}

}  // namespace bench
