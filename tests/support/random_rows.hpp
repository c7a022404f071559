// From the shape of a call on rows to a whole one, with types and data drawn at random.
#pragma once

#include "support/random.hpp"
#include "support/row_call.hpp"

namespace warpfold::test {

struct row_types {
  dtype input;
  dtype output = input;    // A loss is float32 or wider, whatever this says.
  dtype gradient = input;  // That of the output.
  dtype parameter = input;
  dtype parameter_gradient = parameter;
};

struct row_geometry {
  layout input;
  int axis = -1;
  bool has_mask = false;       // Only a softmax heeds it.
  bool scrambles = false;      // Whether the other arrays have strides of their own, and not the input's.
  bool has_parameters = true;  // If not, a norm has each of its parameters and their gradients by chance.
  overwritten in_place = overwritten::nothing;  // Heeded where the call and its types allow.
};

// Values spread about `offset`, with NaN in the gaps of the layout.
array random_floats(dtype type, const layout& where, double spread, double offset, random_source& random);

// Half of the time all are the same.
row_types random_row_types(row_kind kind, random_source& random);

row_call random_row_call(row_kind kind, row_types types, const row_geometry& shape, random_source& random);

// A call in which everything is drawn from the seed, over at most about `most` values.
row_call arbitrary_row_call(uint64_t seed, int64_t most);

}  // namespace warpfold::test
