#include "commands/groups.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <optional>
#include <span>
#include <stdexcept>
#include <tuple>
#include <utility>
#include <warpfold/warpfold.hpp>

#include "table/number.hpp"

namespace warpfold::cli {
namespace {

constexpr std::size_t max_keys = 1 << 22;
constexpr std::size_t max_key_bytes = 256 << 20;
constexpr std::size_t block_bytes = 16 << 20;

// The keys' indices, in the order in which the keys are listed.
std::vector<std::uint32_t> key_order(const std::vector<std::string>& keys) {
  std::vector<double> values(keys.size());
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const std::optional value = table::to_number(keys[i], '.');
    if (!value && !keys[i].empty()) {
      std::ranges::fill(values, 0);
      break;
    }
    values[i] = value.value_or(-std::numeric_limits<double>::infinity());
  }
  std::vector<std::uint32_t> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::uint32_t key) { return std::tie(values[key], keys[key]); });
  return order;
}

// Groups a block of rows by key, and writes each key's rows at that key's next row in the file, which
// `next_rows` holds. Rows that are adjacent in the file go in one write.
void scatter(std::span<const std::uint32_t> keys, const std::byte* rows, std::size_t row_bytes,
             const std::vector<std::uint32_t>& order, std::vector<std::int64_t>& next_rows,
             temporary_file& to) {
  std::vector<std::int32_t> positions(keys.size());
  std::vector<std::int32_t> offsets(order.size() + 1);
  group(keys, positions, offsets);

  std::string pending;
  pending.reserve(keys.size() * row_bytes);
  std::size_t place = 0;  // Of the pending bytes, in the file.
  for (const std::uint32_t key : order) {
    for (std::int32_t i = offsets[key]; i < offsets[key + 1]; ++i) {
      if (const std::size_t next = next_rows[key]++ * row_bytes; next != place + pending.size()) {
        to.write_at(std::exchange(place, next), pending);
        pending.clear();
      }
      pending.append(reinterpret_cast<const char*>(rows) + positions[i] * row_bytes, row_bytes);
    }
  }
  to.write_at(place, pending);
}

}  // namespace

void group_sorter::add(const std::string& key) {
  const auto [entry, fresh] = numbers_.try_emplace(key, counts_.size());
  if (fresh) {
    counts_.push_back(0);
    key_bytes_ += key.size();
    if (counts_.size() > max_keys || key_bytes_ > max_key_bytes)
      throw std::runtime_error("--by is past its limit of 4194304 distinct keys, or 256 MiB of them");
  }
  ++counts_[entry->second];
  row_keys_.append_value(entry->second);
}

groups group_sorter::sort(temporary_file& from, temporary_file& to, std::size_t row_bytes) {
  std::vector<std::string> keys(counts_.size());
  while (!numbers_.empty()) {
    auto entry = numbers_.extract(numbers_.begin());
    keys[entry.mapped()] = std::move(entry.key());
  }
  const std::vector<std::uint32_t> order = key_order(keys);
  groups sorted = {"", {}, {0}};
  std::vector<std::int64_t> next_rows(keys.size());
  for (const std::uint32_t key : order) {
    sorted.keys.push_back(std::move(keys[key]));
    next_rows[key] = sorted.offsets.back();
    sorted.offsets.push_back(next_rows[key] + counts_[key]);
  }

  // Mapping the files anew for each block releases the previous block's pages.
  const std::size_t rows = sorted.offsets.back();
  const std::size_t block = block_bytes / row_bytes;
  for (std::size_t first = 0; first < rows; first += block) {
    const auto numbers = row_keys_.map();
    const auto values = from.map();
    scatter({reinterpret_cast<const std::uint32_t*>(numbers->bytes().data()) + first,
             std::min(block, rows - first)},
            values->bytes().data() + first * row_bytes, row_bytes, order, next_rows, to);
  }
  return sorted;
}

}  // namespace warpfold::cli
