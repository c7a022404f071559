#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>

namespace warpfold::test {

// SplitMix64. The standard distributions differ between libraries, and a seed must mean one case everywhere.
class random_source {
 public:
  explicit random_source(std::uint64_t seed) : state_(seed) {}

  std::uint64_t bits() {
    std::uint64_t word = state_ += 0x9e3779b97f4a7c15;
    word = (word ^ (word >> 30)) * 0xbf58476d1ce4e5b9;
    word = (word ^ (word >> 27)) * 0x94d049bb133111eb;
    return word ^ (word >> 31);
  }

  // In [0, 1).
  double fraction() { return static_cast<double>(static_cast<std::int64_t>(bits() >> 11)) * 0x1p-53; }

  bool chance(double probability) { return fraction() < probability; }

  // In [0, limit).
  template <class Integer>
  Integer below(Integer limit) {
    return static_cast<Integer>(fraction() * static_cast<double>(limit));
  }

  template <class Range>
  auto pick(const Range& choices) {
    return std::data(choices)[below(std::size(choices))];
  }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

 private:
  std::uint64_t state_;
};

}  // namespace warpfold::test
