// What the CUDA examples share: device memory, random numbers and a verdict.
#pragma once

#include <cstdio>
#include <exception>
#include <memory>
#include <random>
#include <stdexcept>
#include <vector>

namespace example {

inline void check(cudaError_t code) {
  if (code != cudaSuccess) throw std::runtime_error(cudaGetErrorString(code));
}

template <class T>
class device_array {
 public:
  explicit device_array(std::size_t size) : size_(size) {
    T* data = nullptr;
    check(cudaMalloc(&data, size * sizeof(T)));
    data_.reset(data);
  }
  explicit device_array(const std::vector<T>& values) : device_array(values.size()) {
    check(cudaMemcpy(data(), values.data(), size_ * sizeof(T), cudaMemcpyHostToDevice));
  }

  [[nodiscard]] T* data() const { return data_.get(); }

  // Waits for the default stream.
  [[nodiscard]] std::vector<T> to_host() const {
    check(cudaGetLastError());
    std::vector<T> values(size_);
    check(cudaMemcpy(values.data(), data(), size_ * sizeof(T), cudaMemcpyDeviceToHost));
    return values;
  }

 private:
  struct release {
    void operator()(T* data) const { cudaFree(data); }
  };
  std::unique_ptr<T, release> data_;
  std::size_t size_;
};

inline std::vector<float> uniform(std::size_t count, float low, float high) {
  static std::mt19937 random(1);  // The same data on every run.
  std::uniform_real_distribution<float> draw(low, high);
  std::vector<float> values(count);
  for (float& value : values) value = draw(random);
  return values;
}

inline bool has_gpu() {
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess && count > 0;
}

// The exit status for an example that returns whether its answer was right.
inline int run(bool (*body)()) {
  if (!has_gpu()) {
    std::puts("skipped: there is no GPU");
    return 77;
  }
  try {
    const bool right = body();
    std::puts(right ? "ok" : "WRONG");
    return right ? 0 : 1;
  } catch (const std::exception& failure) {
    std::puts(failure.what());
    return 1;
  }
}

}  // namespace example
