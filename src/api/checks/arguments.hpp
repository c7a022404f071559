// From the C interface's untrusted structs to checked C++ values. `role` names the argument in an error.
#pragma once

#include <cstddef>
#include <string_view>

#include "warpfold/core/view.hpp"

namespace warpfold::detail {

void require_pointer(const void* pointer, std::string_view role);

void require_one_axis(const input_view& array, std::string_view role);

// A device that is present.
device_id checked_device(wf_device device, std::string_view role);

// An array whose every byte has an address on its device, by the time that `stream` runs the call.
output_view checked_real_or_complex(const wf_array& array, std::string_view role, void* stream);
output_view checked_array(const wf_array& array, std::string_view role, void* stream);  // Of a real type.

void require_same_device(device_id device, std::string_view role, device_id other,
                         std::string_view other_role);
void require_device_of_input(device_id device, std::string_view role, const input_view& input);

// `output` is the call's first output.
void require_output_shape(const input_view& output, const extents& shape);

// A checked array on the device of `input`.
output_view checked_beside(const input_view& input, const wf_array& array, std::string_view role,
                           void* stream);

// Copies a struct that starts with its own size, from a program that may know fewer or more fields than we
// do. Fields that it lacks are zero; fields that we lack must be.
void read_sized(const void* from, void* to, std::size_t known, std::string_view role);

template <class Options>
Options checked_options(const Options* options) {
  Options known{};
  if (options != nullptr) read_sized(options, &known, sizeof(known), "options");
  return known;
}

}  // namespace warpfold::detail
