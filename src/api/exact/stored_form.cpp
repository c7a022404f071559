#include "api/exact/stored_form.hpp"

#include <algorithm>
#include <array>

#include "api/exact/state.hpp"
#include "warpfold/exact/round.hpp"

namespace warpfold::detail {
namespace {

constexpr std::array<std::uint8_t, 4> magic = {'W', 'F', 'E', 'X'};
constexpr std::uint64_t single_version = 1;
constexpr std::uint64_t field_version = 2;

// An integer of `size` bytes, least significant first.
struct stored_number {
  std::size_t offset;
  std::size_t size;

  [[nodiscard]] constexpr std::size_t end() const { return offset + size; }
  // Another of the same size, `count` places further on.
  [[nodiscard]] constexpr stored_number operator[](std::size_t count) const {
    return {offset + count * size, size};
  }

  [[nodiscard]] std::uint64_t read(const std::uint8_t* bytes) const {
    std::uint64_t value = 0;
    for (std::size_t i = 0; i < size; ++i) value |= std::uint64_t{bytes[offset + i]} << (8 * i);
    return value;
  }
  void write(std::uint8_t* bytes, std::uint64_t value) const {
    for (std::size_t i = 0; i < size; ++i) bytes[offset + i] = static_cast<std::uint8_t>(value >> (8 * i));
  }
};

constexpr stored_number version_number = {4, 2};
constexpr stored_number kind_number = {6, 1};
constexpr stored_number type_number = {7, 1};
// Only a field has these. The four limits are the first limb and the number of limbs of each band.
constexpr stored_number rank_number = {8, 4};
constexpr stored_number band_limits = {12, 1};
constexpr stored_number stored_extents = {16, 8};

// The cells follow the description, one after another. Each has its count, its flags and its digits.
class stored_cells {
 public:
  stored_cells(const exact_state& sum, const exact::format& stored)
      : stored_(stored),
        first_(sum.is_single() ? type_number.end() : stored_extents[sum.shape.size()].offset),
        cell_bytes_(12 + 4 * (stored.values.size + stored.products.size)) {}

  [[nodiscard]] std::size_t cell_bytes() const { return cell_bytes_; }
  [[nodiscard]] std::size_t start_of(std::int64_t cell) const { return first_ + cell * cell_bytes_; }
  [[nodiscard]] stored_number checksum(std::int64_t cells) const { return {start_of(cells), 4}; }

  // The words are normalised.
  void write(const std::int64_t* words, std::uint8_t* cell) const {
    std::uint64_t bits = 0;
    for (int i = exact::word::nan; i < exact::header_words; ++i) bits |= words[i] << (i - exact::word::nan);
    count.write(cell, words[exact::word::count]);
    flags.write(cell, bits);
    for_each_digit([&](int word, stored_number digit) { digit.write(cell, words[word]); });
  }

  void read(const std::uint8_t* cell, std::int64_t* words) const {
    words[exact::word::states] = 1;
    words[exact::word::count] = static_cast<std::int64_t>(count.read(cell));
    for (int i = exact::word::nan; i < exact::header_words; ++i)
      words[i] = static_cast<std::int64_t>(flags.read(cell) >> (i - exact::word::nan)) & 1;
    for_each_digit(
        [&](int word, stored_number digit) { words[word] = static_cast<std::int32_t>(digit.read(cell)); });
  }

 private:
  static constexpr stored_number count = {0, 8};
  static constexpr stored_number flags = {8, 4};  // Bit i is word::nan + i.

  template <class Visit>
  void for_each_digit(const Visit& visit) const {
    std::size_t digits = 0;
    exact::for_each_word(stored_, [&](int word) {
      if (word >= exact::header_words) visit(word, flags[++digits]);
    });
  }

