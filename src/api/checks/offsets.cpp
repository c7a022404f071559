#include "api/checks/offsets.hpp"

#include "api/checks/arguments.hpp"
#include "api/checks/numbers.hpp"
#include "api/guard.hpp"
#include "cuda/backend.hpp"
#include "plan/views.hpp"

namespace warpfold::detail {
namespace {

[[noreturn]] void refuse_offset(std::int64_t index, std::int64_t value, std::int64_t length) {
  fail(status::invalid_argument, "offsets[", index, "] is ", value,
       "; offsets must start at 0, never decrease and end at ", length, ", the length of the axis");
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

void require_offset_type(dtype type, std::string_view role) {
  if (type != dtype::int32 && type != dtype::int64)
    fail(status::unsupported_type, role, " are ", name(type), "; use int32 or int64");
}

void require_windows(const input_view& begins, const input_view& ends, std::int64_t length) {
  require_offset_type(begins.dtype(), "begins");
  require_offset_type(ends.dtype(), "ends");
  if (begins.rank() != 1 || begins.shape() != ends.shape()) {
    fail(status::invalid_argument, "begins have shape ", to_string(begins.shape()), " and ends ",
         to_string(ends.shape()), "; give each one axis of m values for m windows");
  }
  if (begins.device().kind != device_kind::cpu) return;
  const index_array first = to_indices(begins);
  const index_array last = to_indices(ends);
  for (std::int64_t i = 0; i < begins.shape()[0]; ++i) {
    if (first[i] >= 0 && first[i] <= last[i] && last[i] <= length) continue;
    fail(status::invalid_argument, "window ", i, " is from ", first[i], " to ", last[i],
         "; a window needs 0 <= begin <= end <= ", length, ", the length of the axis");
  }
}

void require_groups(const groups_view& groups, std::int64_t length) {
  const auto& [order, offsets] = groups;
  require_offset_type(order.dtype(), "the values of the groups' order");
  require_offset_type(offsets.dtype(), "the groups' offsets");
  if (order.rank() != 1 || order.size() != length) {
    fail(status::invalid_argument, "the groups were made for ", order.size(),
         " labels, but the reduced axes have ", length, " positions; group labels of that length");
  }
  if (offsets.rank() != 1 || offsets.size() == 0) {
    fail(status::invalid_argument, "the groups' offsets have shape ", to_string(offsets.shape()),
         "; give one axis of m + 1 values for m groups");
  }
  if (order.device().kind != device_kind::cpu) return;
  const segment_offsets segments = to_segments(offsets);
  const std::int64_t kept = segments[segments.count];
  bool is_sound = kept <= length;
  for (std::int64_t i = 0; i <= segments.count; ++i) is_sound &= segments.is_sound(i, kept);
  const index_array positions = to_indices(order);
  for (std::int64_t i = 0; i < kept && is_sound; ++i) is_sound = positions[i] >= 0 && positions[i] < length;
  if (!is_sound)
    fail(status::invalid_argument,
         "the groups' offsets fall, or their order is out of range; make them with group");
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

wf_status wf_check_windows(const wf_array* begins, const wf_array* ends, int64_t length, void* stream) {
  using namespace warpfold::detail;
  return guarded([&] {
    require_pointer(begins, "begins");
    require_pointer(ends, "ends");
    const warpfold::input_view first = checked_array(*begins, "begins", stream);
    const warpfold::input_view last = checked_beside(first, *ends, "ends", stream);
    require_windows(first, last, length);
    if (begins->device.kind == WF_CUDA)
      require_windows(on_host(first, stream).array(), on_host(last, stream).array(), length);
  });
}
