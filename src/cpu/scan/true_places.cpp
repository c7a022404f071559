#include "cpu/scan/true_places.hpp"

#include <array>
#include <bit>
#include <cstring>

namespace warpfold::detail::cpu {
namespace {

constexpr int word_bytes = sizeof(std::uint64_t);

// For each value of a byte, the numbers of its set bits.
struct bit_table {
  short_index places[256][word_bytes];
  std::uint8_t counts[256];
};

constexpr bit_table set_bits = [] {
  bit_table table{};
  for (int byte = 0; byte < 256; ++byte) {
    for (short_index bit = 0; bit < word_bytes; ++bit) {
      if ((byte >> bit & 1) != 0) table.places[byte][table.counts[byte]++] = bit;
    }
  }
  return table;
}();

// A bit for each byte of a word, set unless the byte is 0.
std::uint64_t true_bits(std::uint64_t word) {
  constexpr std::uint64_t low_bits = 0x7f7f7f7f7f7f7f7f;
  const std::uint64_t top_bits = (((word & low_bits) + low_bits) | word) & ~low_bits;
  return top_bits * 0x0002040810204081 >> 56;  // The product gathers them in its top byte.
}

// Takes a cache line of bytes. The only branch skips a line with none that is true.
int list_line(const std::uint8_t* mask, short_index first, short_index* places) {
  using place_vector [[gnu::vector_size(sizeof(set_bits.places[0]))]] = short_index;
  std::array<std::uint64_t, cache_line_bytes / word_bytes> words{};
  std::memcpy(words.data(), mask, cache_line_bytes);
  std::uint64_t any = 0;
  for (const std::uint64_t word : words) any |= word;
  if (any == 0) return 0;

  int found = 0;
  place_vector start = place_vector{} + first;
  for (const std::uint64_t word : words) {
    const std::uint64_t bits = true_bits(word);
    const place_vector listed = start + std::bit_cast<place_vector>(set_bits.places[bits]);
    std::memcpy(places + found, &listed, sizeof(listed));
    found += set_bits.counts[bits];
    start += word_bytes;
  }
  return found;
}

}  // namespace

int list_true_places(const std::uint8_t* mask, std::int64_t stride, int count, int first,
                     short_index* places) {
  const bool by_lines = stride == 1 && std::endian::native == std::endian::little;
  int found = 0;
  int i = 0;
  for (; by_lines && i + cache_line_bytes <= count; i += cache_line_bytes)
    found += list_line(mask + i, static_cast<short_index>(first + i), places + found);
  for (; i < count; ++i) {
    places[found] = static_cast<short_index>(first + i);
    found += mask[i * stride] != 0 ? 1 : 0;
  }
  return found;
}

}  // namespace warpfold::detail::cpu
