#include "io/npy.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <random>

#include "io/npy_header.hpp"
#include "npy_bytes.hpp"

namespace warpfold::cli::test {
namespace {

host_array parse(const std::string& file) { return parse_npy(std::as_bytes(std::span(file))); }

std::string data_of(const host_array& array) {
  const input_view& values = array.values;
  return {static_cast<const char*>(values.data()), packed_bytes(values.dtype(), values.shape())};
}

std::string refusal(const std::string& file) {
  try {
    parse(file);
  } catch (const std::runtime_error& fault) {
    return fault.what();
  }
  return "";
}

const std::string six_doubles = bytes_of<double>({0.1, 0.2, 0.3, 0.4, 0.5, 0.6});

TEST(npy, borrows_the_data_of_each_version) {
  for (const char version : {1, 2, 3}) {
    const std::string file = npy(dict("<f8", "(2, 3)"), six_doubles, version);
    const host_array array = parse(file);
    EXPECT_EQ(array.values.data(), file.data() + file.size() - six_doubles.size());
    EXPECT_EQ(array.values.shape(), (extents{2, 3}));
    EXPECT_EQ(array.values.strides(), (extents{3, 1}));
  }
}

TEST(npy, column_major_is_a_matter_of_strides) {
  const std::string file = npy(dict("<i2", "(2, 3, 4)", true), six_doubles);
  EXPECT_EQ(parse(file).values.strides(), (extents{1, 2, 6}));
}

TEST(npy, aligns_and_swaps) {
  for (const int size : {2, 4, 8}) {
    std::string swapped = six_doubles;
    for (auto at = swapped.begin(); at != swapped.end(); at += size) std::reverse(at, at + size);
    const std::string code = "f" + std::to_string(size);
    const std::string shape = "(" + std::to_string(48 / size) + ",)";
    for (std::size_t misalignment = 0; misalignment < 8; ++misalignment) {
      for (const std::string& file : {npy(dict("<" + code, shape), six_doubles, 1, misalignment),
                                      npy(dict(">" + code, shape), swapped, 1, misalignment)}) {
        const host_array array = parse(file);
        EXPECT_EQ(reinterpret_cast<std::uintptr_t>(array.values.data()) % size, 0);
        EXPECT_EQ(data_of(array), six_doubles);
      }
    }
  }
}

TEST(npy, reads_the_spellings_of_other_writers) {
  for (const char* header : {R"({"shape":(2,3),"fortran_order":False,"descr":"<f8"})",
                             "{'descr': '=f8', 'fortran_order': False, 'shape': (2L, 3L)}",
                             "{ 'descr' : 'f8',\n 'fortran_order' : False, 'shape' : ( 2 , 3 , ) , }"}) {
    EXPECT_EQ(data_of(parse(npy(header, six_doubles))), six_doubles) << header;
  }
}

TEST(npy, reads_numpys_other_names_of_a_type) {
  const std::pair<const char*, dtype> cases[] = {
      {"<d", dtype::float64}, {"float64", dtype::float64}, {"double", dtype::float64}, {"f", dtype::float32},
      {"=e", dtype::float16}, {"?", dtype::boolean},       {"bool", dtype::boolean},   {"b", dtype::int8},
      {"|B", dtype::uint8},   {"<i", dtype::int32},        {"uint16", dtype::uint16},  {"<Q", dtype::uint64}};
  for (const auto& [description, type] : cases) {
    const npy_header header = parse_npy_header(npy(dict(description, "()")));
    EXPECT_EQ(header.type, type) << description;
    EXPECT_FALSE(header.foreign_byte_order) << description;
  }
  EXPECT_TRUE(parse_npy_header(npy(dict(">d", "()"))).foreign_byte_order);
  EXPECT_THAT(refusal(npy(dict(">float64", "()"))), testing::HasSubstr("unsupported type"));
}

TEST(npy, writes_numpys_header_for_each_type) {
  const std::string codes[] = {"|b1", "|i1", "<i2", "<i4", "<i8", "|u1", "<u2",
                               "<u4", "<u8", "<f2", "<V2", "<f4", "<f8"};
  for (std::size_t i = 0; i < all_dtypes.size(); ++i) {
    EXPECT_EQ(format_npy_header(all_dtypes[i], {}), npy(dict(codes[i], "()")));
    EXPECT_EQ(format_npy_header(all_dtypes[i], {7}), npy(dict(codes[i], "(7,)")));
    EXPECT_EQ(parse_npy_header(npy(dict(codes[i], "(7, 0)"))).type, all_dtypes[i]);
  }
}

TEST(npy, names_what_it_refuses) {
  std::string ones;
  for (int axis = 0; axis <= max_rank; ++axis) ones += "1, ";
  const std::pair<std::string, const char*> cases[] = {
      {"", "empty"},
      {"1,2,3\n4,5,6\n", "not a .npy file"},
      {"PK\x03\x04", ".npz"},
      {"\x80\x04\x95", "pickle"},
      {npy(dict("<f8", "()"), six_doubles, 4), "version 4.0"},
      {npy(std::string(1 << 21, ' '), "", 2), "the limit is"},
      {npy(dict("|O", "(2,)")), "pickled"},
      {npy(dict("<c8", "(2,)")), "complex"},
      {npy(dict("<U3", "(2,)")), "strings"},
      {npy(dict("<M8[ns]", "(2,)")), "dates"},
      {npy(dict("<f16", "(2,)")), "unsupported type"},
      {npy(dict("|V2", "(2,)")), "unsupported type"},
      {npy(dict("", "(2,)")), "unsupported type"},
      {npy(dict("\x1b[2J", "(2,)")), "'?[2J'"},
      {npy("{'descr': [('x', '<f8')], 'fortran_order': False, 'shape': ()}"), "structured"},
      {npy("{'descr': '<f8', 'shape': ()}"), "lacks the key 'fortran_order'"},
      {npy("{'shape': (1,), 'shape': (2,)}"), "repeated key 'shape'"},
      {npy("{'fortran_order': 1}"), "True or False"},
      {npy("{'descr"), "a quoted string"},
      {npy(dict("<f8", "()") + "x", six_doubles), "expected the end"},
      {npy(dict("<f8", "(-1,)")), "a number from 0"},
      {npy(dict("<f8", "(1.5,)")), "expected ')'"},
      {npy(dict("<f8", "(9223372036854775808,)")), "a number from 0"},
      {npy(dict("<f8", "(2305843009213693952,)")), "overflows"},
      {npy(dict("<f8", "(0, 4294967296, 4294967296)")), "overflows"},
      {npy(dict("<f8", "(" + ones + ")"), six_doubles), "at most 32 dimensions"},
      {npy(dict(">f8", "(1000000000000,)"), six_doubles), "claims 8000000000000 bytes"},
  };
  for (const auto& [file, cause] : cases) EXPECT_THAT(refusal(file), testing::HasSubstr(cause));
}

TEST(npy, refuses_every_truncation) {
  const std::string file = npy(dict("<f8", "(2, 3)"), six_doubles, 2);
  for (std::size_t size = 1; size < file.size(); ++size) {
    EXPECT_THAT(refusal(file.substr(0, size)), testing::HasSubstr("truncated")) << size;
  }
}

TEST(npy, a_damaged_header_never_leads_outside_the_file) {
  const std::string sound = npy(dict("<f8", "(2, 3)"), six_doubles);
  const std::string_view alphabet = "0123456789(),'{}: <>fiu\xff";
  std::mt19937 random(1);
  for (int trial = 0; trial < 20000; ++trial) {
    std::string file = sound;
    for (int edit = 0; edit <= trial % 2; ++edit) file[random() % 80] = alphabet[random() % alphabet.size()];
    if (refusal(file).empty()) {
      EXPECT_LE(parse_npy_header(file).data_offset + data_of(parse(file)).size(), file.size()) << file;
    }
  }
}

}  // namespace
}  // namespace warpfold::cli::test
