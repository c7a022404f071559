#include "commands/inputs.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "io/failure.hpp"
#include "io/formats.hpp"
#include "io/npy.hpp"
#include "output/print.hpp"
#include "output/progress.hpp"

namespace warpfold::cli {

input_files::input_files(std::span<const std::string> paths, input_request request,
                         std::optional<dtype> dtype_option)
    : result_type(dtype_option), request_(std::move(request)) {
  if (request_.table.by) sorter_.emplace();
  for (const std::string& path : paths) sources.push_back(open(path, dtype_option));
  if (!sorter_) return;
  const std::shared_ptr<temporary_file> unsorted = std::exchange(values_, std::make_shared<temporary_file>());
  grouping = sorter_->sort(*unsorted, *values_, columns.size() * sizeof(double));
  grouping->title = key_title_;
  sorter_.reset();
  sources.resize(1);
  sources[0] = rows_from(sources[0]->info().name, 0, unsorted->size());
}

std::unique_ptr<source> input_files::open(const std::string& path, std::optional<dtype> dtype_option) {
  input_stream file(path);
  const std::string& name = file.name();
  const bool for_tables = request_.table != table::options{};
  if (request_.raw) return open_raw(name, file.mapper(), *request_.raw);
  if (file.head().empty()) fail("{}: the file is empty", name);
  if (file.head().starts_with(npy_magic) || path.ends_with(".npy")) {
    if (for_tables) fail("{} is a .npy file, but --column, --by and the like are for tables", name);
    return open_npy(name, file.mapper());
  }
  refuse_foreign_format(name, file.head());
  if (table::looks_like_text(file.head())) {
    if (dtype_option && !for_tables)
      fail("{} looks like text; leave out --dtype to read it as float64, or read its bytes with --raw TYPE",
           name);
    return read_table(file);
  }
  if (for_tables || !dtype_option)
    fail(
        "{} is neither text nor a .npy file; if it holds raw values and no header, give its type with "
        "--dtype",
        name);
  result_type.reset();
  return open_raw(name, file.mapper(), *dtype_option);
}

std::unique_ptr<source> input_files::read_table(input_stream& file) {
  if (!values_) values_ = std::make_shared<temporary_file>();
  const std::size_t offset = values_->size();
  std::vector<std::string> notes;
  try {
    const status_line status("reading " + file.name());
    table::reader rows([&](std::span<char> into) { return file.read(into); }, request_.table,
                       request_.fallback);
    while (rows.next()) {
      for (const double value : rows.values()) {
        has_missing |= std::isnan(value);
        magnitude += std::isnan(value) ? 0 : std::abs(value);
        values_->append_value(value);
      }
      if (sorter_) sorter_->add(rows.key());
    }
    adopt_columns(rows.columns());
    if (sorter_) key_title_ = rows.key_title();
    has_integer_column |= rows.has_integer_column();
    notes = rows.notes();
  } catch (const std::runtime_error& fault) {
    fail("{}: {}", file.name(), fault.what());
  }
  for (const std::string& note : notes) print_note(file.name() + ": " + note);
  return rows_from(file.name(), offset, values_->size());
}

// Columns that were not asked for by name must be the same in every table, or unlike things would be added
// up.
void input_files::adopt_columns(const std::vector<table::column>& found) {
  const auto alike = [](const table::column& a, const table::column& b) {
    return table::same_word(a.name, b.name) &&
           (a.holds == table::content::text) == (b.holds == table::content::text);
  };
  if (columns.empty()) columns = found;
  if (request_.table.columns.empty() && !std::ranges::equal(columns, found, alike))
    fail("its columns of numbers are not those of the first table; choose with --column");
}

std::unique_ptr<source> input_files::rows_from(const std::string& name, std::size_t offset,
                                               std::size_t end) const {
  const auto width = static_cast<std::int64_t>(columns.size());
  extents shape = {static_cast<std::int64_t>((end - offset) / sizeof(double)) / width};
  if (width > 1) shape.push_back(width);
  return open_stored(name, [values = values_] { return values->map(); },
                     {.type = dtype::float64, .shape = shape, .data_offset = offset});
}

}  // namespace warpfold::cli
