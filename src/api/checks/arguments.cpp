#include "api/checks/arguments.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>

#include "api/checks/argument_names.hpp"
#include "cuda/backend.hpp"

namespace warpfold::detail {
namespace {

// Leaves room to step one stride past the end of an axis.
constexpr std::int64_t max_reach = std::int64_t{1} << 61;

void require_addressable(const output_view& array, std::string_view role, void* stream) {
  const int element = size_of(array.dtype());
  uint128 reach = 1;
  for (int axis = 0; axis < array.rank() && reach <= max_reach; ++axis) {
    const auto stride = static_cast<std::uint64_t>(array.strides()[axis]);
    reach += uint128{std::min(stride, 0 - stride)} * static_cast<std::uint64_t>(array.shape()[axis] - 1);
  }
  if (reach > static_cast<std::uint64_t>(max_reach / element)) {
    fail(status::invalid_argument, role, " has shape ", to_string(array.shape()), " and strides ",
         to_string(array.strides()), ", whose extent in bytes overflows; strides count elements");
  }
  if (array.data() == nullptr) {
    fail(status::invalid_argument, role, " has a null data pointer but is not empty; point it at the values");
  }
  if (reinterpret_cast<std::uintptr_t>(array.data()) % size_of(real_dtype(array.dtype())) != 0) {
    fail(status::invalid_argument, role, " is not aligned to its ", size_of(real_dtype(array.dtype())),
         "-byte elements; copy it to memory that is");
  }
  if (array.device().kind == device_kind::cuda)
    gpu::require_reachable(array.device().index, array.data(), role, stream);
}

}  // namespace

void require_pointer(const void* pointer, std::string_view role) {
  if (pointer == nullptr) fail(status::invalid_argument, role, " is a null pointer; pass a valid one");
}

void require_one_axis(const input_view& array, std::string_view role) {
  if (array.rank() != 1)
    fail(status::invalid_argument, role, " has shape ", to_string(array.shape()), "; give it one axis");
}

device_id checked_device(wf_device device, std::string_view role) {
  if (device.kind == WF_CUDA) {
    gpu::require_device(device.index);
    return device_id::cuda(device.index);
  }
  if (device.kind != WF_CPU || device.index != 0) {
    fail(status::invalid_argument, role, " names device kind ", device.kind, " with index ", device.index,
         "; use WF_CPU with index 0, or WF_CUDA");
  }
  return device_id::cpu();
}

output_view checked_real_or_complex(const wf_array& array, std::string_view role, void* stream) {
  if (traits_of(static_cast<dtype>(array.dtype)).kind == number_kind::unknown) {
    fail(status::unsupported_type, role, " has the unknown dtype ", array.dtype,
         "; use WF_BOOL to WF_COMPLEX128");
  }
  if (array.rank < 0 || array.rank > max_rank) {
    fail(status::invalid_argument, role, " has rank ", array.rank, "; use 0 to ", max_rank);
  }
  if (array.rank > 0 && array.shape == nullptr) {
    fail(status::invalid_argument, role, " has a null shape pointer; point it at ", array.rank, " extents");
  }
  const auto rank = static_cast<std::size_t>(array.rank);
  const extents shape = std::span(array.shape, rank);
  const bool empty = checked_size(shape, role) == 0;
  const output_view checked(
      array.data, static_cast<dtype>(array.dtype), shape,
      array.strides == nullptr ? row_major_strides(shape) : std::span(array.strides, rank),
      checked_device(array.device, role));
  if (!empty) require_addressable(checked, role, stream);
  return checked;
}

output_view checked_array(const wf_array& array, std::string_view role, void* stream) {
  if (is_complex(static_cast<dtype>(array.dtype))) {
    fail(status::unsupported_type, role,
         " is complex, which this call does not take; pass its real and imaginary parts in turn");
  }
  return checked_real_or_complex(array, role, stream);
}

void require_same_device(device_id device, std::string_view role, device_id other,
                         std::string_view other_role) {
  if (device != other) {
    fail(status::invalid_argument, role, " is on ", name(device), " but ", other_role, " is on ", name(other),
         "; put every array on one device");
  }
}

void require_device_of_input(device_id device, std::string_view role, const input_view& input) {
  require_same_device(device, role, input.device(), roles().inputs[0]);
}

void require_output_shape(const input_view& output, const extents& shape) {
  if (output.shape() != shape) {
    fail(status::invalid_argument, roles().outputs[0], " has shape ", to_string(output.shape()),
         ", but the result has shape ", to_string(shape), "; use that");
  }
}

output_view checked_beside(const input_view& input, const wf_array& array, std::string_view role,
                           void* stream) {
  output_view checked = checked_array(array, role, stream);
  require_device_of_input(checked.device(), role, input);
  return checked;
}

void read_sized(const void* from, void* to, std::size_t known, std::string_view role) {
  constexpr std::size_t most = 4096;
  std::size_t size = 0;
  std::memcpy(&size, from, sizeof(size));
  if (size < sizeof(size) || size > most || size % sizeof(size) != 0) {
    fail(status::invalid_argument, role, ".size is ", size, "; set it to the sizeof of the struct");
  }
  const std::span bytes(static_cast<const unsigned char*>(from), size);
  const std::size_t shared = std::min(size, known);
  if (std::ranges::any_of(bytes.subspan(shared), [](unsigned char byte) { return byte != 0; })) {
    fail(status::invalid_argument, role,
         " sets a field that warpfold " WARPFOLD_VERSION " lacks; upgrade the library");
  }
  std::memcpy(to, from, shared);
}

}  // namespace warpfold::detail
