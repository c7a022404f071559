#include "commands/stats.hpp"

#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "chunks/data_set.hpp"
#include "commands/rounding.hpp"
#include "io/failure.hpp"
#include "output/listing.hpp"
#include "output/print.hpp"

namespace warpfold::cli {
namespace {

// How many values are NaN, for each group and then each column.
std::vector<std::int64_t> count_missing(const data_set& data, const std::vector<std::int64_t>& offsets,
                                        std::int64_t width) {
  std::vector<std::int64_t> missing((offsets.size() - 1) * width);
  data.for_each_chunk(1 << 21, [&](const chunk& current) {
    const region& place = current.in_set;
    const std::int64_t left = place.shape.size() > 1 ? place.begin[1] : 0;
    const std::int64_t right = left + (place.shape.size() > 1 ? place.shape[1] : 1);
    visit_dtype(data.type(), [&]<class T>(std::type_identity<T>) {
      if constexpr (is_float(dtype_of<T>)) {
        using wide = std::conditional_t<sizeof(T) == 8, double, float>;
        const host_operands values = data.read(current, storage_order(place.shape.size()));
        const T* value = static_cast<const T*>(values.inputs[0].values.data());
        std::int64_t group = std::ranges::upper_bound(offsets, place.begin[0]) - offsets.begin() - 1;
        for (std::int64_t row = place.begin[0]; row < place.begin[0] + place.shape[0]; ++row) {
          if (row == offsets[group + 1]) ++group;  // No group is empty.
          for (std::int64_t c = left; c < right; ++c)
            missing[group * width + c] += std::isnan(static_cast<wide>(*value++)) ? 1 : 0;
        }
      }
    });
  });
  return missing;
}

// Each member holds one value for each group and then each column.
struct statistics {
  std::vector<std::int64_t> missing;
  std::vector<host_array> moments;  // The sum, the mean and the standard deviation.
  std::optional<host_array> extremes;
};

statistics gather(reduce_request request, const data_set& data, const std::optional<host_array>& offsets,
                  staging& stage) {
  const auto compute_all = [&](reduction op, std::optional<dtype> type) {
    request.op = op;
    request.result_type = type;
    request.options.exact = has_exact_form(op);
    request.options.correction = op == reduction::std ? 1 : 0;
    host_array result = reduce_set(request, data, offsets, stage);
    stage.clear();
    return result;
  };
  statistics found;
  for (const reduction op : {reduction::sum, reduction::mean, reduction::std})
    found.moments.push_back(compute_all(op, dtype::float64));
  if (data.shape()[0] > 0) found.extremes = compute_all(reduction::minmax, std::nullopt);
  return found;
}

void print_listing(const listing& list, const report_request& how, device_id device) {
  if (!how.json) return how.csv ? print_csv(list) : print_aligned(list);
  print(R"({"result": )");
  print_json_rows(list);
  print(fmt::format(", \"device\": \"{}\"}}\n", name(device)));
}

}  // namespace

void run_stats(reduce_request request) {
  staging stage(request.where_to_run);
  request.op = reduction::sum;
  request.options = {.axes = {0}, .skip_nan = true};
  request.format.fallback = table::wanted::all_numbers;
  input_files files(request.inputs, request.format, request.result_type);
  if (files.result_type) fail("the --dtype of stats is for raw files; its results are float64");
  const data_set data(request, std::move(files.sources));
  const extents& shape = data.shape();
  if (shape.empty() || shape.size() > 2)
    fail("stats takes a column or a table of them, but the input has shape {}", to_string(shape));
  const std::int64_t width = shape.size() == 2 ? shape[1] : 1;
  if (std::cmp_greater(width, table::max_columns))
    fail("stats takes up to {} columns, but the input has {}", table::max_columns, width);

  const std::optional<groups>& grouping = files.grouping;
  const std::vector offsets = grouping ? grouping->offsets : std::vector<std::int64_t>{0, shape[0]};
  std::optional<host_array> segments;
  if (grouping) segments = {grouping->offsets, nullptr};
  statistics found = gather(request, data, segments, stage);
  found.missing = count_missing(data, offsets, width);
  if (files.has_integer_column)
    note_rounded_integers(request, data, segments, found.moments[0].values, files.magnitude, stage);

  std::vector<std::int64_t> shown;
  for (std::int64_t c = 0; c < width; ++c) {
    if (files.columns.empty() || files.columns[c].holds != table::content::text) shown.push_back(c);
  }
  const auto cell = [&](std::int64_t row, std::size_t field) -> std::string {
    const std::int64_t group = row / std::ssize(shown);
    const std::int64_t column = shown[row % shown.size()];
    const std::int64_t at = group * width + column;
    const std::int64_t count = offsets[group + 1] - offsets[group] - found.missing[at];
    if (grouping && field-- == 0) return grouping->keys[group];
    if (field == 0) return files.columns.empty() ? std::to_string(column + 1) : files.columns[column].name;
    if (field <= 2) return std::to_string(field == 1 ? count : found.missing[at]);
    if (field <= 5) return element_text(found.moments[field - 3].values, at);
    if (count == 0) return "nan";
    return element_text(found.extremes->values, field == 6 ? at : at + std::ssize(found.missing));
  };
  listing list = {{"column", "count", "missing", "sum", "mean", "std", "min", "max"},
                  grouping ? 2U : 1U,
                  (std::ssize(offsets) - 1) * std::ssize(shown),
                  cell};
  // In JSON the file's own name for the keys could collide with another field.
  if (grouping) list.header.insert(list.header.begin(), request.how_to_report.json ? "key" : grouping->title);
  print_listing(list, request.how_to_report, stage.device());
}

}  // namespace warpfold::cli
