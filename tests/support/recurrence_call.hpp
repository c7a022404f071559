// Linear recurrences: a call with random data, the plain reference, and the call's arrays on a device.
#pragma once

#include <gtest/gtest.h>

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "support/stage.hpp"

namespace warpfold::test {

enum class written_over : std::uint8_t { nothing, a, b };

// A recurrence without its data.
struct recurrence_case {
  layout b;
  int axis = 0;
  dtype type = dtype::float32;
  std::optional<layout> a = std::nullopt;  // None for a number.
  std::optional<dtype> a_type = std::nullopt;
  std::optional<layout> initial = std::nullopt;
  std::optional<dtype> initial_type = std::nullopt;
  std::optional<double> initial_number = std::nullopt;
  std::optional<std::vector<int64_t>> segments = std::nullopt;  // Their lengths.
  std::optional<layout> output = std::nullopt;                  // By default it lies as b does.
  std::optional<dtype> result = std::nullopt;
  bool reverse = false;
  written_over in_place = written_over::nothing;

  // The shape that `initial` broadcasts to.
  [[nodiscard]] extents initial_shape() const;
};

std::string to_string(const recurrence_case& work);

class recurrence_stage {
 public:
  recurrence_stage(const recurrence_case& work, device_id device, random_source& random);

  // For tests that change the data. `upload` must follow.
  array& a() { return a_.value(); }
  array& b() { return b_; }
  array& offsets() { return offsets_.value(); }

  void upload();
  void launch(const launch_options& where = {}) const;
  [[nodiscard]] std::string plan() const;

  // Whether the output has the reference's bits, and every byte around it is as it was.
  [[nodiscard]] testing::AssertionResult is_right() const;
  [[nodiscard]] testing::AssertionResult keeps_its_guards() const;

 private:
  [[nodiscard]] const array& written() const;
  [[nodiscard]] array download() const;
  template <class Real>
  [[nodiscard]] array expected() const;

  recurrence_case work_;
  double a_number_;
  std::optional<array> a_;
  array b_;
  std::optional<array> initial_;
  std::optional<array> offsets_;
  array output_;
  std::vector<device_array> memory_;
  std::vector<std::optional<output_view>> views_;
};

}  // namespace warpfold::test
