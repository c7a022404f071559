#pragma once

#include <cstdint>
#include <cstring>
#include <vector>

#include "support/layout.hpp"
#include "support/number.hpp"

namespace warpfold::test {

// A strided array on the host that owns its bytes, the gaps between its elements included.
class array {
 public:
  array(dtype type, const layout& where, std::uint8_t fill = 0);

  [[nodiscard]] dtype type() const { return type_; }
  [[nodiscard]] const layout& where() const { return where_; }
  [[nodiscard]] std::vector<std::uint8_t>& bytes() { return bytes_; }
  [[nodiscard]] const std::vector<std::uint8_t>& bytes() const { return bytes_; }

  // The bits at one of the layout's places.
  [[nodiscard]] uint64_t get(int64_t place) const {
    switch (width_) {
      case 1: return bytes_[place];
      case 2: return load<std::uint16_t>(place);
      case 4: return load<std::uint32_t>(place);
      default: return load<uint64_t>(place);
    }
  }
  void set(int64_t place, uint64_t bits) {
    switch (width_) {
      case 1: return store<std::uint8_t>(place, bits);
      case 2: return store<std::uint16_t>(place, bits);
      case 4: return store<std::uint32_t>(place, bits);
      default: return store<uint64_t>(place, bits);
    }
  }

  // The bits, or the value, of each element in row-major order.
  [[nodiscard]] std::vector<uint64_t> elements() const;
  [[nodiscard]] std::vector<number> numbers() const;

  // This array as the library takes it, given a copy of its bytes on some device.
  [[nodiscard]] output_view view_at(void* copy, device_id device) const;

 private:
  template <class Word>
  [[nodiscard]] Word load(int64_t place) const {
    Word word = 0;
    std::memcpy(&word, &bytes_[place * sizeof(Word)], sizeof(Word));
    return word;
  }
  template <class Word>
  void store(int64_t place, uint64_t bits) {
    const auto word = static_cast<Word>(bits);
    std::memcpy(&bytes_[place * sizeof(Word)], &word, sizeof(Word));
  }

  dtype type_;
  int width_;
  layout where_;
  std::vector<std::uint8_t> bytes_;
};

// Elements in row-major order: one dense axis of them, or as `where` says.
array array_of(dtype type, const std::vector<number>& values);
array array_of(dtype type, const std::vector<number>& values, const layout& where);
array array_of_bits(dtype type, const std::vector<uint64_t>& bits);

array filled(dtype type, const layout& where, number value);

}  // namespace warpfold::test
