#include "options/command_line.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <memory>
#include <new>
#include <optional>
#include <string>

#include "commands/info.hpp"
#include "commands/reduce.hpp"
#include "commands/scan.hpp"
#include "commands/select.hpp"
#include "commands/stats.hpp"
#include "io/failure.hpp"
#include "options/add_parsed.hpp"
#include "options/input_options.hpp"
#include "options/ladder_commands.hpp"
#include "output/print.hpp"

namespace warpfold::cli {
namespace {

void add_device_options(CLI::App& app, device_request& request) {
  add_parsed(app, "--device", request.device, parse_device, "Default: cuda:0 if there is a GPU, else cpu")
      ->type_name("cpu|cuda[:N]");
  add_parsed(app, "--threads", request.threads, parse_thread_count,
             "Limit the CPU's threads; makes cpu the default device")
      ->type_name("N");
}

void add_report_options(CLI::App& app, report_request& request) {
  add_parsed(app, "--out", request.out, parse_npy_target, "Write the result to a .npy file")
      ->type_name("FILE");
  app.add_flag("--json", request.json, "Print an object with result, dtype, shape and device");
}

CLI::Option* add_offsets_option(CLI::App& app, std::optional<std::string>& path) {
  return add_parsed(app, "--offsets", path, parse_path, "m + 1 offsets that cut axis 0 into m segments")
      ->type_name("FILE");
}

void add_dtype_option(CLI::App& app, std::optional<dtype>& type) {
  add_parsed(app, "--dtype", type, parse_dtype,
             "The result's type, such as float64; for raw binary, the values'")
      ->type_name("TYPE");
}

void add_file(CLI::App& app, const std::string& role, std::string& path, const std::string& help) {
  add_parsed(app, role, path, parse_path, help)->type_name("FILE")->required();
}

// Standard input stands in for a file that is not named, unless nothing has been sent there.
std::string unnamed_input() {
  struct stat attributes{};
  if (fstat(STDIN_FILENO, &attributes) != 0 || S_ISCHR(attributes.st_mode))
    throw usage_error("input is required: name a file, or pipe one in; see --help");
  return "-";
}

void settle_inputs(reduce_request& request) {
  std::vector<std::string>& inputs = request.inputs;
  if (inputs.empty()) inputs = {unnamed_input()};
  if (input_count(request.op) == 2 && inputs.size() == 1 && request.format.table.columns.size() == 2)
    inputs.push_back(inputs[0]);
  if (std::ranges::count(inputs, "-") > 1)
    throw usage_error("standard input can be read only once; save it first");
}

void check_grouping(const reduce_request& request) {
  if (!request.format.table.by) {
    if (request.how_to_report.csv) throw usage_error("--csv is for the results of --by and of stats");
    return;
  }
  if (request.op == reduction::argmin || request.op == reduction::argmax)
    throw usage_error("--by reorders the rows, so it has no index to give; use min or max");
  if (input_count(request.op) == 2 && (request.inputs.size() != 2 || request.inputs[0] != request.inputs[1]))
    throw usage_error("with --by, dot takes one table and two of its columns");
}

void check_usage(const reduce_request& request) {
  check_grouping(request);
  if (request.inputs.size() % input_count(request.op) != 0) {
    throw usage_error(fmt::format("{} takes two files, or as many for one operand as for the other, not {}",
                                  name(request.op), request.inputs.size()));
  }
  if (request.options.exact && !has_exact_form(request.op)) {
    std::string message = fmt::format("--exact: {} has no exact form; those with one are", name(request.op));
    for (const reduction op : all_reductions) {
      if (has_exact_form(op)) message.append(" ").append(name(op));
    }
    throw usage_error(message);
  }
}

// The keys of --by are the only part of a table that is held whole, so they are what exhausts the memory.
template <class Run>
command explaining_lack_of_memory(const std::shared_ptr<reduce_request>& request, Run run) {
  return [request, run] {
    try {
      run(*request);
    } catch (const std::bad_alloc&) {
      if (!request->format.table.by) throw;
      fail(
          "out of memory: --by holds every distinct key of column '{}' in memory; group by a column with "
          "fewer "
          "keys, or allow the command more memory",
          *request->format.table.by);
    }
  };
}

void add_reduction(CLI::App& parent, reduction op, command& chosen) {
  const auto request = std::make_shared<reduce_request>();
  request->op = op;
  CLI::App& app = *parent.add_subcommand(std::string(name(op)))->group("Reductions");
  app.add_option("input", request->inputs,
                 input_count(op) == 1 ? ".npy, CSV, text or raw files, which are joined along axis 0"
                                      : "The files of one operand, then as many of the other")
      ->type_name("FILE");
  add_parsed(app, "--axis", request->options.axes, parse_axes, "Axes to reduce, such as 0,2. Default: all")
      ->type_name("LIST");
  app.add_flag("--keepdims", request->keepdims, "Keep each reduced axis, with extent 1");
  add_offsets_option(app, request->offsets);
  add_parsed(app, "--where", request->where, parse_path, "A mask of bools; false leaves a value out")
      ->type_name("FILE");
  app.add_flag("--skip-nan", request->options.skip_nan, "Leave out NaN");
  CLI::Option* exact = app.add_flag("--exact", request->options.exact, "The true result, rounded once");
  if (!has_exact_form(op)) exact->group("");  // Hidden, but parsed so that the error can say why.
  add_dtype_option(app, request->result_type);
  if (op == reduction::var || op == reduction::std) {
    add_parsed(app, "--correction", request->options.correction, parse_real,
               "Divide by the count less this; 1 for a sample. Default: 0")
        ->type_name("NUMBER");
  }
  add_parsed(app, "--memory", request->memory, parse_byte_count,
             "Hold no more input than this at a time, such as 64M. Default: 256M where possible")
      ->type_name("SIZE");
  add_device_options(app, request->where_to_run);
  add_report_options(app, request->how_to_report);
  add_input_options(app, request->format);
  add_group_options(app, request->format, request->how_to_report.csv)
      ->excludes("--axis", "--keepdims", "--offsets", "--where");

  app.callback([request, &chosen] {
    settle_inputs(*request);
    check_usage(*request);
    chosen = explaining_lack_of_memory(request, run_reduce);
  });
}

// Adds the device and report options, and makes `run` the command if this one is named.
template <class Request>
void finish(CLI::App& app, const std::shared_ptr<Request>& request, void (*run)(const Request&),
            command& chosen) {
  add_device_options(app, request->where_to_run);
  add_report_options(app, request->how_to_report);
  app.callback([request, run, &chosen] { chosen = [request, run] { run(*request); }; });
}

void add_scan(CLI::App& parent, scan_op op, command& chosen) {
  const auto request = std::make_shared<scan_request>();
  request->op = op;
  scan_options& options = request->options;
  CLI::App& app = *parent.add_subcommand(std::string(name(op)))->group("Scans");
  if (op == scan_op::sum) app.alias("cumsum");
  add_parsed(app, "input", request->input, parse_path, "A .npy, CSV, text or raw file")->type_name("FILE");
  add_parsed(app, "--axis", options.axis, parse_axis, "The axis to scan along; needed above one dimension")
      ->type_name("N");
  CLI::Option* exclusive =
      app.add_flag("--exclusive", options.exclusive, "Leave each value out of its own result");
  app.add_flag("--reverse", options.reverse, "Start at the far end");
  CLI::Option* offsets = add_offsets_option(app, request->offsets);
  CLI::Option* keys =
      add_parsed(app, "--keys", request->keys, parse_path, "Restart along axis 0 where a key changes");
  keys->type_name("FILE")->excludes(offsets);
  app.add_flag("--include-initial", options.include_initial, "Start with the identity; the axis grows by 1")
      ->excludes(exclusive, offsets, keys);
  // The reductions take --by, so users try it here. The empty group leaves it out of the help.
  const auto refuse_by = [](const std::string&) {
    throw usage_error(
        "--by is for reductions; to restart a scan, sort the rows by key and give --keys a .npy file of the "
        "keys, or use --offsets");
  };
  app.add_option_function<std::string>("--by", refuse_by)->group("");
  add_dtype_option(app, request->result_type);
  add_input_options(app, request->format);
  add_device_options(app, request->where_to_run);
  add_report_options(app, request->how_to_report);
  app.callback([request, &chosen] {
    if (request->input.empty()) request->input = unnamed_input();
    chosen = [request] { run_scan(*request); };
  });
}

void add_stats(CLI::App& parent, command& chosen) {
  const auto request = std::make_shared<reduce_request>();
  request->op = reduction::sum;
  CLI::App& app =
      *parent.add_subcommand("stats", "Count, sum, mean, std, min and max of each column of numbers")
           ->group("Other commands");
  app.add_option("input", request->inputs, "Tables, or arrays of one or two dimensions")->type_name("FILE");
  add_parsed(app, "--dtype", request->result_type, parse_dtype, "The type of raw binary")->type_name("TYPE");
  add_device_options(app, request->where_to_run);
  app.add_flag("--json", request->how_to_report.json, "Print an object with result and device");
  add_input_options(app, request->format);
  add_group_options(app, request->format, request->how_to_report.csv);
  app.callback([request, &chosen] {
    settle_inputs(*request);
    chosen = explaining_lack_of_memory(request, run_stats);
  });
}

void add_select(CLI::App& parent, command& chosen) {
  const auto request = std::make_shared<select_request>();
  CLI::App& app =
      *parent.add_subcommand("select", "Keep the values where a mask is true")->group("Other commands");
  add_file(app, "input", request->input, "A .npy file");
  add_file(app, "mask", request->mask, "Bools of the input's shape");
  finish(app, request, run_select, chosen);
}

void add_run_offsets(CLI::App& parent, command& chosen) {
  const auto request = std::make_shared<run_offsets_request>();
  CLI::App& app = *parent.add_subcommand("run_offsets", "Find the offsets of the runs of equal keys")
                       ->group("Other commands");
  add_file(app, "keys", request->keys, "A .npy file of one dimension");
  add_parsed(app, "--dtype", request->result_type, parse_dtype, "Default: int64")->type_name("int32|int64");
  finish(app, request, run_run_offsets, chosen);
}

void add_info(CLI::App& parent, command& chosen) {
  CLI::App& app = *parent.add_subcommand("info", "Show the version and the devices")->group("Other commands");
  const CLI::Option* json = app.add_flag("--json")->description("Print an object");
  app.callback([json, &chosen] { chosen = [as_json = json->count() > 0] { run_info(as_json); }; });
}

}  // namespace

command parse_command_line(int argc, const char* const* argv) {
  command chosen;
  CLI::App app("Reduces and scans arrays and tables, with one answer on the CPU and on a GPU.", "warpfold");
  app.set_version_flag("--version", fmt::format("warpfold {}", version()));
  app.require_subcommand(0, 1);
  for (const reduction op : all_reductions) add_reduction(app, op, chosen);
  for (const scan_op op : all_scans) add_scan(app, op, chosen);
  add_stats(app, chosen);
  add_select(app, chosen);
  add_run_offsets(app, chosen);
  add_info(app, chosen);
  add_ladder_commands(app, chosen);
  app.footer("For a command's options: warpfold sum --help");  // Last, or the commands would inherit it.

  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    return [help = app.help()] { print(help); };
  } catch (const CLI::CallForVersion&) {
    return [text = app.version() + "\n"] { print(text); };
  } catch (const CLI::ParseError& fault) {
    if (!app.get_subcommands().empty()) throw usage_error(fmt::format("{}; see --help", fault.what()));
  }
  if (chosen) return chosen;
  const std::string fault = argc > 1 ? fmt::format("'{}' is not a command", argv[1]) : "name a command";
  throw usage_error(fault + "; warpfold --help lists them");
}

}  // namespace warpfold::cli
