// Single numbers of any type in the CPU's memory, for the checks that must look at values.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "warpfold/core/storage.hpp"
#include "warpfold/core/view.hpp"

namespace warpfold::detail {

// It holds every value of every type, since it has at least 64 bits of precision.
using number = long double;

// Element `index` of an array with one axis or none.
number number_at(const input_view& array, std::int64_t index);

// The same for an array of any rank, at an offset in elements.
number number_at_offset(const input_view& array, std::int64_t offset);

// The caller's `empty`, as an element of the result's type.
element_bits checked_empty(const wf_array& empty, dtype result);

// An array with one axis where the CPU can read it. For one on a GPU, this waits for the stream and makes a
// copy.
class on_host {
 public:
  on_host(const input_view& array, void* stream);
  on_host(const on_host&) = delete;
  on_host& operator=(const on_host&) = delete;
  ~on_host() = default;

  [[nodiscard]] const input_view& array() const { return array_; }

 private:
  std::vector<std::byte> copy_;
  input_view array_;
};

}  // namespace warpfold::detail
