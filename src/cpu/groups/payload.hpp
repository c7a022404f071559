// What moves with each label in a sort: one word, which holds its position or its elements of a few arrays.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "cpu/groups/labels.hpp"

namespace warpfold::detail::cpu {

class payload {
 public:
  // The positions, as int32 if that holds them all.
  explicit payload(const label_plan& labels) : word_bytes_(labels.length() > highest<std::int32_t> ? 8 : 4) {}

  // The value, partner and mask of a plan with no kept axes, if they fit a word.
  [[nodiscard]] static std::optional<payload> operands_of(const reduction_plan& plan, const target& simd);

  [[nodiscard]] int word_bytes() const { return word_bytes_; }

  // The words of at most a block of positions. `words` has room for them.
  [[nodiscard]] const void* read(std::int64_t first, std::int64_t count, block_buffer& buffer,
                                 void* words) const;

  // For positions: the order that sorted words give.
  [[nodiscard]] index_array as_order(const void* words) const { return {words, 1, word_bytes_ == 8}; }

  // Has a plan read sorted words, in place of its operands or as its order.
  void substitute(const void* words, reduction_plan& plan) const;

 private:
  struct field {
    block_reader source;
    copy_function* move;
    int bytes;
    int offset;
  };

  payload() = default;

  std::array<std::optional<field>, 3> fields_;  // The value, the partner and the mask.
  int word_bytes_ = 0;
};

}  // namespace warpfold::detail::cpu
