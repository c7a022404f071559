#include "commands/report.hpp"

#include "io/npy.hpp"
#include "output/listing.hpp"
#include "output/print.hpp"

namespace warpfold::cli {

report::report(const report_request& request) : json_(request.json), csv_(request.csv) {
  if (request.out) file_.emplace(*request.out);
}

void report::deliver(const input_view& result, device_id computed_on) {
  if (file_) write_npy(*file_, result);
  if (json_) print_json(result, computed_on);
  if (!file_ && !json_) print_table(result);
  // Last, so that a command that fails has changed no file.
  if (file_) file_->commit();
}

void report::deliver(const input_view& result, device_id computed_on, const groups& grouping,
                     const std::vector<std::string>& outputs, const std::vector<table::column>& columns) {
  if (file_) write_npy(*file_, result);
  if (json_) {
    std::string keys = "\"keys\": [";
    for (const std::string& key : grouping.keys)
      keys.append(keys.ends_with('[') ? "" : ", ").append(json_string(key));
    print_json(result, computed_on, keys + "], ");
  } else {
    // Also beside --out, whose file has no place for the keys.
    const auto cell = [&](std::int64_t row, std::size_t field) {
      if (field-- == 0) return grouping.keys[row];
      const std::size_t output = field / columns.size();
      return element_text(result,
                          (output * grouping.keys.size() + row) * columns.size() + field % columns.size());
    };
    listing list = {{grouping.title}, 1, std::ssize(grouping.keys), cell};
    for (const std::string& output : outputs) {
      for (const table::column& each : columns)
        list.header.push_back(columns.size() == 1 ? output : output + '(' + each.name + ')');
    }
    csv_ ? print_csv(list) : print_aligned(list);
  }
  if (file_) file_->commit();
}

}  // namespace warpfold::cli
