// A table's numbers, one row at a time. It holds a few MiB, whatever the length of the table.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "table/layout.hpp"
#include "table/row.hpp"
#include "table/text.hpp"

namespace warpfold::cli::table {

// Which columns to read if the options name none.
enum class wanted {
  array,  // The only one of numbers, or all of a table that has no header and no text.
  all_numbers,
};

// Every fault is a std::runtime_error that gives the line and the column, where it has them.
class reader {
 public:
  reader(byte_stream bytes, options given, wanted fallback);

  // The chosen columns. One that began with missing cells may turn out to hold text, which counts as missing.
  [[nodiscard]] std::vector<column> columns() const;

  // Moves to the next row, or returns false at the end.
  bool next();
  [[nodiscard]] std::span<const double> values() const { return values_; }  // NaN where one is missing.
  [[nodiscard]] std::string key() const { return row_.cells[*key_].key(); }
  [[nodiscard]] const std::string& key_title() const { return layout_.columns[*key_].name; }

  // What was guessed, left out and rounded so far.
  [[nodiscard]] std::vector<std::string> notes() const;
  // Whether some chosen column has held only integers so far.
  [[nodiscard]] bool has_integer_column() const;

 private:
  struct choice {
    std::size_t index;
    std::int64_t missing = 0;
    std::int64_t rounded = 0;
    bool only_integers = true;
    std::string alternatives{};  // For a column that is mostly text, the names of the columns of numbers.
  };

  // A word of --missing that is a number, as each decimal mark reads it.
  struct missing_number {
    double with_point;
    double with_comma;
  };

  struct held_row {
    std::int64_t line;
    std::int64_t empty_rows_above;
    std::string text;
  };

  void skip_lines();
  void choose_columns(wanted fallback);
  [[nodiscard]] std::size_t find_column(const std::string& name) const;
  bool is_rule_missing_values();
  bool next_filled_row();
  bool next_row_above_footer();
  [[nodiscard]] bool keeps_empty_rows() const;
  void read_empty_row();
  void read_filled_row();
  void check_width() const;
  double read_cell(choice& chosen);
  std::optional<double> read_number(std::string_view text, column& from) const;
  [[noreturn]] void refuse_cell(const column& from, std::string_view text, const std::string& fault) const;

  text_window text_;
  options given_;
  layout layout_;
  std::vector<choice> chosen_;
  std::optional<std::size_t> key_;
  std::vector<missing_number> missing_numbers_;

  row row_;  // The latest filled row.
  std::string_view row_text_;
  std::int64_t line_ = 0;
  std::int64_t next_line_ = 1;
  std::int64_t empty_rows_above_ = 0;  // Between `row_` and the row before. `next` gives them first.
  bool row_is_unread_ = false;
  bool found_filled_row_ = false;
  bool found_rule_ = false;
  std::deque<held_row> held_;  // Rows that may be the footer.
  std::string released_;       // The text of the last row to leave `held_`.
  std::vector<double> values_;

  // For the notes.
  std::int64_t rows_read_ = 0;
  std::int64_t empty_rows_left_out_ = 0;
  std::int64_t blank_lines_ = 0;
  std::int64_t rules_ = 0;
  std::optional<std::string> long_row_note_;          // For the first row of several lines.
  std::optional<std::int64_t> line_of_total_;         // Of the latest row, if it calls itself one.
  std::optional<std::int64_t> line_of_inner_total_;   // Of the first such row that another follows.
  std::optional<std::int64_t> line_of_unclear_rule_;  // Of a first rule that --missing also names.
  std::optional<std::int64_t> line_of_comment_;       // Of the first row of data that looks like one.
};

}  // namespace warpfold::cli::table
