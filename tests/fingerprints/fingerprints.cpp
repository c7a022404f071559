// Prints a hash of the result of each operation on seeded data, so that two processors can be compared.
#include <cstdint>
#include <cstring>
#include <exception>
#include <iostream>
#include <random>
#include <string>
#include <vector>
#include <warpfold/warpfold.hpp>

namespace {

namespace wf = warpfold;
using wf::dtype;

class array {
 public:
  array(dtype type, const wf::extents& shape) : type_(type), shape_(shape) {
    bytes_.resize(view().size() * size_of(type));
  }

  // Only integer arithmetic makes the values. A float has either sign, and lies between 1/8 and 2.
  array(dtype type, const wf::extents& shape, std::mt19937_64& random) : array(type, shape) {
    const int size = size_of(real_dtype(type));
    for (std::size_t i = 0; i < bytes_.size(); i += size) {
      std::uint64_t bits = type == dtype::boolean ? random() % 2 : random();
      if (is_float(real_dtype(type))) {
        const int exponent_bits = size == 8 ? 11 : type == dtype::float16 ? 5 : 8;
        const std::uint64_t top = std::uint64_t{1} << (8 * size - 2);
        bits = (bits | (top - (top >> (exponent_bits - 3)))) & ~top;
      }
      std::memcpy(&bytes_[i], &bits, size);
    }
  }

  wf::output_view view() { return {bytes_.data(), type_, shape_}; }

  // FNV-1a.
  void print(std::string_view call, const std::string& input) const {
    std::uint64_t hash = 0xcbf29ce484222325;
    for (const std::uint8_t byte : bytes_) hash = (hash ^ byte) * 0x100000001b3;
    std::cout << call << ' ' << input << ' ' << std::hex << hash << '\n';
  }

 private:
  dtype type_;
  wf::extents shape_;
  std::vector<std::uint8_t> bytes_;
};

void print_reductions(const wf::input_view& x, const wf::input_view& y, wf::reduce_options options,
                      const std::string& input) {
  for (const wf::reduction op : wf::all_reductions) {
    if (op == wf::reduction::logsumexp && !is_float(x.dtype())) continue;
    for (const bool exact : {false, true}) {
      if (exact && !(has_exact_form(op) && is_float(x.dtype()))) continue;
      options.exact = exact;
      array first(result_dtype(op, x.dtype()), result_shape(x.shape(), options));
      array second = first;
      const std::array inputs = {x, y};
      const std::array outputs = {first.view(), second.view()};
      wf::reduce(op, std::span(inputs).first(input_count(op)), std::span(outputs).first(output_count(op)),
                 options);
      first.print(name(op), input + (exact ? " exact" : ""));
      if (output_count(op) == 2) second.print(name(op), input + " second");
    }
  }
}

void print_scans(const wf::input_view& x, int axis, const std::string& input) {
  for (const wf::scan_op op : wf::all_scans) {
    array result(result_dtype(op, x.dtype()), x.shape());
    wf::scan(op, x, result.view(), {.axis = axis});
    result.print(name(op), input);
  }
}

// `classes` has a label for each row.
void print_model_calls(const wf::input_view& x, const wf::input_view& y, const wf::input_view& classes,
                       const std::string& input) {
  const auto print = [&](std::string_view call, const wf::extents& shape, const auto& write) {
    array result(x.dtype(), shape);
    write(result.view());
    result.print(call, input);
  };
  const wf::extents& shape = x.shape();
  print("softmax", shape, [&](const auto& out) { wf::softmax(x, out); });
  print("softmax_backward", shape, [&](const auto& out) { wf::softmax_backward(y, x, out); });
  print("log_softmax", shape, [&](const auto& out) { wf::log_softmax(x, out); });
  print("log_softmax_backward", shape, [&](const auto& out) { wf::log_softmax_backward(y, x, out); });
  print("rms_norm", shape, [&](const auto& out) { wf::rms_norm(x, out); });
  print("rms_norm_backward", shape, [&](const auto& out) { wf::rms_norm_backward(y, x, {.input = out}); });
  print("layer_norm", shape, [&](const auto& out) { wf::layer_norm(x, out); });
  print("layer_norm_backward", shape,
        [&](const auto& out) { wf::layer_norm_backward(y, x, {.input = out}); });
  array losses(common_dtype(x.dtype(), dtype::float32), {shape[0]});
  wf::cross_entropy(x, classes, losses.view());
  losses.print("cross_entropy", input);
  print("linear_recurrence", shape, [&](const auto& out) { wf::linear_recurrence(y, x, out, {.axis = 1}); });
  const wf::input_view b = y.slice(0, 0, 5).permute({1, 0});
  print("matmul", {shape[0], 5}, [&](const auto& out) { wf::matmul(x, b, out); });
  for (const wf::detail::formula chosen : wf::detail::all_formulas) {
    print(name(chosen), shape, [&](const auto& out) {
      wf::detail::elementwise(chosen, {.x = x, .y = y, .scale = y, .constant = 0.3}, out, nullptr);
    });
  }
}

}  // namespace

int main() try {
  std::cout << describe(wf::device_id::cpu()).target << '\n';
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): each processor needs the same data.
  for (const wf::extents& shape : {wf::extents{1003, 3}, wf::extents{67, 129}, wf::extents{5, 4099}}) {
    std::vector<int> labels(shape[0]);
    for (std::size_t i = 0; i < labels.size(); ++i) labels[i] = static_cast<int>(i * i / 2 % 3);
    for (const dtype type : wf::all_dtypes) {
      array x(type, shape, random);
      array y(type, shape, random);
      const std::string input = std::string(name(type)) + to_string(shape);
      print_reductions(x.view(), y.view(), {}, input);
      print_reductions(x.view(), y.view(), {.by = labels, .group_count = 3, .empty = 0}, input + " by label");
      for (const int axis : {0, 1}) {
        const std::string along = input + " along " + std::to_string(axis);
        print_reductions(x.view(), y.view(), {.axes = {axis}}, along);
        print_scans(x.view(), axis, along);
      }
      if (is_float(type)) print_model_calls(x.view(), y.view(), labels, input);
    }
  }
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
