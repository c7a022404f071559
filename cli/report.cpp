#include "report.hpp"

#include "io/npy.hpp"
#include "io/print.hpp"

namespace warpfold::cli {

report::report(const report_request& request) : json_(request.json) {
  if (request.out) file_.emplace(*request.out);
}

void report::deliver(const input_view& result, device_id computed_on) {
  if (file_) write_npy(*file_, result);
  if (json_) print_json(result, computed_on);
  if (!file_ && !json_) print_table(result);
  // Last, so that a command that fails has changed no file.
  if (file_) file_->commit();
}

}  // namespace warpfold::cli
