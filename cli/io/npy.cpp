#include "io/npy.hpp"

#include <algorithm>
#include <cstdint>

#include "io/failure.hpp"
#include "io/mapped_file.hpp"
#include "io/npy_header.hpp"

namespace warpfold::cli {
namespace {

input_view view_of(const std::byte* data, const npy_header& header) {
  if (!header.column_major) return {data, header.type, header.shape};
  extents strides;
  std::int64_t stride = 1;
  for (const std::int64_t extent : header.shape) {
    strides.push_back(stride);
    stride *= extent;
  }
  return {data, header.type, header.shape, strides};
}

host_array native_copy(std::span<const std::byte> data, const npy_header& header) {
  const auto copy = allocate_bytes(data.size());
  if (header.foreign_byte_order) {
    const std::size_t size = size_of(header.type);
    for (std::size_t i = 0; i < data.size(); i += size) {
      std::ranges::reverse_copy(data.subspan(i, size), copy.get() + i);
    }
  } else {
    std::ranges::copy(data, copy.get());
  }
  return {view_of(copy.get(), header), copy};
}

}  // namespace

host_array parse_npy(std::span<const std::byte> file) {
  const npy_header header = parse_npy_header({reinterpret_cast<const char*>(file.data()), file.size()});
  const std::size_t claimed = packed_bytes(header.type, header.shape);
  const std::size_t held = file.size() - header.data_offset;
  if (claimed > held) {
    fail("truncated: the header claims {} bytes of {} in shape {}, but the file holds {}", claimed,
         name(header.type), to_string(header.shape), held);
  }
  const std::span data = file.subspan(header.data_offset, claimed);
  const bool aligned = reinterpret_cast<std::uintptr_t>(data.data()) % size_of(header.type) == 0;
  if (header.foreign_byte_order || !aligned) return native_copy(data, header);
  return {view_of(data.data(), header), nullptr};
}

host_array read_npy(const std::string& path) {
  const auto file = std::make_shared<const mapped_file>(path);
  try {
    host_array array = parse_npy(file->bytes());
    if (!array.owner) array.owner = file;
    return array;
  } catch (const std::runtime_error& fault) {
    fail("{}: {}", path, fault.what());
  }
}

void write_npy(output_file& file, const input_view& values) {
  file.write(format_npy_header(values.dtype(), values.shape()));
  file.write({static_cast<const char*>(values.data()), packed_bytes(values.dtype(), values.shape())});
}

}  // namespace warpfold::cli
