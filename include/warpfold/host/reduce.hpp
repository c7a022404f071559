// The built-in reductions, inline over the C interface.
#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstdint>
#include <optional>
#include <span>
#include <tuple>
#include <utility>

#include "warpfold/core/options.hpp"
#include "warpfold/core/reduction.hpp"
#include "warpfold/host/abi.hpp"
#include "warpfold/host/buffer.hpp"

namespace warpfold {
namespace detail {

inline void reduce(reduction op, std::span<const wf_array> inputs, std::span<const wf_array> outputs,
                   const reduce_options& options) {
  // In C a count of 0 stands for the output's extent, so only this side can tell that the two differ.
  const auto is_empty = [](const wf_array& array) {
    return std::count(array.shape, array.shape + array.rank, 0) > 0;
  };
  if (options.group_count == 0 && !std::ranges::all_of(outputs, is_empty))
    fail(status::invalid_argument,
         "group_count is 0, but the output is not empty; give its extent, or no count");
  with_c_options(options, [&](const wf_reduce_options& c_options) {
    check(wf_reduce(static_cast<wf_reduction>(op), inputs.data(), static_cast<std::int32_t>(inputs.size()),
                    outputs.data(), static_cast<std::int32_t>(outputs.size()), &c_options));
  });
}

// Reduces to `Count` single values on the inputs' device, waits, and returns them.
template <class Result, std::size_t Count>
std::array<Result, Count> reduce_to_values(reduction op, std::span<const wf_array> inputs,
                                           const reduce_options& options) {
  refuse_dry_run(options.dry_run);
  std::array<Result, Count> values{};
  const auto reduce_into = [&](Result* data) {
    std::array<wf_array, Count> outputs{};
    for (wf_array& output : outputs) {
      output = {data++, inputs[0].device, static_cast<wf_dtype>(dtype_of<Result>), 0, nullptr, nullptr};
    }
    reduce(op, inputs, outputs, options);
  };
  if (inputs[0].device.kind == WF_CPU) {
    reduce_into(values.data());
  } else {
    const buffer results(device_id::cuda(inputs[0].device.index), sizeof(values), options.stream);
    reduce_into(results.data<Result>());
    results.copy_to_host(values.data());
  }
  return values;
}

// The element type of a typed view or a contiguous range.
template <class Input>
using element_of = std::remove_cvref_t<decltype(*view(std::declval<const Input&>()).data())>;

template <dtype Type>
using type_of = std::tuple_element_t<
    static_cast<std::size_t>(Type) - 1,
    std::tuple<bool, std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint8_t, std::uint16_t,
               std::uint32_t, std::uint64_t, float16, bfloat16, float, double>>;

// The C++ type for `Type`. That of an input is preferred, which may be CUDA's half or any complex type.
template <dtype Type, class T, class Other = T>
using result_type = std::conditional_t<
    dtype_of<T> == Type, T,
    std::conditional_t<is_complex(Type), std::conditional_t<dtype_of<Other> == Type, Other, void>,
                       type_of<real_dtype(Type)>>>;

template <reduction Op, class Input>
using default_result = result_type<result_dtype(Op, dtype_of<element_of<Input>>), element_of<Input>>;

// Each reduction is called in one of three ways:
//   op(input, output, options)     writes to `output`, whose type is the result type, and does not wait;
//   op(input, options)             waits, and returns one value of the default result type;
//   op.as<Result>(input, options)  the same, of a chosen type.
template <reduction Op>
struct reducer {
  void operator()(const input_view& input, const output_view& output,
                  const reduce_options& options = {}) const {
    reduce(Op, std::array{to_c(input)}, std::array{to_c(output)}, options);
  }
  template <class Result>
  [[nodiscard]] Result as(const input_view& input, const reduce_options& options = {}) const {
    return reduce_to_values<Result, 1>(Op, std::array{to_c(input)}, options)[0];
  }
  template <class Input, class = element_of<Input>>
  [[nodiscard]] auto operator()(const Input& input, const reduce_options& options = {}) const {
    return as<default_result<Op, Input>>(input, options);
  }
};

template <>
struct reducer<reduction::dot> {
  void operator()(const input_view& x, const input_view& y, const output_view& output,
                  const reduce_options& options = {}) const {
    reduce(reduction::dot, std::array{to_c(x), to_c(y)}, std::array{to_c(output)}, options);
  }
  template <class Result>
  [[nodiscard]] Result as(const input_view& x, const input_view& y,
                          const reduce_options& options = {}) const {
    return reduce_to_values<Result, 1>(reduction::dot, std::array{to_c(x), to_c(y)}, options)[0];
  }
  // The result has the common type of the two, if that of `y` is known here.
  template <class Input, class T = element_of<Input>, class Other = input_view>
    requires std::convertible_to<const Other&, input_view>
  [[nodiscard]] auto operator()(const Input& x, const Other& y, const reduce_options& options = {}) const {
    if constexpr (requires { typename element_of<Other>; }) {
      constexpr dtype common = common_dtype(dtype_of<T>, dtype_of<element_of<Other>>);
      using result = result_type<result_dtype(reduction::dot, common), T, element_of<Other>>;
      static_assert(!std::is_void_v<result>, "name the complex type of this result, with dot.as");
      return as<result>(x, y, options);
    } else {
      return as<default_result<reduction::dot, Input>>(x, y, options);
    }
  }
};

template <>
struct reducer<reduction::minmax> {
  void operator()(const input_view& input, const output_view& min, const output_view& max,
                  const reduce_options& options = {}) const {
    reduce(reduction::minmax, std::array{to_c(input)}, std::array{to_c(min), to_c(max)}, options);
  }
  template <class Input, class T = element_of<Input>>
  [[nodiscard]] std::pair<T, T> operator()(const Input& input, const reduce_options& options = {}) const {
    const auto [min, max] =
        reduce_to_values<T, 2>(reduction::minmax, std::array{to_c(input_view(input))}, options);
    return {min, max};
  }
};

}  // namespace detail

// A reduction chosen at run time. `dot` has two inputs and `minmax` two outputs. Does not wait.
inline void reduce(reduction op, std::span<const input_view> inputs, std::span<const output_view> outputs,
                   const reduce_options& options = {}) {
  per_axis<wf_array> c_inputs;
  per_axis<wf_array> c_outputs;
  for (const input_view& input : inputs) c_inputs.push_back(detail::to_c(input));
  for (const output_view& output : outputs) c_outputs.push_back(detail::to_c(output));
  detail::reduce(op, {c_inputs.data(), inputs.size()}, {c_outputs.data(), outputs.size()}, options);
}

// Throws unless `offsets` rise from 0 to `length` and never fall. Waits for `stream`.
inline void check_offsets(const input_view& offsets, std::int64_t length, void* stream = nullptr) {
  const wf_array array = detail::to_c(offsets);
  detail::check(wf_check_offsets(&array, length, stream));
}

// The same for windows, which must lie between 0 and `length` and not end before they begin.
inline void check_windows(const input_view& begins, const input_view& ends, std::int64_t length,
                          void* stream = nullptr) {
  const std::array arrays = {detail::to_c(begins), detail::to_c(ends)};
  detail::check(wf_check_windows(&arrays[0], &arrays[1], length, stream));
}

inline constexpr detail::reducer<reduction::sum> sum;
inline constexpr detail::reducer<reduction::prod> prod;
inline constexpr detail::reducer<reduction::min> min;
inline constexpr detail::reducer<reduction::max> max;
inline constexpr detail::reducer<reduction::minmax> minmax;
inline constexpr detail::reducer<reduction::argmin> argmin;
inline constexpr detail::reducer<reduction::argmax> argmax;
inline constexpr detail::reducer<reduction::mean> mean;
inline constexpr detail::reducer<reduction::var> var;
inline constexpr detail::reducer<reduction::std> std;
inline constexpr detail::reducer<reduction::sum_of_squares> sum_of_squares;
inline constexpr detail::reducer<reduction::dot> dot;
inline constexpr detail::reducer<reduction::norm> norm;
inline constexpr detail::reducer<reduction::logsumexp> logsumexp;
inline constexpr detail::reducer<reduction::all> all;
inline constexpr detail::reducer<reduction::any> any;
inline constexpr detail::reducer<reduction::count_nonzero> count_nonzero;

}  // namespace warpfold
