// `group`, `bincount` and `histogram`, described on the host and independent of any device.
#pragma once

#include <optional>
#include <string>

#include "support/call.hpp"

namespace warpfold::test {

struct output_form {
  dtype type;
  layout where;
};

// Its outputs are the order, the offsets and perhaps the counts.
struct group_call {
  labelling by;
  output_form order;
  output_form offsets;
  std::optional<output_form> counts = std::nullopt;
};

// A histogram or, without edges, a bincount.
struct bin_call {
  array input;
  std::optional<array> edges = std::nullopt;
  layout output;
  std::optional<array> weights = std::nullopt;
  std::optional<dtype> result = std::nullopt;
  bool exact = false;

  [[nodiscard]] dtype result_type() const;
};

// With all three outputs, each dense and of one type.
group_call dense_group_call(const labelling& by, dtype type = dtype::int64);

std::string to_string(const group_call& work);
std::string to_string(const bin_call& work);

}  // namespace warpfold::test
