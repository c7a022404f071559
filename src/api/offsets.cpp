#include "api/offsets.hpp"

#include "api/arguments.hpp"
#include "api/guard.hpp"
#include "cuda/backend.hpp"
#include "plan/views.hpp"

namespace warpfold::detail {
namespace {

[[noreturn]] void refuse_offset(std::int64_t index, std::int64_t value, std::int64_t length) {
  fail(status::invalid_argument, "offsets[", index, "] is ", value,
       "; offsets must start at 0, never decrease and end at ", length, ", the length of axis 0");
}

void require_on_gpu(const input_view& offsets, std::int64_t length, void* stream) {
  const int device = offsets.device().index;
  const segment_offsets segments = to_segments(offsets);
  const std::int64_t index = gpu::find_bad_offset(device, segments, length, stream);
  if (index < 0) return;
  std::int64_t wide = 0;
  std::int32_t narrow = 0;
  gpu::copy(device, segments.wide ? static_cast<void*>(&wide) : &narrow,
            offsets.slice(0, index, index + 1).data(), size_of(offsets.dtype()), stream);
  gpu::synchronize(device, stream);
  refuse_offset(index, segments.wide ? wide : narrow, length);
}

}  // namespace

void require_offset_type(dtype type) {
  if (type != dtype::int32 && type != dtype::int64)
    fail(status::unsupported_type, "offsets are ", name(type), "; use int32 or int64");
}

void require_offsets(const input_view& offsets, std::int64_t length) {
  require_offset_type(offsets.dtype());
  if (offsets.rank() != 1 || offsets.size() == 0) {
    fail(status::invalid_argument, "offsets have shape ", to_string(offsets.shape()),
         "; give one axis of m + 1 values for m segments");
  }
  if (offsets.device().kind != device_kind::cpu) return;
  const segment_offsets segments = to_segments(offsets);
  for (std::int64_t index = 0; index <= segments.count; ++index) {
    if (!segments.is_sound(index, length)) refuse_offset(index, segments[index], length);
  }
}

}  // namespace warpfold::detail

wf_status wf_check_offsets(const wf_array* offsets, int64_t length, void* stream) {
  using namespace warpfold::detail;
  return guarded([&] {
    require_pointer(offsets, "offsets");
    const warpfold::input_view checked = checked_array(*offsets, "offsets", stream);
    require_offsets(checked, length);
    if (offsets->device.kind == WF_CUDA) require_on_gpu(checked, length, stream);
  });
}
