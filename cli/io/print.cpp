#include "io/print.hpp"

#include <fmt/ranges.h>

#include <cstdint>
#include <string>

#include "io/number_text.hpp"
#include "io/output_file.hpp"

namespace warpfold::cli {
namespace {

// Adds to `pending`, and prints it once it is worth a system call.
void append(std::string& pending, std::string_view text) {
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
std::string_view as_json(std::string_view number) {
  if (number == "nan") return R"("NaN")";
  if (number == "inf") return R"("Infinity")";
  if (number == "-inf") return R"("-Infinity")";
  return number == "-0" ? "-0.0" : number;
}

void append_nested(std::string& pending, const input_view& values, int axis, std::int64_t offset) {
  if (axis == values.rank()) return append(pending, as_json(element_text(values, offset)));
  append(pending, "[");
  for (std::int64_t i = 0; i < values.shape()[axis]; ++i) {
    if (i > 0) append(pending, ", ");
    append_nested(pending, values, axis + 1, offset + i * values.strides()[axis]);
  }
  append(pending, "]");
}

}  // namespace

void print(std::string_view text) { write_all(STDOUT_FILENO, text, "standard output"); }

void print_table(const input_view& values) {
  const std::int64_t width = values.rank() > 1 ? values.shape().back() : 1;
  std::string pending;
  for (std::int64_t i = 0, size = values.size(); i < size; ++i) {
    append(pending, element_text(values, i));
    append(pending, (i + 1) % width == 0 ? "\n" : " ");
  }
  print(pending);
}

void print_json(const input_view& values, device_id computed_on) {
  std::string pending = R"({"result": )";
  // Nesting an empty result could take any length: a tiny file can have the shape (2^60, 0).
  values.size() == 0 ? append(pending, "[]") : append_nested(pending, values, 0, 0);
  pending += fmt::format(R"(, "dtype": "{}", "shape": [{}], "device": "{}"}})", name(values.dtype()),
                         fmt::join(values.shape(), ", "), name(computed_on));
  print(pending + "\n");
}

}  // namespace warpfold::cli
