#include "ladder/harness/measure.hpp"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <stdexcept>
#include <utility>

#include "ladder/harness/inputs.hpp"
#include "ladder/kernel/compile.hpp"
#include "ladder/kernel/diagnose.hpp"

namespace ladder {
namespace {

// Calls `step` `most` times, or fewer if that takes over a quarter of a second, but three times at least.
void repeat(int most, const auto& step) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(250);
  for (int i = 0; i < most && (i < 3 || std::chrono::steady_clock::now() < deadline); ++i) step();
}

double median(std::vector<double> samples) {
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

duration time_per_call(runner& subject, bool on_gpu) {
  // Batches of about 2 ms hide the cost of the events.
  const int calls = static_cast<int>(std::clamp(2e-3 / subject.time(1, 0).device_seconds, 1.0, 64.0));
  std::vector<double> device;
  std::vector<double> host;
  repeat(21, [&] {
    // The first batch shows how long the host needs. With more of a head start, the second shows the GPU
    // alone.
    const duration first = subject.time(calls, 0);
    const duration second = on_gpu ? subject.time(calls, 2 * first.host_seconds + 1e-4) : first;
    host.push_back(first.host_seconds / calls);
    device.push_back(second.device_seconds / calls);
  });
  return {median(device), median(host)};
}

bool same_bits(std::span<const float> a, std::span<const float> b) {
  return a.size() == b.size() && std::memcmp(a.data(), b.data(), a.size_bytes()) == 0;
}

// A sum of ones counts the updates that were kept.
std::int64_t lost_updates(runner& subject, std::int64_t count) {
  const std::vector<float> ones(count, 1);
  subject.load(ones, 0);
  return count - static_cast<std::int64_t>(subject.run()[0]);
}

// Once the process of a user's kernel has started, the kernel may be to blame if it stops.
auto with_runner(const rung& step, const sample& input, const auto& use) {
  const std::unique_ptr<runner> subject = runner_for(step);
  try {
    return use(*subject);
  } catch (const unavailable& reason) {
    if (step.kernel != nullptr) explain_stop(reason, step, std::ssize(input.values));
    throw;
  }
}

}  // namespace

bench::bench(machine host, std::vector<float> values, std::uint64_t seed)
    : host_(std::move(host)), seed_(seed), input_(std::move(values)) {
  require_summable(input_);
}

const sample& bench::input_for(const rung& step) {
  if (step.on_gpu() && !host_.gpu) throw unavailable("there is no GPU");
  if (!step.reads_float16) return input_;
  if (!halves_) halves_.emplace(rounded_to_float16(input_.values));
  if (!halves_->is_summable()) throw unavailable("the values are too large for float16");
  return *halves_;
}

measurement bench::examine(runner& subject, const rung& step, const sample& input) {
  const auto count = static_cast<double>(input.values.size());
  const double depth = step.depth(count, host_.gpu ? host_.gpu->multiprocessors : 1);
  measurement found{};
  if (step.kernel != nullptr) try_sizes(subject, step, std::ssize(input.values), seed_);
  if (step.races) found.lost_updates = lost_updates(subject, std::ssize(input.values));

  // A deep rung's tolerance is wide enough to hide a lost value. Nothing hides among integers.
  if (!integers_) integers_.emplace(small_integers(std::ssize(input.values), seed_));
  subject.load(integers_->values, 0);
  found.exact_on_integers = judge(*integers_, subject.run(), step.work, 0).error == 0;

  subject.load(input.values, host_.rotation_bytes(step));
  const std::vector<float> first = subject.run();
  found.accuracy = judge(input, first, step.work, depth);
  found.repeatable = true;
  repeat(20, [&] {
    const std::vector<float> again = subject.run();
    if (same_bits(first, again)) return;
    found.repeatable = false;
    const verdict other = judge(input, again, step.work, depth);
    found.accuracy.error = std::max(found.accuracy.error, other.error);
    found.accuracy.within = found.accuracy.within && other.within;
  });

  found.time = time_per_call(subject, step.on_gpu());
  found.bandwidth = count * step.bytes_per_value() / found.time.device_seconds;
  found.registers = subject.registers();
  return found;
}

row bench::measure(const rung& step) {
  try {
    const sample& input = input_for(step);
    return {step, with_runner(step, input, [&](runner& subject) { return examine(subject, step, input); })};
  } catch (const unavailable& reason) {
    return {step, std::nullopt, reason.what()};
  } catch (const kernel_fault& fault) {
    return {.step = step, .why_not = fault.what(), .advice = fault.advice};
  }
}

float bench::run_once(const rung& step) {
  const sample& input = input_for(step);
  return with_runner(step, input, [&](runner& subject) {
    subject.load(input.values, 0);
    return subject.run().back();
  });
}

void findings::measure_ceilings() {
  for (const row& line : rows) {
    if (!line.measured) continue;
    const std::size_t bytes = host.rotation_bytes(line.step);
    if (line.step.on_gpu() && gpu_ceiling == 0) gpu_ceiling = gpu_saxpy_bandwidth(bytes);
    if (!line.step.on_gpu() && cpu_ceiling == 0) cpu_ceiling = cpu_saxpy_bandwidth(bytes);
  }
}

void findings::require_right() const {
  std::string wrong;
  for (const row& line : rows) {
    if (line.step.kernel != nullptr && !line.measured)
      throw std::runtime_error(line.step.kernel->file + " compiled, but " +
                               (line.advice.empty() ? "was not run: " : "failed: ") + line.why_not);
    if (line.measured && !line.measured->is_right() && !line.step.races)
      wrong.append(" ").append(line.step.name);
  }
  if (!wrong.empty()) throw std::runtime_error("these rungs gave a wrong answer:" + wrong);
}

}  // namespace ladder
