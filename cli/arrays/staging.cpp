#include "arrays/staging.hpp"

#include "io/failure.hpp"

namespace warpfold::cli {
namespace {

device_id choose_device(const device_request& request) {
  if (request.device) return *request.device;
  return request.threads ? device_id::cpu() : default_device();
}

}  // namespace

device_id default_device() { return devices().size() > 1 ? device_id::cuda() : device_id::cpu(); }

staging::staging(const device_request& request) : device_(choose_device(request)) {
  if (device_ != device_id::cpu()) describe(device_);  // Throws the reason why it is absent.
  if (request.threads) set_thread_count(*request.threads);
}

input_view staging::place(const host_array& array) {
  const input_view& values = array.values;
  if (device_ == device_id::cpu()) {
    borrowed_.push_back(array.owner);
    return values;
  }
  const buffer& copy = buffers_.emplace_back(allocate(packed_bytes(values.dtype(), values.shape())));
  copy.copy_from_host(values.data());
  return {copy.data(), values.dtype(), values.shape(), values.strides(), device_};
}

void staging::clear() {
  borrowed_.clear();
  buffers_.clear();
}

host_array staging::collect(dtype type, const extents& shape,
                            const std::function<void(const output_view&)>& compute) const {
  const std::size_t bytes = packed_bytes(type, shape);
  const auto result = allocate_bytes(bytes);
  const output_view on_host(result.get(), type, shape);
  if (device_ == device_id::cpu()) {
    compute(on_host);
  } else {
    const buffer on_device = allocate(bytes);
    compute({on_device.data(), type, shape, device_});
    on_device.copy_to_host(result.get());
  }
  return {on_host, result};
}

buffer staging::allocate(std::size_t bytes) const {
  try {
    return {device_, bytes};
  } catch (const error& fault) {
    if (fault.code() != status::out_of_memory) throw;
    fail("{}; --device cpu reads the file in place", fault.what());
  }
}

}  // namespace warpfold::cli
