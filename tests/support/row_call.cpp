#include "support/row_call.hpp"

#include <algorithm>

namespace warpfold::test {

std::vector<output_form> row_call::outputs() const {
  std::vector<output_form> forms = {output};
  if (weight_gradient) forms.push_back(*weight_gradient);
  if (bias_gradient) forms.push_back(*bias_gradient);
  return forms;
}

bool row_call::is_double() const {
  const auto is_wide = [](const std::optional<array>& each) {
    return each && each->type() == dtype::float64;
  };
  return input.type() == dtype::float64 || is_wide(gradient) || is_wide(weight) ||
         (!kind.is_backward && is_wide(bias)) ||
         std::ranges::any_of(outputs(), [](const output_form& each) { return each.type == dtype::float64; });
}

std::string to_string(row_kind kind) {
  constexpr const char* names[] = {"softmax", "log_softmax", "rms_norm", "layer_norm", "cross_entropy"};
  return names[static_cast<int>(kind.function)] + std::string(kind.is_backward ? "_backward" : "");
}

std::string to_string(const row_call& work) {
  std::string text = to_string(work.kind) + ", axis " + std::to_string(work.axis);
  if (work.in_place == overwritten::input) text += ", over the input";
  if (work.in_place == overwritten::gradient) text += ", over the gradient";
  if (work.eps) text += ", eps " + std::to_string(*work.eps);
  if (work.targets) text += ", ignore_index " + std::to_string(work.ignore_index);
  text += operand_line("input", work.input);
  if (work.gradient) text += operand_line("grad", *work.gradient);
  if (work.where) text += operand_line("where", *work.where);
  if (work.weight) text += operand_line("weight", *work.weight);
  if (work.bias) text += operand_line("bias", *work.bias);
  if (work.targets) text += operand_line("targets", *work.targets);
  for (const output_form& each : work.outputs()) text += operand_line("output", each.type, each.where);
  return text;
}

uint64_t float_bits(dtype type, double value) {
  if (std::isnan(value)) return format_of(type).quiet_nan();
  if (type == dtype::float16) return float16(value).bits;
  if (type == dtype::bfloat16) return bfloat16(value).bits;
  if (type == dtype::float32) return std::bit_cast<std::uint32_t>(static_cast<float>(value));
  return std::bit_cast<uint64_t>(value);
}

}  // namespace warpfold::test
