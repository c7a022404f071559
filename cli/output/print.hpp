// Standard output. A failed write throws. Arrays must be on the CPU, packed in row-major order.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <warpfold/warpfold.hpp>

namespace warpfold::cli {

void print(std::string_view text);

// One line on standard error, for something that the user should know and that is no failure.
void print_note(const std::string& note);

// Appends to the buffer `pending`, and prints that once it is large. The caller prints what is left.
void print_buffered(std::string& pending, std::string_view text);

std::string element_text(const input_view& values, std::int64_t offset);
std::string_view json_number(std::string_view number);

// One value a line, or from two dimensions up one row of the last axis a line.
void print_table(const input_view& values);

// An object with `result`, `dtype`, `shape` and `device`, streamed so that a large result is never held as
// text. Each of `first_fields` ends in a comma.
void print_json(const input_view& values, device_id computed_on, const std::string& first_fields = "");

}  // namespace warpfold::cli
