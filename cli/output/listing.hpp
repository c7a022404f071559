// Results with names: a table for people, CSV or JSON.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace warpfold::cli {

// Names come from strangers' files, so each form keeps them as text. They are UTF-8.
struct listing {
  std::vector<std::string> header;
  std::size_t name_columns;  // This many columns hold names, and the rest numbers.
  std::int64_t rows;
  std::function<std::string(std::int64_t row, std::size_t column)> cell;
};

void print_aligned(const listing& list);
void print_csv(const listing& list);
// A list of objects, one for each row.
void print_json_rows(const listing& list);

std::string json_string(std::string_view text);

}  // namespace warpfold::cli
