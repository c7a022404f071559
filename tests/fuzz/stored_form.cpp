// Any bytes are refused, or give an accumulator that is saved as the same bytes.
#include "api/exact/stored_form.hpp"

#include <optional>
#include <stdexcept>
#include <vector>

#include "fuzzer.hpp"

namespace {

void read_and_write(const std::vector<std::uint8_t>& bytes) {
  using namespace warpfold::detail;
  std::optional<stored_reader> stored;
  try {
    stored.emplace(bytes);
  } catch (const std::runtime_error&) {
    return;
  }
  exact_state sum = stored->description();
  std::vector<std::int64_t> words(sum.word_count());
  sum.words = words.data();
  stored->read(sum);
  const stored_writer writer(sum);
  std::vector<std::uint8_t> again(writer.size());
  writer.write(again.data());
  require(again == bytes);
}

}  // namespace

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::vector<std::uint8_t> bytes(data, data + size);
  read_and_write(bytes);
  // Again with the right checksum, which mutation would never find.
  std::uint32_t hash = 0x811c9dc5;
  for (const std::uint8_t byte : bytes) hash = (hash ^ byte) * 0x01000193;
  for (int shift = 0; shift < 32; shift += 8) bytes.push_back(hash >> shift);
  read_and_write(bytes);
  return 0;
}
