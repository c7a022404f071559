// From the shape of a call to a whole one, with types and data drawn at random.
#pragma once

#include <optional>
#include <vector>

#include "support/call.hpp"
#include "support/random.hpp"

namespace warpfold::test {

// A call without its operation, types and data.
struct geometry {
  layout input;
  axis_list axes = axis_list::all();
  std::optional<std::vector<int64_t>> segments = std::nullopt;  // Their lengths.
  dtype offset_type = dtype::int64;
  int64_t offset_stride = 1;
  std::optional<layout> partner = std::nullopt;  // By default as the input.
  std::optional<layout> where = std::nullopt;
  bool skip_nan = false;
  std::optional<layout> output = std::nullopt;
  std::optional<labelling> by = std::nullopt;
  std::optional<prepared_groups> groups = std::nullopt;
  std::optional<window_bounds> windows = std::nullopt;
  bool gives_empty = false;  // Whether the call has a value for `empty`.

  [[nodiscard]] std::optional<division> divided() const;
  [[nodiscard]] extents reduced_shape() const;
  [[nodiscard]] int64_t values_per_output() const;  // Of the longest part, or of the reduced axes together.
  [[nodiscard]] extents output_shape(bool keepdims = false) const;
  [[nodiscard]] bool reduces_an_empty_axis() const;
};

// Segments of these lengths over dense rows of shape `features`.
geometry segmented(const std::vector<int64_t>& lengths, const extents& features = {});

// Lengths from a Pareto distribution of index 1.1, which add up to `total`.
std::vector<int64_t> power_law_lengths(int64_t total, random_source& random);

// Empty, short and long ones.
std::vector<int64_t> mixed_lengths();

// Only about `share` of them are not 0.
std::vector<int64_t> mostly_empty_lengths(int count, double share, random_source& random);

// Lengths of any distribution, which add up to `total`.
std::vector<int64_t> random_lengths(int64_t total, random_source& random);

array offsets_of(const std::vector<int64_t>& lengths, dtype type, int64_t stride);

// From 1 to `most`, as likely to be small as large, and often next to a power of two.
int64_t random_extent(int64_t most, random_source& random);

// Of any rank, with at most `most` elements.
extents random_shape(int64_t most, random_source& random);

// In any order, and counted from either end.
axis_list random_axes(int rank, random_source& random);

// A shape that broadcasts to `whole`.
extents random_broadcast_shape(const extents& whole, random_source& random);

// Dense or scrambled, and sometimes broadcast.
layout random_layout(const extents& shape, random_source& random);

// Adds `where`, `skip_nan` or both. The mask lies as the input does, or otherwise, or is broadcast.
geometry with_values_left_out(geometry shape, random_source& random);

// Gives the output, and the second input, strides of their own.
geometry with_scrambled_operands(geometry shape, random_source& random);

// One that suits the shape. Each operation is as likely as any other, and floats as likely as integers.
signature random_signature(const geometry& shape, random_source& random);

call random_call(signature types, const geometry& shape, random_source& random);

// A call in which everything is drawn from the seed, over at most about `most` values.
call arbitrary_call(uint64_t seed, int64_t most);

}  // namespace warpfold::test
