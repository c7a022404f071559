// One call to the library, described on the host and independent of any device.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/array.hpp"
#include "warpfold/core/options.hpp"
#include "warpfold/core/reduction.hpp"

namespace warpfold::test {

struct signature {
  reduction op;
  dtype input;
  dtype result;
};

// The result types that the contract allows, the default first. None where `op` does not take `input`.
std::vector<dtype> result_types(reduction op, dtype input);

// Every operation and input type: with the default result type, and with each that is allowed.
std::vector<signature> default_signatures();
std::vector<signature> all_signatures();

// The type whose result types a pair of operands has. At least one is a float, unless they are of one type.
dtype type_of_pair(dtype first, dtype second);

// Whether an empty axis is an error.
bool needs_a_value(reduction op);

struct labelling {
  array labels;
  int64_t group_count;
};

// What `group` makes of labels.
struct prepared_groups {
  array order;
  array offsets;
};

struct window_bounds {
  array begins;
  array ends;
};

// How many segments, windows or groups a call has, and how many leading axes it reduces if it names none.
struct division {
  int64_t parts;
  int leading_axes = 1;
};

std::optional<division> division_by(const std::optional<labelling>& by,
                                    const std::optional<prepared_groups>& groups,
                                    const std::optional<window_bounds>& windows);

struct call {
  reduction op;
  array input;
  std::optional<array> partner =
      std::nullopt;  // The second input of `dot`, or the weights of `sum` or `mean`.
  std::optional<dtype> result = std::nullopt;
  axis_list axes = axis_list::all();
  std::optional<array> offsets = std::nullopt;
  std::optional<array> where = std::nullopt;
  bool skip_nan = false;
  double correction = 0;
  std::optional<layout> output = std::nullopt;  // By default dense, without the reduced axes.
  bool exact = false;
  std::optional<labelling> by = std::nullopt;
  std::optional<prepared_groups> groups = std::nullopt;
  std::optional<window_bounds> windows = std::nullopt;
  std::optional<number> empty = std::nullopt;  // A float64 holds it, if the result is a float.
  double ord = 2;

  [[nodiscard]] extents shape() const;  // Of the input and its partner, broadcast together.
  [[nodiscard]] std::optional<division> divided() const;
  [[nodiscard]] dtype result_type() const;
  [[nodiscard]] layout output_layout() const;
};

bool reduces(const axis_list& axes, int axis, int rank, std::optional<division> divided = std::nullopt);

// The shape of a result. If the call is divided, the first reduced axis counts its parts.
extents shape_after(const extents& input, const axis_list& axes, std::optional<division> divided,
                    bool keepdims = false);

// A line of a call's description.
std::string operand_line(std::string_view role, dtype type, const layout& where);
std::string operand_line(std::string_view role, const array& operand);

std::string to_string(const call& work);

}  // namespace warpfold::test
