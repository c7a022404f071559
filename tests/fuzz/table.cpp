// Any bytes are refused in one printable line, or give rows of one width and names in UTF-8.
#include <stdexcept>
#include <string>
#include <string_view>

#include "fuzzer.hpp"
#include "table/reader.hpp"

namespace {

using namespace warpfold::cli::table;

options options_from(unsigned bits) {
  options given;
  if ((bits & 1) != 0) given.by = "1";
  if ((bits & 2) != 0) given.columns = {"x"};
  if ((bits & 4) != 0) given.decimal = ',';
  if ((bits & 8) != 0) given.header = (bits & 16) != 0;
  if ((bits & 32) != 0) given.skip = 1;
  if ((bits & 64) != 0) given.footer = 1;
  if ((bits & 24) == 16) given.separator = any_spaces;
  return given;
}

}  // namespace

// The first byte picks the options.
int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size == 0) return 0;
  std::string_view left(reinterpret_cast<const char*>(data) + 1, size - 1);
  const auto bytes = [&](std::span<char> into) {
    const std::size_t count = left.copy(into.data(), into.size());
    left.remove_prefix(count);
    return count;
  };
  try {
    const options given = options_from(data[0]);
    reader rows(bytes, given, data[0] < 128 ? wanted::all_numbers : wanted::array);
    const std::vector<column> columns = rows.columns();
    require(!columns.empty());
    for (const column& each : columns) require(as_utf8(each.name) == each.name);
    for (std::size_t count = 1; rows.next(); ++count) {
      require(count < size && rows.values().size() == columns.size());
      if (given.by) require(as_utf8(rows.key()) == rows.key());
    }
    for (const std::string& note : rows.notes()) require(printable(note) == note);
  } catch (const std::runtime_error& fault) {
    require(printable(fault.what()) == fault.what());
  }
  return 0;
}
