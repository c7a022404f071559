// A reduction with its kernels found and planned. Groups and windows are first made into segments, and then
// come here too.
#pragma once

#include <optional>

#include "cuda/kernel_tables.hpp"

namespace warpfold::detail::gpu {

// The call has neither labels nor windows, and outlives this object. A plan holds the addresses of the
// offsets and the map, and depends on the alignment of the other arrays.
class planned_reduction {
 public:
  planned_reduction(const reduction_plan& call, const segment_map& map, const target_gpu& gpu);

  [[nodiscard]] const kernel_plan& plan() const { return plan_; }
  void launch(const bound_workspace& memory) const;

 private:
  struct pass {
    reduce_entry entry;
    gpu_reduce_plan plan;
  };

  void set_plan(const kernel_plan& of_first_pass) { plan_ = of_first_pass; }
  void plan_ordinary(const target_gpu& gpu);

  const reduction_plan& call_;
  segment_map map_;
  operands arrays_;
  kernel_plan plan_;
  // The call with another operator, which gives the same results.
  std::optional<reduction_plan> in_integers_;
  std::optional<pass> ordinary_;
  std::optional<pass> empty_;  // It writes `empty`, if the ordinary kernels cannot.
  std::optional<gpu_exact_plan> exact_;
};

// The arrays and the results of an exact reduction.
exact_call exact_call_of(const reduction_plan& call, const segment_map& map = {});

void reduce_by_labels(const reduction_plan& call, const target_gpu& gpu);
void reduce_windows(const reduction_plan& call, const target_gpu& gpu);

}  // namespace warpfold::detail::gpu
