#include "support/array.hpp"

#include <iterator>

namespace warpfold::test {

array::array(dtype type, const layout& where, std::uint8_t fill)
    : type_(type), width_(size_of(type)), where_(where), bytes_(where.end() * width_, fill) {}

std::vector<uint64_t> array::elements() const {
  std::vector<uint64_t> bits;
  bits.reserve(where_.size());
  for (const int64_t place : where_.places()) bits.push_back(get(place));
  return bits;
}

std::vector<number> array::numbers() const {
  std::vector<number> values;
  for (const uint64_t bits : elements()) values.push_back(decode(type_, bits));
  return values;
}

output_view array::view_at(void* copy, device_id device) const {
  return {static_cast<std::uint8_t*>(copy) + where_.origin() * width_, type_, where_.shape, where_.strides,
          device};
}

array array_of(dtype type, const std::vector<number>& values) {
  return array_of(type, values, dense({std::ssize(values)}));
}

array array_of(dtype type, const std::vector<number>& values, const layout& where) {
  array result(type, where);
  std::size_t next = 0;
  for (const int64_t place : where.places()) result.set(place, encode(type, values.at(next++)));
  return result;
}

array array_of_bits(dtype type, const std::vector<uint64_t>& bits) {
  array result(type, dense({std::ssize(bits)}));
  for (int64_t place = 0; place < std::ssize(bits); ++place) result.set(place, bits[place]);
  return result;
}

array filled(dtype type, const layout& where, number value) {
  array result(type, where);
  const uint64_t bits = encode(type, value);
  for (int64_t place = 0, end = where.end(); place < end; ++place) result.set(place, bits);
  return result;
}

}  // namespace warpfold::test
