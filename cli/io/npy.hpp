// Reading and writing NumPy's .npy files, and reading arrays stored the same way without the header.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "arrays/host_array.hpp"
#include "io/mapped_file.hpp"
#include "io/npy_header.hpp"
#include "io/output_file.hpp"
#include "io/source.hpp"

namespace warpfold::cli {

// The array in `file`, which may hold anything. The result borrows from `file`, and has no owner, unless the
// values had to be copied to align them or to swap their bytes.
host_array parse_npy(std::span<const std::byte> file);

// Maps a file anew at each call.
using file_mapper = std::function<std::shared_ptr<const mapped_file>()>;
file_mapper mapper_of(const std::string& path);

// Every error of these names the file. `open_raw` takes all of it as one axis, in this machine's byte order.
std::unique_ptr<source> open_stored(const std::string& name, file_mapper map, const npy_header& layout);
std::unique_ptr<source> open_raw(const std::string& name, file_mapper map, dtype type);
std::unique_ptr<source> open_npy(const std::string& name, file_mapper map);
std::unique_ptr<source> open_npy(const std::string& path);
host_array read_npy(const std::string& path);

// `values` must be packed in row-major order.
void write_npy(output_file& file, const input_view& values);

}  // namespace warpfold::cli
