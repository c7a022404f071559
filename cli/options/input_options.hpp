// The options that say how to read a file.
#pragma once

#include <CLI/CLI.hpp>
#include <string>
#include <vector>

#include "commands/inputs.hpp"
#include "options/add_parsed.hpp"

namespace warpfold::cli {

inline void add_input_options(CLI::App& app, input_request& request) {
  table::options& table = request.table;
  const auto add = [&](const char* flag, auto& target, auto parse, const char* value, const char* help) {
    return add_parsed(app, flag, target, parse, help)->type_name(value)->group("Input");
  };
  const auto add_list = [&](const char* flag, std::vector<std::string>& list, const char* value,
                            const char* help) {
    return app.add_option(flag, list, help)->allow_extra_args(false)->type_name(value)->group("Input");
  };
  CLI::Option* raw = add("--raw", request.raw, parse_dtype, "TYPE", "Read the bytes as values of this type");
  for (CLI::Option* for_tables : {
           add_list("--column", table.columns, "NAME",
                    "A table's column, by name or position; may be repeated"),
           add("--separator", table.separator, parse_separator, "CHAR", "One character, tab, space or none"),
           add("--decimal", table.decimal, parse_decimal_mark, ".|,", "The decimal mark"),
           add("--header", table.header, parse_yes_or_no, "yes|no", "Whether a row names the columns"),
           add("--skip", table.skip, parse_line_count, "N", "Leave out the first N lines"),
           add("--footer", table.footer, parse_footer_rows, "N", "Leave out the last N rows"),
           add_list("--missing", table.missing, "WORD", "Another word for a missing value; may be repeated"),
       }) {
    for_tables->excludes(raw);
  }
}

// For the commands that can list their results by name.
inline CLI::Option* add_group_options(CLI::App& app, input_request& request, bool& csv) {
  app.add_flag("--csv", csv, "Print named results as CSV")->excludes("--json");
  return app
      .add_option_function<std::string>(
          "--by", [&request](const std::string& name) { request.table.by = name; },
          "One result for each key in this column")
      ->type_name("NAME")
      ->group("Input")
      ->excludes("--raw");
}

}  // namespace warpfold::cli
