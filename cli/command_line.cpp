#include "command_line.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <memory>
#include <string>

#include "info.hpp"
#include "io/print.hpp"
#include "reduce.hpp"

namespace warpfold::cli {
namespace {

// An option whose text `parse` turns into the value of `target`.
template <class Target, class Parse>
CLI::Option* add_parsed(CLI::App& app, const std::string& flag, Target& target, Parse parse,
                        const std::string& help) {
  const auto store = [&target, flag, parse](const std::string& text) {
    try {
      target = parse(text);
    } catch (const usage_error& fault) {
      throw usage_error(fmt::format("{}: '{}' {}", flag, text, fault.what()));
    }
  };
  return app.add_option_function<std::string>(flag, store, help);
}

void add_device_options(CLI::App& app, device_request& request) {
  add_parsed(app, "--device", request.device, parse_device, "Default: cuda:0 if there is a GPU, else cpu")
      ->type_name("cpu|cuda[:N]");
  add_parsed(app, "--threads", request.threads, parse_thread_count,
             "Limit the CPU's threads; makes cpu the default device")
      ->type_name("N");
}

void add_report_options(CLI::App& app, report_request& request) {
  add_parsed(app, "--out", request.out, parse_path, "Write the result to a .npy file")->type_name("FILE");
  app.add_flag("--json", request.json, "Print an object with result, dtype, shape and device");
}

void add_reduction(CLI::App& parent, reduction op, command& chosen) {
  const auto request = std::make_shared<reduce_request>();
  request->op = op;
  CLI::App& app = *parent.add_subcommand(std::string(name(op)))->group("Reductions");
  app.add_option("input", request->inputs, input_count(op) == 1 ? "A .npy file" : "Two .npy files")
      ->type_name("FILE")
      ->required();
  add_parsed(app, "--axis", request->options.axes, parse_axes, "Axes to reduce, such as 0,2. Default: all")
      ->type_name("LIST");
  app.add_flag("--keepdims", request->keepdims, "Keep each reduced axis, with extent 1");
  add_parsed(app, "--offsets", request->offsets, parse_path, "m + 1 offsets that cut axis 0 into m segments")
      ->type_name("FILE");
  add_parsed(app, "--where", request->where, parse_path, "A mask of bools; false leaves a value out")
      ->type_name("FILE");
  app.add_flag("--skip-nan", request->options.skip_nan, "Leave out NaN");
  add_parsed(app, "--dtype", request->result_type, parse_dtype, "The result's type, such as float64")
      ->type_name("TYPE");
  if (op == reduction::var || op == reduction::std) {
    add_parsed(app, "--correction", request->options.correction, parse_real,
               "Divide by the count less this; 1 for a sample. Default: 0")
        ->type_name("NUMBER");
  }
  add_device_options(app, request->where_to_run);
  add_report_options(app, request->how_to_report);

  app.callback([request, &chosen] {
    if (std::ssize(request->inputs) != input_count(request->op)) {
      throw usage_error(fmt::format("{} takes {}, not {}", name(request->op),
                                    input_count(request->op) == 1 ? "one file" : "two files",
                                    request->inputs.size()));
    }
    chosen = [request] { run_reduce(*request); };
  });
}

void add_info(CLI::App& parent, command& chosen) {
  CLI::App& app = *parent.add_subcommand("info", "Show the version and the devices")->group("Other commands");
  const CLI::Option* json = app.add_flag("--json")->description("Print an object");
  app.callback([json, &chosen] { chosen = [as_json = json->count() > 0] { run_info(as_json); }; });
}

}  // namespace

command parse_command_line(int argc, const char* const* argv) {
  command chosen;
  CLI::App app("Reduces arrays in .npy files, with one answer on the CPU and on a GPU.", "warpfold");
  app.set_version_flag("--version", fmt::format("warpfold {}", version()));
  app.require_subcommand(0, 1);
  for (const reduction op : all_reductions) add_reduction(app, op, chosen);
  add_info(app, chosen);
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
