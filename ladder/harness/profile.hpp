// Hardware counters, from Nsight Compute.
#pragma once

#include <array>
#include <iterator>
#include <string>
#include <string_view>
#include <vector>

#include "ladder/harness/runner.hpp"

namespace ladder {

struct counter {
  std::string_view key;  // In a CSV file.
  std::string_view heading;
  std::string_view metric;
  enum { percent, nanoseconds, events } kind;
  double scale = 1;  // From the unit of the metric to that of `kind`.
};

inline constexpr std::string_view time_metric = "gpu__time_duration.sum";

inline constexpr counter all_counters[] = {
    {"kernel_nanoseconds", "µs", time_metric, counter::nanoseconds},
    {"sm_percent", "SM", "sm__throughput.avg.pct_of_peak_sustained_elapsed", counter::percent},
    {"dram_percent", "DRAM", "dram__throughput.avg.pct_of_peak_sustained_elapsed", counter::percent},
    {"occupancy_percent", "occupancy", "sm__warps_active.avg.pct_of_peak_sustained_active", counter::percent},
    {"branch_efficiency_percent", "branch eff.", "smsp__sass_average_branch_targets_threads_uniform.pct",
     counter::percent},
    {"warp_instructions", "instructions", "smsp__inst_executed.sum", counter::events},
    {"shared_wavefronts", "shared", "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum", counter::events},
    {"bank_conflicts", "conflicts", "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum", counter::events},
    {"atomic_sectors", "atomics", "l1tex__t_sectors_pipe_lsu_mem_global_op_red.sum", counter::events},
    // The lanes of 32 that carry out an average instruction. One that a predicate turns off does not count.
    {"warp_efficiency_percent", "warp eff.", "smsp__thread_inst_executed_pred_on_per_inst_executed.ratio",
     counter::percent, 100.0 / 32},
};

// Of a call's longest kernel. NaN stands for a counter that the GPU lacks.
struct counters {
  std::array<double, std::size(all_counters)> values;
  int registers;
};

// No rung can be profiled, so there is no use in trying the next.
struct no_profiler : unavailable {
  using unavailable::unavailable;
};

// Runs `command` under ncu, which writes `report` with all of its sections. Throws `unavailable` with the
// reason if that gives nothing.
counters profile(const std::vector<std::string>& command, const std::string& report);

}  // namespace ladder
