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

}  // namespace warpfold::detail
