#include "binding/xla/call.hpp"

#include <span>
#include <utility>

namespace warpfold::python {
namespace {

void check_xla(xla::error* error) {
  if (error != nullptr) throw xla_failure{error};  // NOLINT(bugprone-std-exception-baseclass)
}

dtype from_xla(xla::element_type type) {
  using enum xla::element_type;
  switch (type) {
    case pred: return dtype::boolean;
    case s8: return dtype::int8;
    case s16: return dtype::int16;
    case s32: return dtype::int32;
    case s64: return dtype::int64;
    case u8: return dtype::uint8;
    case u16: return dtype::uint16;
    case u32: return dtype::uint32;
    case u64: return dtype::uint64;
    case f16: return dtype::float16;
    case f32: return dtype::float32;
    case f64: return dtype::float64;
    case bf16: return dtype::bfloat16;
    case c64: return dtype::complex64;
    case c128: return dtype::complex128;
  }
  detail::fail(status::unsupported_type, "XLA's element type ", static_cast<int>(type), " is not supported");
}

template <class T>
std::optional<T> value_of(const void* attribute) {
  if (attribute == nullptr) return std::nullopt;
  return *static_cast<const T*>(static_cast<const xla::number*>(attribute)->value);
}

std::string_view to_string_view(const xla::text& text) { return {text.data, text.size}; }

}  // namespace

xla_call::xla_call(const xla::call_frame& frame, device_kind kind) : frame_(frame) {
  if (kind == device_kind::cpu) return;
  xla::get_device_arguments device = {{sizeof(device)}, frame.call, 0};
  check_xla(frame.runtime->get_device(&device));
  device_ = device_id::cuda(device.device);
  xla::get_stream_arguments stream = {{sizeof(stream)}, frame.call, nullptr};
  check_xla(frame.runtime->get_stream(&stream));
  stream_ = stream.stream;
}

// XLA's allocator is ordered by the stream, so it cannot reuse the memory before the queued work has run.
xla_call::~xla_call() {
  if (workspace_.data == nullptr) return;
  xla::free_arguments memory = {{sizeof(memory)}, frame_.call, workspace_.bytes, workspace_.data};
  frame_.runtime->free(&memory);
}

workspace_view xla_call::allocate_workspace(std::size_t bytes) {
  if (bytes == 0) return {};
  xla::allocate_arguments memory = {{sizeof(memory)}, frame_.call, bytes, 1, nullptr};
  check_xla(frame_.runtime->allocate(&memory));
  return workspace_ = {memory.data, bytes};
}

const void* xla_call::attribute(std::string_view name) const {
  const xla::attribute_list& list = frame_.attributes;
  for (std::int64_t i = 0; i < list.size; ++i) {
    if (to_string_view(*list.names[i]) == name) return list.values[i];
  }
  return nullptr;
}

output_view xla_call::view_of(const xla::buffer_list& list, std::int64_t position) const {
  if (position < 0 || position >= list.size)
    detail::fail(status::invalid_argument, "the custom call has no array ", position);
  const xla::buffer& array = *list.buffers[position];
  return {array.data, from_xla(array.type), std::span(array.extents, static_cast<std::size_t>(array.rank)),
          device_};
}

std::optional<input_view> xla_call::optional_operand(std::string_view role) const {
  const std::optional<std::int64_t> position = integer(role);
  if (!position) return std::nullopt;
  return view_of(frame_.operands, *position);
}

std::string_view xla_call::text(std::string_view name) const {
  const auto* const found = static_cast<const xla::text*>(attribute(name));
  return found != nullptr ? to_string_view(*found) : "";
}

std::optional<std::int64_t> xla_call::integer(std::string_view name) const {
  return value_of<std::int64_t>(attribute(name));
}

std::optional<double> xla_call::real(std::string_view name) const {
  return value_of<double>(attribute(name));
}

std::optional<scalar> xla_call::any_number(std::string_view name) const {
  const auto* const found = static_cast<const xla::number*>(attribute(name));
  if (found == nullptr) return std::nullopt;
  if (found->type == xla::element_type::s64) return value_of<std::int64_t>(found);
  if (found->type == xla::element_type::u64) return value_of<std::uint64_t>(found);
  return value_of<double>(found);
}

}  // namespace warpfold::python
