// The checks that wf_reduce and the exact accumulators share.
#pragma once

#include <cstdint>
#include <string_view>

#include "warpfold/core/options.hpp"
#include "warpfold/core/reduction.hpp"

namespace warpfold::detail {

// Throws unless `second` has the type and shape of `first`.
void require_twin(const input_view& second, std::string_view role, const input_view& first,
                  std::string_view first_role);

void require_known_flags(std::uint64_t flags);
void require_correction(reduction op, double correction);

// Fills `options`, which are the defaults, from those given for reducing `input`.
void read_options(reduce_options& options, reduction op, const wf_reduce_options& given,
                  const input_view& input);

void require_labels(const input_view& labels, std::string_view role);

// Exact terms of two types, and those of a weighted mean, are made in float64.
void require_exact_pair(reduction op, dtype first, dtype second);

// Calls `visit(array, role)` for each array of the options.
template <class Visit>
void for_each_array(const reduce_options& options, const Visit& visit) {
  const auto visit_if = [&](const std::optional<input_view>& array, std::string_view role) {
    if (array) visit(*array, role);
  };
  visit_if(options.where, "where");
  visit_if(options.offsets, "offsets");
  visit_if(options.begins, "begins");
  visit_if(options.ends, "ends");
  visit_if(options.by, "by");
  visit_if(options.weights, "weights");
  if (!options.groups) return;
  visit(options.groups->order, "groups.order");
  visit(options.groups->offsets, "groups.offsets");
}

}  // namespace warpfold::detail
