// Where a call runs, and where its temporary memory comes from.
#pragma once

#include <cstddef>
#include <string_view>

#include "warpfold/warpfold.h"

namespace warpfold {

// `{data, bytes}`: device memory that a call may use for its partial results. See wf_workspace.
using workspace_view = wf_workspace;

// `{workspace_bytes, text}`: what a call needs and what it would do. See wf_plan.
using call_plan = wf_plan;

struct launch_options {
  void* stream = nullptr;  // A cudaStream_t on the arrays' device.
  workspace_view workspace = {};
  call_plan* dry_run = nullptr;  // If not null, the call is not run, and its plan is written here.
};

namespace detail {

// The same three fields of any struct of options, in C or C++.
template <class Options>
launch_options launch_options_of(const Options& options) {
  return {options.stream, options.workspace, options.dry_run};
}

// Text that does not fit is cut short.
inline void write_plan(call_plan& plan, std::string_view text, std::size_t workspace_bytes = 0) {
  plan = {workspace_bytes, {}};
  text.copy(plan.text, sizeof(plan.text) - 1);
}

// For a call whose output is empty.
inline void write_empty_plan(const launch_options& options) {
  if (options.dry_run != nullptr) write_plan(*options.dry_run, "nothing to do");
}

}  // namespace detail
}  // namespace warpfold
