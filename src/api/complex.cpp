#include "api/complex.hpp"

#include <algorithm>
#include <array>

#include "api/run_reduction.hpp"
#include "plan/elementwise_plan.hpp"

namespace warpfold::detail {
namespace {

// Both parts of a result get the one value.
void require_empty_for_parts(element_bits empty, dtype part) {
  const double value = part == dtype::float32 ? to_element<float>(empty) : to_element<double>(empty);
  if (value != 0 && !is_nan(value))
    fail(status::invalid_argument, "empty must be 0 or NaN for a complex result");
}

// The options for arrays that have gained the axis of their parts, which is not reduced.
reduce_options options_for_parts(reduce_options options, const extents& shape) {
  if (options.skip_nan) {
    fail(status::invalid_argument,
         "skip_nan does not apply to sums, means, dot products and 2-norms of complex "
         "values; leave their NaN out with where");
  }
  const std::uint64_t reduced = reduced_axes(options, shape.size());
  options.axes = {};
  for (int axis = 0; axis < shape.size(); ++axis) {
    if ((reduced >> axis & 1) != 0) options.axes.push_back(axis);
  }
  if (options.where) options.where = parts_of(*options.where);
  if (options.weights) options.weights = parts_of(*options.weights);
  return options;
}

void reduce_to_norm(const input_view& input, const output_view& output, const reduce_options& given,
                    std::optional<element_bits> empty) {
  if (has_parts(given) && !given.by) {
    fail(status::invalid_argument,
         "the 2-norm of complex values takes no offsets, windows or sorted groups; "
         "give labels in by, or take the root of the array's dot product with itself");
  }
  reduce_options options = options_for_parts(given, input.shape());
  options.axes.push_back(input.rank());
  if (options.by) options.by = parts_of(*options.by);
  const output_view result = output.rank() == input.rank() ? with_last_axis(output, 1, 0) : output;
  run_reduction(reduction::norm, std::array{parts_of(input)}, {&result, 1}, options, empty);
}

// With x = a + bi and y = c + di, the result is (a.c + b.d) + (a.d - b.c)i. One real call gives two of those.
void reduce_to_dot(const input_view& x, const input_view& y, const output_view& output,
                   const reduce_options& given, std::optional<element_bits> empty) {
  const bool are_both_complex = is_complex(x.dtype()) && is_complex(y.dtype());
  if (given.exact && are_both_complex)
    fail(status::invalid_argument,
         "the dot product of two complex arrays has no exact form; leave exact out");
  reduce_options options = options_for_parts(given, x.shape());
  const auto dot_with_y = [&](const input_view& factor, const output_view& results) {
    run_reduction(reduction::dot, std::array{parts_of(factor), parts_of(y)}, std::array{parts_of(results)},
                  options, empty);
  };
  if (!are_both_complex || output.size() == 0) {
    dot_with_y(x, output);
    if (is_complex(x.dtype()) && options.dry_run == nullptr && output.size() > 0)
      apply(formula::multiply, part_of(output, 1), nullptr, -1, part_of(output, 1), options.stream);
    return;
  }

  const auto use = [&](void* memory, const launch_options& launch) {
    const output_view of_imaginary(memory, output.dtype(), output.shape(), output.device());
    options.workspace = launch.workspace;
    options.dry_run = launch.dry_run;
    dot_with_y(part_of(x, 1), of_imaginary);
    const std::size_t first_needs = launch.dry_run != nullptr ? launch.dry_run->workspace_bytes : 0;
    dot_with_y(part_of(x, 0), output);
    if (launch.dry_run != nullptr) {
      launch.dry_run->workspace_bytes = std::max(launch.dry_run->workspace_bytes, first_needs);
      return;
    }
    for (const int part : {0, 1}) {
      const input_view other = part_of(of_imaginary, 1 - part);
      apply(formula::add, part_of(output, part), &other, part == 0 ? 1 : -1, part_of(output, part),
            launch.stream);
    }
  };
  with_scratch(output.device(), launch_options_of(given), output.size() * size_of(output.dtype()), use);
}

}  // namespace

void apply(formula chosen, const input_view& x, const input_view* y, double constant,
           const input_view& output, void* stream) {
  const elementwise_plan plan =
      plan_elementwise(chosen, constant, {&output, &x, y, nullptr, nullptr}, stream);
  plan.device.kind == device_kind::cuda ? gpu::elementwise(plan) : cpu::elementwise(plan);
}

void reduce_complex(reduction op, std::span<const input_view> inputs, const output_view& output,
                    const reduce_options& options, std::optional<element_bits> empty) {
  const input_view& input = inputs[0];
  if (empty && is_complex(output.dtype())) require_empty_for_parts(*empty, real_dtype(output.dtype()));
  if (op == reduction::dot) return reduce_to_dot(input, inputs[1], output, options, empty);
  if (op == reduction::norm && options.ord == 2) return reduce_to_norm(input, output, options, empty);
  if (op == reduction::sum || op == reduction::mean) {
    return run_reduction(op, std::array{parts_of(input)}, std::array{parts_of(output)},
                         options_for_parts(options, input.shape()), empty);
  }
  // The other operators take the two parts of a value as a pair.
  const std::array results = {part_of(output, 0), part_of(output, 1)};
  run_reduction(op, std::array{part_of(input, 0), part_of(input, 1)},
                std::span(results).first(is_complex(output.dtype()) ? 2 : 1), options, empty);
}

}  // namespace warpfold::detail
