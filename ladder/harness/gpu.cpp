// Running and timing on the GPU.
#include "ladder/harness/gpu.hpp"

#include <chrono>
#include <limits>
#include <thread>

#include "ladder/harness/machine.hpp"

namespace ladder {
namespace {

void fill_with_nan(float* data, std::size_t bytes, cudaStream_t stream) {
  check(cudaMemsetAsync(data, 0xff, bytes, stream));
}

template <class T>
gpu_owner<T> make_owned(cudaError_t (*create)(T**), cudaError_t (*destroy)(T*)) {
  T* handle = nullptr;
  check(create(&handle));
  return {handle, destroy};
}

class on_gpu final : public runner {
 public:
  explicit on_gpu(const rung& step) : step_(step), multiprocessors_(query_gpu().multiprocessors) {}

  void load(std::span<const float> values, std::size_t rotation_bytes) override {
    inputs_ = {};
    results_ = {};
    count_ = std::ssize(values);
    rotation_ = {values.size_bytes(), rotation_bytes};
    inputs_ = {rotation_.bytes(), stream_.get()};
    results_ = {step_.is_scan() ? rotation_.bytes() : sizeof(float), stream_.get()};
    scratch_ = {scratch_bytes(count_), stream_.get()};
    copy(inputs_.get(), values.data(), values.size_bytes());
    for (std::size_t filled = rotation_.stride; filled < rotation_.bytes(); filled *= 2)
      copy(reinterpret_cast<std::byte*>(inputs_.get()) + filled, inputs_.get(), filled);
    if (step_.work != task::segmented_scan) return;
    const std::vector<std::int64_t> offsets = offsets_of(step_.work, count_);
    segments_ = std::ssize(offsets) - 1;
    offsets_ = {std::span(offsets).size_bytes(), stream_.get()};
    copy(offsets_.get(), offsets.data(), std::span(offsets).size_bytes());
  }

  std::vector<float> run() override {
    std::vector<float> results(step_.is_scan() ? count_ : 1);
    const std::size_t bytes = results.size() * sizeof(float);
    const job work = next_job();
    host_result_ = std::numeric_limits<float>::quiet_NaN();
    if (!step_.returns_to_host) fill_with_nan(work.result, bytes, work.stream);
    step_.call(work);
    check(cudaGetLastError());
    copy(results.data(), work.result, bytes);
    return results;
  }

  duration time(int calls, double head_start) override {
    return stream_.time(calls, head_start, [this] { step_.call(next_job()); });
  }

  std::optional<int> registers() override {
    if (step_.returns_to_host) return std::nullopt;
    return registers_of(stream_.get(), [this] { step_.call(next_job()); });
  }

 private:
  job next_job() {
    const std::size_t offset = rotation_.advance();
    float* const result =
        step_.returns_to_host ? &host_result_ : results_.get() + (step_.is_scan() ? offset : 0);
    return {inputs_.get() + offset,
            count_,
            result,
            scratch_.get(),
            multiprocessors_,
            stream_.get(),
            reinterpret_cast<const std::int64_t*>(offsets_.get()),
            segments_};
  }

  void copy(void* to, const void* from, std::size_t bytes) const {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_.get()));
    check(cudaStreamSynchronize(stream_.get()));
  }

  rung step_;
  int multiprocessors_;
  timed_stream stream_;
  std::int64_t count_ = 0;
  rotation rotation_;
  gpu_floats inputs_;
  gpu_floats results_;
  gpu_floats scratch_;
  gpu_floats offsets_;
  std::int64_t segments_ = 0;
  float host_result_ = 0;
};

}  // namespace

gpu_floats::gpu_floats(std::size_t bytes, cudaStream_t stream) {
  void* data = nullptr;
  check(cudaMalloc(&data, bytes));
  memory_.reset(data);
  fill_with_nan(get(), bytes, stream);
}

timed_stream::timed_stream()
    : stream_(make_owned(cudaStreamCreate, cudaStreamDestroy)),
      start_(make_owned<CUevent_st>(cudaEventCreate, cudaEventDestroy)),
      stop_(make_owned<CUevent_st>(cudaEventCreate, cudaEventDestroy)) {}

duration timed_stream::time(int calls, double head_start, const std::function<void()>& call) const {
  using seconds = std::chrono::duration<double>;
  // Unlike a gate that the host opens afterwards, a sleep cannot deadlock with a call that waits.
  const auto sleep = [](void* length) {
    const std::unique_ptr<seconds> owned(static_cast<seconds*>(length));
    std::this_thread::sleep_for(*owned);
  };
  check(cudaLaunchHostFunc(get(), sleep, new seconds(head_start)));
  check(cudaEventRecord(start_.get(), get()));
  const auto began = std::chrono::steady_clock::now();
  for (int i = 0; i < calls; ++i) call();
  const seconds on_host = std::chrono::steady_clock::now() - began;
  check(cudaEventRecord(stop_.get(), get()));
  check(cudaEventSynchronize(stop_.get()));
  check(cudaGetLastError());
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start_.get(), stop_.get()));
  return {milliseconds / 1e3, on_host.count()};
}

std::unique_ptr<runner> gpu_runner(const rung& step) {
  // Only the rung in Rust can be missing from a build with CUDA.
  if (step.call == nullptr)
    throw unavailable("this warpfold was built without Rust for GPUs; see docs/ladder.md");
  return std::make_unique<on_gpu>(step);
}

gpu_facts query_gpu() {
  int multiprocessors = 0;
  int l2_bytes = 0;
  int major = 0;
  int minor = 0;
  std::size_t free_bytes = 0;
  std::size_t all_bytes = 0;
  check(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
  check(cudaDeviceGetAttribute(&l2_bytes, cudaDevAttrL2CacheSize, 0));
  check(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0));
  check(cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, 0));
  check(cudaMemGetInfo(&free_bytes, &all_bytes));
  return {multiprocessors, static_cast<std::size_t>(l2_bytes), free_bytes, cub_version(), 10 * major + minor};
}

}  // namespace ladder
