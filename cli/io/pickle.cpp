#include "io/pickle.hpp"

#include <cstddef>
#include <cstdint>
#include <optional>

#include "io/input_stream.hpp"

namespace warpfold::cli {
namespace {

// Those that Python writes from protocol 2 on, as pickletools lists them.
struct opcode_group {
  std::string_view opcodes;
  std::size_t bytes = 0;   // Of the argument.
  bool is_length = false;  // That many more bytes follow.
};

constexpr opcode_group opcode_groups[] = {
    {"(012NQRabestu)]}\x81\x85\x86\x87\x88\x89\x8f\x90\x91\x92\x93\x94\x97\x98", 0},
    {"Khq\x82", 1},
    {"M\x83", 2},
    {"Jjr\x84", 4},
    {"G", 8},
    {"CU\x8a\x8c", 1, true},
    {"BTX\x8b", 4, true},
    {"\x8d\x8e\x96", 8, true},
};

constexpr char protocol_opcode = '\x80';
constexpr char frame_opcode = '\x95';
constexpr char global_opcode = 'c';  // A module and a name follow, each on a line.
constexpr char stop_opcode = '.';

std::uint64_t little_endian(std::string_view bytes) {
  std::uint64_t value = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i)
    value |= std::uint64_t{static_cast<unsigned char>(bytes[i])} << (8 * i);
  return value;
}

// The size of the argument that `rest` starts with, which may be more than is there. None for a bad opcode.
std::optional<std::uint64_t> argument_bytes(char opcode, std::string_view rest) {
  if (opcode == global_opcode) {
    const std::size_t end = rest.find('\n', rest.find('\n') + 1);
    return end == std::string_view::npos ? std::nullopt : std::optional(end + 1);
  }
  for (const opcode_group& group : opcode_groups) {
    if (group.opcodes.find(opcode) != std::string_view::npos)
      return group.bytes + (group.is_length ? little_endian(rest.substr(0, group.bytes)) : 0);
  }
  return std::nullopt;
}

}  // namespace

bool is_pickle(std::string_view head) {
  if (head.size() < 4 || head[0] != protocol_opcode || head[1] < 2 || head[1] > 5) return false;
  const bool may_be_cut = head.size() >= input_stream::head_bytes;
  std::string_view rest = head.substr(2);
  if (head[1] >= 4 && rest[0] == frame_opcode && rest.size() > 9) {
    // Python ends a frame soon after 64 KiB.
    const std::uint64_t frame_bytes = little_endian(rest.substr(1, 8));
    return frame_bytes > 0 && frame_bytes < (1 << 20) && argument_bytes(rest[9], rest.substr(10));
  }
  // joblib puts raw values among the opcodes, so the first few decide.
  constexpr int enough_opcodes = 16;
  constexpr int enough_before_long_argument = 4;
  for (int count = 0; count < enough_opcodes; ++count) {
    if (rest.empty()) return may_be_cut;
    const char opcode = rest[0];
    rest.remove_prefix(1);
    if (opcode == stop_opcode) return count > 0 && (rest.empty() || rest[0] == protocol_opcode);
    const std::optional bytes = argument_bytes(opcode, rest);
    if (!bytes) return false;
    if (*bytes > rest.size()) return may_be_cut && count >= enough_before_long_argument;
    rest.remove_prefix(*bytes);
  }
  return true;
}

}  // namespace warpfold::cli
