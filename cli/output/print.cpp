#include "output/print.hpp"

#include <fmt/ranges.h>

#include <cstdint>
#include <cstdio>
#include <string>

#include "io/output_file.hpp"
#include "output/number_text.hpp"

namespace warpfold::cli {
namespace {

void append_nested(std::string& pending, const input_view& values, int axis, std::int64_t offset) {
  if (axis == values.rank()) return print_buffered(pending, json_number(element_text(values, offset)));
  print_buffered(pending, "[");
  for (std::int64_t i = 0; i < values.shape()[axis]; ++i) {
    if (i > 0) print_buffered(pending, ", ");
    append_nested(pending, values, axis + 1, offset + i * values.strides()[axis]);
  }
  print_buffered(pending, "]");
}

}  // namespace

void print(std::string_view text) { write_all(STDOUT_FILENO, text, "standard output"); }

void print_note(const std::string& note) { std::fprintf(stderr, "warpfold: %s\n", note.c_str()); }

void print_buffered(std::string& pending, std::string_view text) {
  pending += text;
  if (pending.size() < (1 << 16)) return;
  print(pending);
  pending.clear();
}

std::string element_text(const input_view& values, std::int64_t offset) {
  return visit_dtype(values.dtype(), [&]<class T>(std::type_identity<T>) {
    return number_text(static_cast<const T*>(values.data())[offset]);
  });
}

// JSON has no NaN or infinity, and many parsers read -0 as the integer 0.
std::string_view json_number(std::string_view number) {
  if (number == "nan") return R"("NaN")";
  if (number == "inf") return R"("Infinity")";
  if (number == "-inf") return R"("-Infinity")";
  return number == "-0" ? "-0.0" : number;
}

void print_table(const input_view& values) {
  const std::int64_t width = values.rank() > 1 ? values.shape().back() : 1;
  std::string pending;
  for (std::int64_t i = 0, size = values.size(); i < size; ++i) {
    print_buffered(pending, element_text(values, i));
    print_buffered(pending, (i + 1) % width == 0 ? "\n" : " ");
  }
  print(pending);
}

void print_json(const input_view& values, device_id computed_on, const std::string& first_fields) {
  std::string pending = '{' + first_fields + R"("result": )";
  // Nesting an empty result could take any length: a tiny file can have the shape (2^60, 0).
  values.size() == 0 ? print_buffered(pending, "[]") : append_nested(pending, values, 0, 0);
  pending += fmt::format(R"(, "dtype": "{}", "shape": [{}], "device": "{}"}})", name(values.dtype()),
                         fmt::join(values.shape(), ", "), name(computed_on));
  print(pending + "\n");
}

}  // namespace warpfold::cli
