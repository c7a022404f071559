// Small arrays written out in full, and the fixture of the tests that call the library with them directly.
#pragma once

#include <deque>
#include <iterator>
#include <vector>

#include "support/fixture.hpp"

namespace warpfold::test {

inline array float32s(const std::vector<number>& values) { return array_of(dtype::float32, values); }
inline array float64s(const std::vector<number>& values) { return array_of(dtype::float64, values); }
inline array int64s(const std::vector<number>& values) { return array_of(dtype::int64, values); }
inline array bools(const std::vector<number>& values) { return array_of(dtype::boolean, values); }

inline array shaped(const extents& shape, const std::vector<number>& values, dtype type = dtype::float32) {
  return array_of(type, values, dense(shape));
}

class direct_test : public device_test {
 protected:
  // A copy on the device, which lasts as long as the test.
  output_view put(const array& values) { return memory_.emplace_back(device()).upload(values); }
  output_view poisoned(dtype type, const extents& shape) { return put(array(type, dense(shape), poison)); }

  // The bits, or the numbers, in a dense array on the device.
  static array fetch(const input_view& from) {
    array copy(from.dtype(), dense(from.shape()));
    copy_bytes(device_id::cpu(), copy.bytes().data(), from.device(), from.data(), copy.bytes().size());
    return copy;
  }
  static std::vector<number> read(const input_view& from) { return fetch(from).numbers(); }

 private:
  std::deque<device_array> memory_;
};

using number_list = std::vector<number>;

}  // namespace warpfold::test
