#include "binding/dlpack.hpp"

#include <cstddef>
#include <span>

#include "binding/arguments.hpp"

namespace warpfold::python {
namespace {

using nb::dlpack::dtype_code;

constexpr nb::dlpack::dtype to_dlpack(dtype type) {
  const dtype_code code = type == dtype::boolean    ? dtype_code::Bool
                          : type == dtype::bfloat16 ? dtype_code::Bfloat
                          : is_complex(type)        ? dtype_code::Complex
                          : is_float(type)          ? dtype_code::Float
                          : is_unsigned(type)       ? dtype_code::UInt
                                                    : dtype_code::Int;
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * size_of(type)), 1};
}

dtype from_dlpack(nb::dlpack::dtype type, const char* role) {
  for (const dtype ours : array_dtypes) {
    if (to_dlpack(ours) == type) return ours;
  }
  refuse(PyExc_TypeError, "{} has an unsupported {}-bit type; convert it to float32, say", role, type.bits);
}

device_id from_dlpack(nb::dlpack::device device, const char* role) {
  switch (device.device_type) {
    case nb::device::cpu::value:
    case nb::device::cuda_host::value: return device_id::cpu();
    case nb::device::cuda::value:
    case nb::device::cuda_managed::value: return device_id::cuda(device.device_id);
    default: refuse(PyExc_ValueError, "{} is on neither the CPU nor a CUDA device; move it to one", role);
  }
}

}  // namespace

const exchange_table* find_exchange_table(nb::handle capsule) {
  constexpr const char* label = "dlpack_exchange_api";
  if (PyCapsule_IsValid(capsule.ptr(), label) == 0) return nullptr;
  const auto* table = static_cast<const exchange_table*>(PyCapsule_GetPointer(capsule.ptr(), label));
  while (table != nullptr && table->major_version != 1) table = table->older;
  return table != nullptr && table->describe != nullptr ? table : nullptr;
}

output_view to_view(const nb::dlpack::dltensor& tensor, const char* role) {
  if (tensor.ndim > max_rank)
    refuse(PyExc_ValueError, "{} has {} dimensions; reshape it to {} or fewer", role, tensor.ndim, max_rank);
  const dtype type = from_dlpack(tensor.dtype, role);
  const device_id device = from_dlpack(tensor.device, role);
  const auto rank = static_cast<std::size_t>(tensor.ndim);
  const extents shape = std::span(tensor.shape, rank);
  void* const data = static_cast<std::byte*>(tensor.data) + tensor.byte_offset;
  if (tensor.strides == nullptr) return {data, type, shape, device};

  // CuPy turns a stride in bytes into elements by unsigned division, which spoils a negative one. Multiplying
  // back and dividing with the sign restores it.
  const int size = size_of(type);
  extents strides = std::span(tensor.strides, rank);
  for (std::int64_t& stride : strides)
    stride = static_cast<std::int64_t>(static_cast<std::uint64_t>(stride) * size) / size;
  return {data, type, shape, strides, device};
}

output_view to_view(const imported_tensor& tensor, const char* role) {
  return to_view({.data = const_cast<void*>(tensor.data()),
                  .device = {tensor.device_type(), tensor.device_id()},
                  .ndim = static_cast<std::int32_t>(tensor.ndim()),
                  .dtype = tensor.dtype(),
                  .shape = const_cast<std::int64_t*>(tensor.shape_ptr()),
                  .strides = const_cast<std::int64_t*>(tensor.stride_ptr())},
                 role);
}

nb::ndarray<nb::array_api> retype(const imported_tensor& source, std::string_view type, nb::handle shape) {
  per_axis<std::size_t> sizes;
  if (shape.is_none()) {
    sizes = std::span(source.shape_ptr(), source.ndim());
  } else {
    for (const nb::handle extent : shape) sizes.push_back(nb::cast<std::size_t>(extent));
  }
  const nb::capsule owner(new imported_tensor(source),
                          [](void* kept) noexcept { delete static_cast<imported_tensor*>(kept); });
  return {const_cast<void*>(source.data()),
          static_cast<std::size_t>(sizes.size()),
          sizes.data(),
          owner,
          shape.is_none() ? source.stride_ptr() : nullptr,
          to_dlpack(named(array_dtypes, type, "dtype")),
          source.device_type(),
          source.device_id()};
}

}  // namespace warpfold::python
