// Opening the values that a command works on, in whichever format they come.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "commands/groups.hpp"
#include "io/input_stream.hpp"
#include "io/source.hpp"
#include "table/reader.hpp"

namespace warpfold::cli {

struct input_request {
  table::options table;
  std::optional<dtype> raw;

  // Set by the command, not by the user.
  table::wanted fallback = table::wanted::array;
};

// A table is read here, to a temporary file of float64, and what was skipped or guessed goes to standard
// error.
class input_files {
 public:
  // `dtype_option` is what --dtype says: the type of a raw file if there is one, and else of the result.
  input_files(std::span<const std::string> paths, input_request request, std::optional<dtype> dtype_option);

  std::vector<std::unique_ptr<source>> sources;  // One a path, or with --by one in all.
  std::optional<dtype> result_type;
  std::vector<table::column> columns;  // Empty unless there was a table.
  bool has_missing = false;            // In a table. Each missing value is stored as NaN.
  bool has_integer_column = false;
  double magnitude = 0;  // The sum of the magnitudes of the tables' values.
  std::optional<groups> grouping;

 private:
  std::unique_ptr<source> open(const std::string& path, std::optional<dtype> dtype_option);
  std::unique_ptr<source> read_table(input_stream& file);
  void adopt_columns(const std::vector<table::column>& found);
  [[nodiscard]] std::unique_ptr<source> rows_from(const std::string& name, std::size_t offset,
                                                  std::size_t end) const;

  input_request request_;
  std::shared_ptr<temporary_file> values_;  // Of all the tables, so that any number can be open.
  std::optional<group_sorter> sorter_;
  std::string key_title_;
};

}  // namespace warpfold::cli
