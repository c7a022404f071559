// An array of exact accumulators, stored as one plane for each of their words.
//
// Ordinary data reaches only a few of a cell's words. A flag for each plane says whether any cell has used
// it, so the others are never read, written or sent. Flags merge by addition, as all words do.
#pragma once

#include <cstdint>

#include "warpfold/exact/merge.hpp"
#include "warpfold/exact/terms.hpp"

namespace warpfold::detail::exact {

// Calls `visit(i)` for each word of the header and of the bands.
template <class Visit>
WARPFOLD_INLINE void for_each_word(const format& form, const Visit& visit) {
  for (int i = 0; i < header_words; ++i) visit(i);
  for (int i = form.values.first; i < form.values.end(); ++i) visit(i);
  for (int i = form.products.first; i < form.products.end(); ++i) visit(i);
}

// A cell is named by the address of its first word. Threads may update different cells at once. A thread may
// not yet see a flag that another has set, but its own cell's word in that plane is then still zero.
struct field {
  std::int64_t* flags;  // Null for a single accumulator, all of whose words are in use.
  std::int64_t cells;   // 0 where a call has no field.
  format form;

  [[nodiscard]] WARPFOLD_INLINE bool exists() const { return cells != 0; }

  [[nodiscard]] WARPFOLD_INLINE bool uses(int word) const {
#ifdef __CUDA_ARCH__
    return flags == nullptr || flags[word] != 0;
#else
    return flags == nullptr || __atomic_load_n(flags + word, __ATOMIC_RELAXED) != 0;
#endif
  }

  WARPFOLD_INLINE void use(int word) const {
#ifdef __CUDA_ARCH__
    flags[word] = 1;
#else
    __atomic_store_n(flags + word, 1, __ATOMIC_RELAXED);
#endif
  }

  [[nodiscard]] WARPFOLD_INLINE std::int64_t at(const std::int64_t* cell, int word) const {
    return uses(word) ? cell[word * cells] : 0;
  }

  WARPFOLD_INLINE void load(const std::int64_t* cell, std::int64_t* words) const {
    for_each_word(form, [&](int i) { words[i] = at(cell, i); });
  }

  WARPFOLD_INLINE void set(std::int64_t* cell, int word, std::int64_t value) const {
    if (!uses(word)) {
      if (value == 0) return;
      use(word);
    }
    cell[word * cells] = value;
  }

  WARPFOLD_INLINE void store(std::int64_t* cell, const std::int64_t* words) const {
    for_each_word(form, [&](int i) { set(cell, i, words[i]); });
  }

  // Adds `words` to a cell, and normalises it. They are overwritten.
  WARPFOLD_INLINE void add(std::int64_t* cell, std::int64_t* words) const {
    const std::int64_t header[] = {at(cell, word::states), at(cell, word::count)};
    const bool are_sound = is_sound(header) && is_sound(words);
    for_each_word(form, [&](int i) { words[i] = detail::add(words[i], at(cell, i)); });
    // Even at the edge of the headroom, a limb has room for as much again.
    words[word::states] = are_sound ? 1 : headroom + 1;
    normalize(words, form);
    store(cell, words);
  }

  // Adds one value, unless it is left out, to a cell that is not weighted, and normalises the cell. Usually
  // that touches only the limbs that the value and its carries reach.
  template <class T>
  WARPFOLD_INLINE void add_value(std::int64_t* cell, T value, bool is_selected, bool skip_nan) const {
    std::int64_t before[header_words];
    std::int64_t header[header_words];
    WARPFOLD_UNROLL
    for (int i = 0; i < header_words; ++i) header[i] = before[i] = at(cell, i);
    if (!is_sound(header)) return;

    const bool is_kept = is_selected && !(skip_nan && term_of(value).special == word::nan);
    if (!is_kept) value = T{};
    const auto itself = term_of(value);
    const bool is_negative = itself.negative && form.values.size != 0;  // A square is not.
    const bool is_infinite = itself.special != 0 && itself.special != word::nan;
    header[word::count] = detail::add(header[word::count], std::int64_t{is_kept ? 1 : 0});
    header[word::nan] |= itself.special == word::nan;
    header[word::plus_infinity] |= is_infinite && !is_negative;
    header[word::minus_infinity] |= is_infinite && is_negative;
    if (has_special(header)) {
      for (int i = header_words; i < form.words(); ++i) set(cell, i, 0);
    } else {
      if (header[word::states] > 1) {
        carry_through(cell, form.values.first, form.values.end(), form.values.end(), 0);
        carry_through(cell, form.products.first, form.products.end(), form.products.end(), 0);
      }
      if (form.values.size != 0) add_to_band(cell, form.values, itself);
      if (form.products.size != 0) add_to_band(cell, form.products, product_of(value, value));
    }

    normalize_header(header, form, is_kept && (itself.magnitude != 0 || !is_negative));
    WARPFOLD_UNROLL
    for (int i = 0; i < header_words; ++i) {
      if (header[i] != before[i]) set(cell, i, header[i]);
    }
  }

  // Leaves one digit in each word from `first` to `least_end`, and in further ones while there is a carry.
  WARPFOLD_INLINE void carry_through(std::int64_t* cell, int first, int least_end, int end,
                                     std::int64_t carry) const {
    for (int i = first; i < least_end || (carry != 0 && i < end); ++i) {
      carry += at(cell, i);
      set(cell, i, take_digit(carry));
    }
  }

  template <int Digits>
  WARPFOLD_INLINE void add_to_band(std::int64_t* cell, const band& to, const term<Digits>& value) const {
    if (value.magnitude == 0) return;
    std::int64_t carry = 0;
    int next = 0;
    for_each_digit(value, [&](int limb, std::int64_t amount) {
      next = to.first + limb + 1;
      carry += at(cell, to.first + limb) + amount;
      set(cell, to.first + limb, take_digit(carry));
    });
    carry_through(cell, next, next, to.end(), carry);
  }

  // The same field with only the limbs that it or `other` uses, and those that their carries can reach.
  [[nodiscard]] WARPFOLD_INLINE field narrowed(const field& other) const {
    const auto narrow = [&](const band& whole) {
      int first = whole.end();
      int end = whole.first;
      for (int i = whole.first; i < whole.end(); ++i) {
        if (!uses(i) && !other.uses(i)) continue;
        first = lesser(first, i);
        end = lesser(i + 3, whole.end());
      }
      return band{first, greater(end - first, 0), whole.unit + digit_bits * (first - whole.first)};
    };
    return {flags, cells, {narrow(form.values), narrow(form.products), form.integers, form.is_weighted}};
  }
};

inline constexpr format float64_products = format_of(exact_kind::products, dtype::float64);

// Sets `to`, the words of products of float64, to those of the products of any float type.
WARPFOLD_INLINE void widen_products(const std::int64_t* words, const band& from, std::int64_t* to) {
  constexpr band wide = format_of(exact_kind::products, dtype::float64).products;
  const bool is_wide = from.unit == wide.unit;
  for (int i = 0; i < wide.end(); ++i) to[i] = i < header_words || is_wide ? words[i] : 0;
  for (int i = 0; !is_wide && i < from.size; ++i) {
    const term<2> limb = term_of(words[from.first + i]);
    add_digits(to + wide.first,
               term<3>{limb.magnitude, digit_bits * i + from.unit - wide.unit, limb.negative, 0});
  }
}

}  // namespace warpfold::detail::exact
