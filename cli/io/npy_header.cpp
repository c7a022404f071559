#include "io/npy_header.hpp"

#include <bit>
#include <optional>
#include <set>

#include "io/failure.hpp"
#include "io/literal_reader.hpp"

namespace warpfold::cli {
namespace {

constexpr std::size_t longest_dict = 1 << 20;
constexpr char native_order = std::endian::native == std::endian::little ? '<' : '>';
constexpr char foreign_order = std::endian::native == std::endian::little ? '>' : '<';

// NumPy has no bfloat16. ml_dtypes saves it as "<V2", with a byte order, whereas "|V2" is plain bytes.
std::string_view type_code(dtype type) {
  switch (type) {
    case dtype::boolean: return "b1";
    case dtype::int8: return "i1";
    case dtype::int16: return "i2";
    case dtype::int32: return "i4";
    case dtype::int64: return "i8";
    case dtype::uint8: return "u1";
    case dtype::uint16: return "u2";
    case dtype::uint32: return "u4";
    case dtype::uint64: return "u8";
    case dtype::float16: return "f2";
    case dtype::bfloat16: return "V2";
    case dtype::float32: return "f4";
    case dtype::float64: return "f8";
    case dtype::complex64: return "c8";
    case dtype::complex128: return "c16";
  }
  fail("unknown dtype {}", static_cast<int>(type));
}

// NumPy's other spellings of a type: a letter, which may follow a byte order, and names, which may not.
struct type_alias {
  std::string_view letter;
  std::string_view c_name;
  dtype type;
};

constexpr dtype long_type = sizeof(long) == 8 ? dtype::int64 : dtype::int32;
constexpr dtype unsigned_long_type = sizeof(long) == 8 ? dtype::uint64 : dtype::uint32;
constexpr type_alias aliases[] = {
    {"?", "bool_", dtype::boolean},     {"b", "byte", dtype::int8},        {"B", "ubyte", dtype::uint8},
    {"h", "short", dtype::int16},       {"H", "ushort", dtype::uint16},    {"i", "intc", dtype::int32},
    {"I", "uintc", dtype::uint32},      {"l", "long", long_type},          {"L", "ulong", unsigned_long_type},
    {"q", "longlong", dtype::int64},    {"Q", "ulonglong", dtype::uint64}, {"p", "intp", long_type},
    {"P", "uintp", unsigned_long_type}, {"n", "int", long_type},           {"n", "int_", long_type},
    {"N", "uint", unsigned_long_type},  {"e", "half", dtype::float16},     {"f", "single", dtype::float32},
    {"d", "double", dtype::float64},    {"d", "float", dtype::float64},
};

// `code` is `description` without its byte order.
std::optional<dtype> find_type(std::string_view description, std::string_view code) {
  for (const dtype type : all_dtypes) {
    if (description == name(type) || (code == type_code(type) && description != "|V2")) return type;
  }
  for (const type_alias& alias : aliases) {
    if (code == alias.letter || description == alias.c_name) return alias.type;
  }
  return std::nullopt;
}

std::string_view why_unsupported(std::string_view code) {
  switch (code.empty() ? '\0' : code[0]) {
    case 'O': return "pickled Python objects, which are never loaded; save the array with a numeric dtype";
    case 'F':
    case 'D':
    case 'c': return "complex numbers; save the real and imaginary parts apart";
    case 'S':
    case 'U': return "strings; convert them to numbers";
    case 'M':
    case 'm': return "dates or durations; save them as int64";
    default: return "values of an unsupported type; use bool, integers or floats of up to 64 bits";
  }
}

void read_type(literal_reader& reader, npy_header& header) {
  if (reader.accept("[")) fail("holds a structured array; save one field of it");
  const std::string_view description = reader.string();
  const bool has_order = description.find_first_of("<>=|") == 0;
  const std::string_view code = description.substr(has_order ? 1 : 0);
  const std::optional type = find_type(description, code);
  if (!type) fail("dtype '{}' holds {}", excerpt(description), why_unsupported(code));
  header.type = *type;
  header.foreign_byte_order = description[0] == foreign_order && size_of(*type) > 1;
}

npy_header parse_dict(std::string_view text) {
  npy_header header;
  literal_reader reader(text);
  std::set<std::string_view> missing = {"descr", "fortran_order", "shape"};
  reader.sequence("{", "}", [&] {
    const std::string_view key = reader.string();
    if (missing.erase(key) == 0) fail("the header has the unknown or repeated key '{}'", excerpt(key));
    reader.expect(":");
    if (key == "descr") read_type(reader, header);
    if (key == "fortran_order") header.column_major = reader.boolean();
    if (key == "shape") reader.sequence("(", ")", [&] { header.shape.push_back(reader.count()); });
  });
  reader.expect_end();
  if (!missing.empty()) fail("the header lacks the key '{}'", *missing.begin());
  return header;
}

void require_magic(std::string_view file) {
  if (file.empty()) fail("the file is empty");
  if (file.starts_with("PK")) fail("this is a zip or .npz archive; unzip it and name a .npy file inside");
  if (file.starts_with('\x80')) fail("this is a pickle, which is never loaded; write it with numpy.save");
  if (!file.starts_with(npy_magic.substr(0, file.size()))) fail("not a .npy file; write one with numpy.save");
}

}  // namespace

npy_header parse_npy_header(std::string_view file) {
  std::size_t position = 0;
  const auto take = [&](std::size_t count) {
    if (count > file.size() - position) fail("truncated: it ends at byte {}, in the header", file.size());
    position += count;
    return file.substr(position - count, count);
  };
  const auto take_number = [&](int bytes) {
    std::size_t number = 0;
    for (int i = 0; i < bytes; ++i) number |= std::size_t{static_cast<unsigned char>(take(1)[0])} << (8 * i);
    return number;
  };

  require_magic(file);
  take(npy_magic.size());
  const std::size_t major = take_number(1);
  const std::size_t minor = take_number(1);
  if (major < 1 || major > 3 || minor != 0) fail(".npy version {}.{} is unknown; use 1 to 3", major, minor);
  const std::size_t length = take_number(major == 1 ? 2 : 4);
  if (length > longest_dict) fail("the header claims {} bytes; the limit is {}", length, longest_dict);
  npy_header header = parse_dict(take(length));
  header.data_offset = position;
  return header;
}

std::string format_npy_header(dtype type, const extents& shape) {
  const std::string tuple = shape.size() == 1 ? fmt::format("({},)", shape[0]) : to_string(shape);
  const std::string dict = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': {}, }}",
                                       size_of(type) == 1 ? '|' : native_order, type_code(type), tuple);
  // Spaces and a newline fill the header up to a multiple of 64 bytes.
  constexpr std::size_t prefix = npy_magic.size() + 4;
  const std::size_t length = (prefix + dict.size() + 64) / 64 * 64 - prefix;
  const std::string version_and_length = {1, 0, static_cast<char>(length), static_cast<char>(length >> 8)};
  return fmt::format("{}{}{:{}}\n", npy_magic, version_and_length, dict, length - 1);
}

}  // namespace warpfold::cli
