// A call of softmax, a norm or cross-entropy, or of the backward step of one, with its data.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "support/group_call.hpp"

namespace warpfold::test {

enum class row_function : std::uint8_t { softmax, log_softmax, rms_norm, layer_norm, cross_entropy };

struct row_kind {
  row_function function;
  bool is_backward = false;

  [[nodiscard]] bool is_softmax() const { return function <= row_function::log_softmax; }
  [[nodiscard]] bool is_loss() const { return function == row_function::cross_entropy; }
  [[nodiscard]] bool is_norm() const { return !is_softmax() && !is_loss(); }
};

inline constexpr auto all_row_kinds = [] {
  std::array<row_kind, 10> kinds{};
  for (int i = 0; i < 10; ++i) kinds[i] = {static_cast<row_function>(i / 2), i % 2 == 1};
  return kinds;
}();

// What the output lies on. It then has that array's layout and element size.
enum class overwritten : std::uint8_t { nothing, input, gradient };

struct row_call {
  row_kind kind;
  array input;  // For the backward step of a softmax, the forward result.
  output_form output;
  int axis = -1;
  overwritten in_place = overwritten::nothing;
  std::optional<array> gradient = std::nullopt;
  std::optional<array> where = std::nullopt;
  std::optional<array> weight = std::nullopt;
  std::optional<array> bias = std::nullopt;
  std::optional<double> eps = std::nullopt;
  std::optional<output_form> weight_gradient = std::nullopt;
  std::optional<output_form> bias_gradient = std::nullopt;
  std::optional<array> targets = std::nullopt;
  int64_t ignore_index = -100;

  // The output, then the gradients of the weight and of the bias where the call has them.
  [[nodiscard]] std::vector<output_form> outputs() const;
  // Whether any array is float64. A backward call does not read the bias.
  [[nodiscard]] bool is_double() const;
};

std::string to_string(row_kind kind);
std::string to_string(const row_call& work);

// The bits of each output in row-major order, by scalar loops and the tree. A target out of range gives NaN.
std::vector<std::vector<uint64_t>> reference_bits(const row_call& work);

// `encode`, but fast.
uint64_t float_bits(dtype type, double value);

}  // namespace warpfold::test