  exact::format stored_;
  std::size_t first_;
  std::size_t cell_bytes_;
};

// 32-bit FNV-1a.
std::uint32_t checksum_of(std::span<const std::uint8_t> bytes) {
  std::uint32_t hash = 0x811c9dc5;
  for (const std::uint8_t byte : bytes) hash = (hash ^ byte) * 0x01000193;
  return hash;
}

template <class... Parts>
[[noreturn]] void refuse_stored(const Parts&... parts) {
  fail(status::invalid_argument, "the stored state ", parts...);
}

void require_size(std::size_t size, std::size_t least) {
  if (size < least)
    refuse_stored("is truncated: it has ", size, " bytes and needs at least ", least,
                  "; pass all that was saved");
}

// Calls `visit(cell, words)` with the normalised words of each cell.
template <class Visit>
void for_each_normalized(const exact_state& sum, const Visit& visit) {
  const exact::field used = sum.field().narrowed(sum.field());
  exact_words words{};
  for (std::int64_t cell = 0; cell < used.cells; ++cell) {
    used.load(sum.first_cell() + cell, words.data());
    require_sound(words.data());
    exact::normalize(words.data(), used.form);
    visit(cell, words.data());
  }
}

// The least part of a band that has every limb which is not zero in `any`.
exact::band non_zero_part(const exact_words& any, const exact::band& whole) {
  const exact::limb_span span = exact::non_zero_limbs(any.data(), whole);
  return {whole.first + span.begin, span.end - span.begin, 0};
}

// Reads a field's shape and bands, once their sizes are known to fit the bytes.
void read_field_description(std::span<const std::uint8_t> bytes, exact_state& sum, exact::format& stored) {
  require_size(bytes.size(), stored_extents.offset);
  const std::uint64_t rank = rank_number.read(bytes.data());
  if (rank < 1 || rank > max_rank) refuse_stored("is corrupt: it has ", rank, " axes; save it again");
  require_size(bytes.size(), stored_extents[rank].offset);
  for (std::size_t i = 0; i < rank; ++i)
    sum.shape.push_back(static_cast<std::int64_t>(stored_extents[i].read(bytes.data())));

  std::size_t limit = 0;
  for (exact::band* band : {&stored.values, &stored.products}) {
    const auto first = static_cast<int>(band_limits[limit++].read(bytes.data()));
    const auto size = static_cast<int>(band_limits[limit++].read(bytes.data()));
    if (first + size > band->size)
      refuse_stored("is corrupt: it has digits outside its format; save it again");
    *band = {band->first + first, size, 0};
  }
  const auto cells = static_cast<std::size_t>(checked_size(sum.shape, "the stored state"));
  if (cells > bytes.size() / stored_cells(sum, stored).cell_bytes()) {
    refuse_stored("is truncated or corrupt: its ", bytes.size(), " bytes cannot hold the shape ",
                  to_string(sum.shape), "; pass all that was saved");
  }
}

}  // namespace

stored_writer::stored_writer(const exact_state& sum) : sum_(sum), stored_(sum.format()) {
  if (sum.is_single()) return;
  exact_words any{};
  const exact::format used = sum.field().narrowed(sum.field()).form;
  for_each_normalized(sum, [&](std::int64_t /*cell*/, const std::int64_t* words) {
    exact::for_each_word(used, [&](int i) { any[i] |= words[i]; });
  });
  stored_.values = non_zero_part(any, stored_.values);
  stored_.products = non_zero_part(any, stored_.products);
}

std::size_t stored_writer::size() const { return stored_cells(sum_, stored_).checksum(sum_.cells()).end(); }

void stored_writer::write(std::uint8_t* bytes) const {
  const stored_cells cells(sum_, stored_);
  for_each_normalized(sum_, [&](std::int64_t cell, const std::int64_t* words) {
    cells.write(words, bytes + cells.start_of(cell));
  });
  std::ranges::copy(magic, bytes);
  version_number.write(bytes, sum_.is_single() ? single_version : field_version);
  kind_number.write(bytes, static_cast<std::uint64_t>(sum_.kind));
  type_number.write(bytes, static_cast<std::uint64_t>(sum_.type));
  if (!sum_.is_single()) {
    const exact::format whole = sum_.format();
    const int limits[] = {stored_.values.first - whole.values.first, stored_.values.size,
                          stored_.products.first - whole.products.first, stored_.products.size};
    rank_number.write(bytes, sum_.shape.size());
    for (std::size_t i = 0; i < std::size(limits); ++i) band_limits[i].write(bytes, limits[i]);
    for (int i = 0; i < sum_.shape.size(); ++i) stored_extents[i].write(bytes, sum_.shape[i]);
  }
  const stored_number checksum = cells.checksum(sum_.cells());
  checksum.write(bytes, checksum_of({bytes, checksum.offset}));
}

stored_reader::stored_reader(std::span<const std::uint8_t> bytes)
    : bytes_(bytes.data()), description_{}, stored_{} {
  if (!std::equal(bytes_, bytes_ + std::min(bytes.size(), magic.size()), magic.begin()))
    refuse_stored("does not start with WFEX, so it is not an exact accumulator; pass bytes that one saved");
  require_size(bytes.size(), type_number.end());
  const std::uint64_t version = version_number.read(bytes_);
  if (version != single_version && version != field_version)
    refuse_stored("has the unknown version ", version,
                  ", and this library reads versions 1 and 2; upgrade it");
  const std::uint64_t kind = kind_number.read(bytes_);
  const std::uint64_t type = type_number.read(bytes_);
  if (kind < WF_EXACT_SUMS || kind > WF_EXACT_WEIGHTED || type < WF_BOOL || type > WF_FLOAT64)
    refuse_stored("is corrupt: kind ", kind, " with dtype ", type, " is unknown; save it again");
  description_.kind = static_cast<exact_kind>(kind);
  description_.type = static_cast<dtype>(type);
  stored_ = description_.format();
  if (version == field_version) read_field_description(bytes, description_, stored_);

  const stored_cells cells(description_, stored_);
  const std::int64_t count = description_.cells();
  const stored_number checksum = cells.checksum(count);
  require_size(bytes.size(), checksum.end());
  if (bytes.size() > checksum.end())
    refuse_stored("has ", bytes.size(), " bytes, but ends after ", checksum.end(),
                  "; pass only what was saved");
  if (checksum.read(bytes_) != checksum_of(bytes.first(checksum.offset)))
    refuse_stored("is corrupt: its checksum does not match; save it again");

  exact_words words{};
  exact_words any{};
  std::array<std::uint8_t, sizeof(words)> again{};
  for (std::int64_t cell = 0; cell < count; ++cell) {
    const std::span own = bytes.subspan(cells.start_of(cell), cells.cell_bytes());
    cells.read(own.data(), words.data());
    exact::normalize(words.data(), stored_);
    cells.write(words.data(), again.data());
    if (!exact::is_sound(words.data()) || !std::equal(own.begin(), own.end(), again.begin()))
      refuse_stored("is corrupt: its count, flags and digits are not those of any values; save it again");
    exact::for_each_word(stored_, [&](int i) { any[i] |= words[i]; });
  }
  const auto is_least = [&](const exact::band& own, const exact::band& whole) {
    const exact::band least = non_zero_part(any, whole);
    return own.first == least.first && own.size == least.size;
  };
  const exact::format whole = description_.format();
  if (version == field_version &&
      !(is_least(stored_.values, whole.values) && is_least(stored_.products, whole.products)))
    refuse_stored("is corrupt: it has digits that are zero in every cell; save it again");
}

void stored_reader::read(const exact_state& sum) const {
  const stored_cells cells(description_, stored_);
  exact::field to = sum.field();
  to.form = stored_;
  exact_words words{};
  for (std::int64_t cell = 0; cell < to.cells; ++cell) {
    cells.read(bytes_ + cells.start_of(cell), words.data());
    to.store(sum.first_cell() + cell, words.data());
  }
}

}  // namespace warpfold::detail
