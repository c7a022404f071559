#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <ranges>

#include "warpfold/core/config.hpp"
#include "warpfold/core/error.hpp"

namespace warpfold {

inline constexpr int max_rank = WF_MAX_RANK;

// One value for each dimension of an array, held in place so that a call allocates nothing.
template <class T>
class per_axis {
 public:
  using value_type = T;

  // Not defaulted: that would clear and copy all the storage, which is most of the cost of a small call.
  WARPFOLD_INLINE per_axis() {}  // NOLINT(modernize-use-equals-default)
  per_axis(const per_axis& other) { *this = other; }
  per_axis& operator=(const per_axis& other) {  // NOLINT(bugprone-unhandled-self-assignment): harmless here.
    size_ = other.size_;
    for (int index = 0; index < size_; ++index) values_[index] = other.values_[index];
    return *this;
  }
  ~per_axis() = default;
  per_axis(std::initializer_list<T> values) {
    for (const T& value : values) push_back(value);
  }
  template <std::ranges::input_range Range>
    requires std::convertible_to<std::ranges::range_value_t<Range>, T>
  per_axis(const Range& values) {  // NOLINT(google-explicit-constructor)
    for (const auto& value : values) push_back(static_cast<T>(value));
  }

  void push_back(const T& value) {
    if (size_ == max_rank)
      detail::fail(status::invalid_argument, "an array has at most ", max_rank, " dimensions");
    values_[size_++] = value;
  }
  void erase(int index) {
    std::copy(begin() + index + 1, end(), begin() + index);
    --size_;
  }

  [[nodiscard]] WARPFOLD_INLINE int size() const { return size_; }
  [[nodiscard]] WARPFOLD_INLINE bool empty() const { return size_ == 0; }
  WARPFOLD_INLINE T& operator[](int index) { return values_[index]; }
  WARPFOLD_INLINE const T& operator[](int index) const { return values_[index]; }
  T& back() { return values_[size_ - 1]; }
  [[nodiscard]] const T& back() const { return values_[size_ - 1]; }
  [[nodiscard]] const T* data() const { return values_; }
  T* begin() { return values_; }
  T* end() { return values_ + size_; }
  [[nodiscard]] const T* begin() const { return values_; }
  [[nodiscard]] const T* end() const { return values_ + size_; }

  friend bool operator==(const per_axis& a, const per_axis& b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end());
  }

 private:
  int size_ = 0;
  union {  // So that unused elements are not initialised.
    T values_[max_rank];
  };
};

}  // namespace warpfold
