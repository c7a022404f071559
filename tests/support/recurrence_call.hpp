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

  [[nodiscard]] dtype result_type() const { return result.value_or(type); }

  // The shape that `initial` broadcasts to.
  [[nodiscard]] extents initial_shape() const;
};

std::string to_string(const recurrence_case& work);

// A recurrence with its data.
struct recurrence_call {
  recurrence_case form;
  double a_number;  // Used where there is no array `a`.
  array b;
  std::optional<array> a = std::nullopt;
  std::optional<array> initial = std::nullopt;
  std::optional<array> offsets = std::nullopt;

  // What the output holds before the call, guards included.
  [[nodiscard]] array output() const;
  void load_onto(stage& on) const;
};

std::string to_string(const recurrence_call& work);
testing::AssertionResult are_right(const recurrence_call& work,
                                   const std::vector<std::vector<uint64_t>>& results);

recurrence_call random_recurrence(const recurrence_case& form, random_source& random);

// A call in which everything is drawn from the seed, over at most about `most` values.
recurrence_call arbitrary_recurrence(uint64_t seed, int64_t most);

// A call with random data, on a stage of its own.
class recurrence_stage {
 public:
  recurrence_stage(const recurrence_case& work, device_id device, random_source& random);

  // For tests that change the data. `upload` must follow.
  array& a() { return work_.a.value(); }
  array& b() { return work_.b; }
  array& offsets() { return work_.offsets.value(); }

  void upload();
  void launch(const launch_options& where = {}) const { stage_.launch_with(where); }
  [[nodiscard]] std::string plan() const;

  // Whether the output has the reference's bits, and every byte around it is as it was.
  [[nodiscard]] testing::AssertionResult is_right() const;
  [[nodiscard]] testing::AssertionResult keeps_its_guards() const;

 private:
  recurrence_call work_;
  stage stage_;
};

}  // namespace warpfold::test
