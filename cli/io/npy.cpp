#include "io/npy.hpp"

#include <cstdint>

#include "arrays/copy.hpp"
#include "io/failure.hpp"

namespace warpfold::cli {
namespace {

using bytes = std::span<const std::byte>;

// The header of a file that holds all that it claims.
npy_header checked_header(bytes file) {
  const npy_header header = parse_npy_header({reinterpret_cast<const char*>(file.data()), file.size()});
  const std::size_t claimed = packed_bytes(header.type, header.shape);
  const std::size_t held = file.size() - header.data_offset;
  if (claimed > held) {
    fail("truncated: the header claims {} bytes of {} in shape {}, but the file holds {}", claimed,
         name(header.type), to_string(header.shape), held);
  }
  return header;
}

npy_header checked_header(const mapped_file& file, const std::string& path) {
  try {
    return checked_header(file.bytes());
  } catch (const std::runtime_error& fault) {
    fail("{}: {}", path, fault.what());
  }
}

axis_order order_of(const npy_header& header) {
  return storage_order(header.shape.size(), header.column_major);
}

// `owner` keeps `file` alive, for a result that borrows from it.
host_array read_region(bytes file, std::shared_ptr<const void> owner, const npy_header& header,
                       const region& bounds, const axis_order& order) {
  const std::byte* data = file.data() + header.data_offset;
  const input_view stored = slice(
      input_view(data, header.type, header.shape, packed_strides(header.shape, order_of(header))), bounds);
  const bool aligned = reinterpret_cast<std::uintptr_t>(data) % size_of(header.type) == 0;
  if (aligned && !header.foreign_byte_order) return packed(stored, std::move(owner), order);
  const writable_array copy(header.type, bounds.shape, order);
  copy_values(stored, copy.values, header.foreign_byte_order);
  return copy.finished();
}

// Each read maps the file anew, so its pages are released with the array that was read, and no descriptor
// stays open however many files there are.
class stored_source final : public source {
 public:
  // `verify` says whether the file still holds the array.
  stored_source(const std::string& name, file_mapper map, const npy_header& header,
                std::function<bool(const mapped_file&)> verify)
      : source({name, header.type, header.shape, header.column_major}),
        map_(std::move(map)),
        header_(header),
        verify_(std::move(verify)) {}

  host_array read(const region& bounds, const axis_order& order) override {
    const std::shared_ptr<const mapped_file> file = map_();
    if (!verify_(*file)) fail("{} changed as it was read", info().name);
    return read_region(file->bytes(), file, header_, bounds, order);
  }

 private:
  file_mapper map_;
  npy_header header_;
  std::function<bool(const mapped_file&)> verify_;
};

}  // namespace

host_array parse_npy(bytes file) {
  const npy_header header = checked_header(file);
  return read_region(file, nullptr, header, whole(header.shape), order_of(header));
}

file_mapper mapper_of(const std::string& path) {
  return [path] { return std::make_shared<const mapped_file>(path); };
}

std::unique_ptr<source> open_stored(const std::string& name, file_mapper map, const npy_header& layout) {
  const std::size_t end = layout.data_offset + packed_bytes(layout.type, layout.shape);
  return std::make_unique<stored_source>(
      name, std::move(map), layout, [end](const mapped_file& file) { return file.bytes().size() >= end; });
}

std::unique_ptr<source> open_raw(const std::string& name, file_mapper map, dtype type) {
  const auto size = static_cast<std::int64_t>(map()->bytes().size());
  if (size % size_of(type) != 0)
    fail("{} has {} bytes, which is no whole number of {} values", name, size, warpfold::name(type));
  return open_stored(name, std::move(map), {.type = type, .shape = {size / size_of(type)}});
}

std::unique_ptr<source> open_npy(const std::string& name, file_mapper map) {
  const npy_header header = checked_header(*map(), name);
  return std::make_unique<stored_source>(
      name, std::move(map), header,
      [name, header](const mapped_file& file) { return checked_header(file, name) == header; });
}

std::unique_ptr<source> open_npy(const std::string& path) { return open_npy(path, mapper_of(path)); }

host_array read_npy(const std::string& path) { return open_npy(path)->read_all(); }

void write_npy(output_file& file, const input_view& values) {
  file.write(format_npy_header(values.dtype(), values.shape()));
  file.write({static_cast<const char*>(values.data()), packed_bytes(values.dtype(), values.shape())});
}

}  // namespace warpfold::cli
