// Sorting and counting by label, inline over the C interface. The reductions take labels through their
// options.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "warpfold/host/abi.hpp"

namespace warpfold {

struct group_options {
  std::optional<output_view> counts = std::nullopt;  // If given, it gets the size of each group.
  void* stream = nullptr;                            // A cudaStream_t on the arrays' device.
  workspace_view workspace = {};
  call_plan* dry_run = nullptr;  // If not null, the call is not run, and its plan is written here.
};

struct bin_options {
  std::optional<input_view> weights =
      std::nullopt;        // They broadcast to the input. A bin then gets their sum.
  bool exact = false;      // The true sum of the weights, rounded once.
  void* stream = nullptr;  // A cudaStream_t on the arrays' device.
  workspace_view workspace = {};
  call_plan* dry_run = nullptr;  // If not null, the call is not run, and its plan is written here.
};

namespace detail {

inline wf_bin_options to_c(const bin_options& options, const optional_array& weights) {
  return {.size = sizeof(wf_bin_options),
          .stream = options.stream,
          .weights = weights.get(),
          .flags = options.exact ? std::uint64_t{WF_EXACT} : 0,
          .workspace = options.workspace,
          .dry_run = options.dry_run};
}

}  // namespace detail

// A stable sort of the labels' positions into m groups, where `offsets` has m + 1 values. See wf_group. Any
// number of reductions can then take `.groups = groups_view{order, offsets}`.
inline void group(const input_view& labels, const output_view& order, const output_view& offsets,
                  const group_options& options = {}) {
  const std::array arrays = {detail::to_c(labels), detail::to_c(order), detail::to_c(offsets)};
  const detail::optional_array counts(options.counts);
  const wf_group_options c_options = {.size = sizeof(wf_group_options),
                                      .stream = options.stream,
                                      .workspace = options.workspace,
                                      .dry_run = options.dry_run};
  detail::check(wf_group(&arrays[0], &arrays[1], &arrays[2], counts.get(), &c_options));
}

// The greatest label plus one, or 0 if no label is 0 or more. Waits for `stream`.
[[nodiscard]] inline std::int64_t group_count(const input_view& labels, void* stream = nullptr) {
  const wf_array array = detail::to_c(labels);
  std::int64_t count = 0;
  detail::check(wf_group_count(&array, &count, stream));
  return count;
}

// Element k of `output` gets the number of labels that equal k.
inline void bincount(const input_view& labels, const output_view& output, const bin_options& options = {}) {
  const std::array arrays = {detail::to_c(labels), detail::to_c(output)};
  const detail::optional_array weights(options.weights);
  const wf_bin_options c_options = detail::to_c(options, weights);
  detail::check(wf_bincount(&arrays[0], &arrays[1], &c_options));
}

// Element k of `output` gets the number of values from edges[k] up to, but without, edges[k + 1]. The last
// bin includes its upper edge.
inline void histogram(const input_view& input, const input_view& edges, const output_view& output,
                      const bin_options& options = {}) {
  const std::array arrays = {detail::to_c(input), detail::to_c(edges), detail::to_c(output)};
  const detail::optional_array weights(options.weights);
  const wf_bin_options c_options = detail::to_c(options, weights);
  detail::check(wf_histogram(&arrays[0], &arrays[1], &arrays[2], &c_options));
}

// Throws if `edges` fall or hold NaN. `histogram` checks that itself on the CPU. Waits for `stream`.
inline void check_edges(const input_view& edges, void* stream = nullptr) {
  const wf_array array = detail::to_c(edges);
  detail::check(wf_check_edges(&array, stream));
}

}  // namespace warpfold
