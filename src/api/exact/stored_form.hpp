// An exact accumulator as bytes. docs/exact.md defines them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "plan/exact_state.hpp"

namespace warpfold::detail {

// The stored form of an accumulator in the CPU's memory, which need not be normalised.
class stored_writer {
 public:
  // Throws if a cell of a field is past the headroom. The words of a single accumulator are not read yet.
  explicit stored_writer(const exact_state& sum);

  [[nodiscard]] std::size_t size() const;
  void write(std::uint8_t* bytes) const;

 private:
  const exact_state& sum_;
  exact::format stored_;  // The limbs that the form has.
};

class stored_reader {
 public:
  // Throws, naming the fault, unless a stored_writer could have written these bytes. It allocates nothing.
  explicit stored_reader(std::span<const std::uint8_t> bytes);

  // It has no words.
  [[nodiscard]] const exact_state& description() const { return description_; }

  // `sum` has that description, is in the CPU's memory, and is empty.
  void read(const exact_state& sum) const;

 private:
  const std::uint8_t* bytes_;
  exact_state description_;
  exact::format stored_;
};

}  // namespace warpfold::detail
