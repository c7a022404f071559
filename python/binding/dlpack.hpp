// Between DLPack's tensors and the library's views.
#pragma once

#include <nanobind/ndarray.h>

#include <cstdint>
#include <warpfold/warpfold.hpp>

#include "binding/errors.hpp"

namespace warpfold::python {

using imported_tensor = nb::ndarray<nb::ro>;

// The table behind `__dlpack_c_exchange_api__` in DLPack 1.3, which nanobind does not declare. Its functions
// return 0, or else set a Python exception.
struct exchange_table {
  std::uint32_t major_version, minor_version;
  const exchange_table* older;
  void *allocate, *export_owned, *import_owned;
  int (*describe)(void* array, nb::dlpack::dltensor* tensor);
  int (*current_stream)(std::int32_t device_type, std::int32_t device_index, void** stream);
};

// The table in `capsule`, or null if it has none that we can use.
const exchange_table* find_exchange_table(nb::handle capsule);

output_view to_view(const nb::dlpack::dltensor& tensor, const char* role);
output_view to_view(const imported_tensor& tensor, const char* role);

// The memory of `source` as elements of another type: in the same layout, or packed in a given `shape`.
nb::ndarray<nb::array_api> retype(const imported_tensor& source, std::string_view type, nb::handle shape);

}  // namespace warpfold::python
