#include "cpu/groups/payload.hpp"

#include <bit>
#include <cstddef>
#include <numeric>

namespace warpfold::detail::cpu {

std::optional<payload> payload::operands_of(const reduction_plan& plan, const target& simd) {
  payload made;
  int end = 0;
  const auto add = [&](const void* data, dtype type, array_choice array) {
    const int offset = round_up(end, size_of(type));
    end = offset + size_of(type);
    return field{block_reader(data, type, type, array, plan.shape, simd),
                 simd.mover(size_of(type), array_side::destination), size_of(type), offset};
  };
  made.fields_[0] = add(plan.input, plan.input_type, &offset_set::input);
  if (plan.partner != nullptr) made.fields_[1] = add(plan.partner, plan.partner_type, &offset_set::partner);
  if (plan.mask != nullptr) made.fields_[2] = add(plan.mask, dtype::boolean, &offset_set::mask);
  if (end > 8) return std::nullopt;
  made.word_bytes_ = static_cast<int>(std::bit_ceil(static_cast<unsigned>(end)));
  return made;
}

const void* payload::read(std::int64_t first, std::int64_t count, block_buffer& buffer, void* words) const {
  if (!fields_[0] && word_bytes_ == 8) {
    std::iota(static_cast<std::int64_t*>(words), static_cast<std::int64_t*>(words) + count, first);
  } else if (!fields_[0]) {
    std::iota(static_cast<std::uint32_t*>(words), static_cast<std::uint32_t*>(words) + count,
              static_cast<std::uint32_t>(first));
  }
  for (const std::optional<field>& each : fields_) {
    if (!each) continue;
    const void* elements = each->source.read(first, count, buffer);
    if (each->bytes == word_bytes_) return elements;
    each->move(elements, static_cast<std::byte*>(words) + each->offset, {1, 0, 0},
               {count, 1, word_bytes_ / each->bytes});
  }
  return words;
}

void payload::substitute(const void* words, reduction_plan& plan) const {
  if (!fields_[0]) {
    plan.order = as_order(words);
    return;
  }
  offset_set stride = plan.shape.reduced.back().stride;
  const auto place = [&](const std::optional<field>& each, array_choice array) -> const std::uint8_t* {
    if (!each) return nullptr;
    stride.*array = word_bytes_ / each->bytes;
    return static_cast<const std::uint8_t*>(words) + each->offset;
  };
  plan.input = place(fields_[0], &offset_set::input);
  plan.partner = place(fields_[1], &offset_set::partner);
  plan.mask = place(fields_[2], &offset_set::mask);
  plan.shape.reduced = {{index_count(plan.shape.reduced), stride}};
}

}  // namespace warpfold::detail::cpu
