// The CUDA back end of a build without nvcc.
#include "cuda/backend.hpp"
#include "cuda/streams.hpp"

namespace warpfold::detail::gpu {
namespace {

[[noreturn]] void refuse(int index) {
  fail(status::no_device, "device cuda:", index,
       " is absent: this warpfold was built without CUDA; use the CPU, or rebuild with nvcc on PATH and "
       "-DWARPFOLD_CUDA=ON");
}

}  // namespace

int device_count() noexcept { return 0; }
void require_device(int index) { refuse(index); }
void require_reachable(int index, const void* /*data*/, std::string_view /*role*/, void* /*stream*/) {
  refuse(index);
}
void describe(int index, wf_device_info& /*info*/) { refuse(index); }
void* allocate(int index, std::size_t /*bytes*/, void* /*stream*/) { refuse(index); }
void release(int index, void* /*data*/, void* /*stream*/) { refuse(index); }
void copy(int index, void* /*destination*/, const void* /*source*/, std::size_t /*bytes*/, void* /*stream*/) {
  refuse(index);
}
void synchronize(int index, void* /*stream*/) { refuse(index); }
void release_scratch(int index) { refuse(index); }
void reduce(const reduction_plan& call, const tuning_table& /*tuning*/) { refuse(call.device.index); }
void scan(const scan_plan& call, const tuning_table& /*tuning*/) { refuse(call.device.index); }
void linear_recurrence(const recurrence_plan& call) { refuse(call.device.index); }
void select(const select_plan& call, const tuning_table& /*tuning*/) { refuse(call.target.device.index); }
void run_rows(const row_plan& call, const tuning_table& /*tuning*/) { refuse(call.device.index); }
void matmul(const matmul_call& call, const tuning_table& /*tuning*/) { refuse(call.device.index); }
void elementwise(const elementwise_plan& call) { refuse(call.device.index); }
void run_offsets(const run_offsets_plan& call) { refuse(call.target.device.index); }
void group(const group_plan& call) { refuse(call.device.index); }
void count(const count_plan& call) { refuse(call.device.index); }
void with_scratch(int index, const launch_options& /*launch*/, std::int64_t /*bytes*/,
                  const scratch_user& /*use*/) {
  refuse(index);
}
void exact_reset(const exact_state& sum) { refuse(sum.device.index); }
void exact_merge(const exact_state& sum, const exact_state& /*other*/) { refuse(sum.device.index); }
void exact_round(const exact_state& sum, const layout& /*cells*/, const destination& /*results*/,
                 double /*correction*/) {
  refuse(sum.device.index);
}
void exact_add_squares(const exact_state& sum, std::span<const reduction_plan> /*arrays*/,
                       const launch_options& /*options*/) {
  refuse(sum.device.index);
}
std::int64_t find_bad_offset(int index, const segment_offsets& /*offsets*/, std::int64_t /*length*/,
                             void* /*stream*/) {
  refuse(index);
}

bool is_capturing(int index, void* /*stream*/) { refuse(index); }
std::int32_t exchange_capture_mode(int index, std::int32_t /*mode*/) { refuse(index); }
void* record_event(int index, void* /*stream*/) { refuse(index); }
void wait_for_event(int index, void* /*stream*/, void* /*event*/) { refuse(index); }
void destroy_event(int index, void* /*event*/) { refuse(index); }
void call_when_done(int index, void* /*stream*/, void (* /*callback*/)(void*), void* /*argument*/) {
  refuse(index);
}

}  // namespace warpfold::detail::gpu
