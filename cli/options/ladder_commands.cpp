#include "options/ladder_commands.hpp"

#include <charconv>
#include <cmath>
#include <memory>

#include "commands/accuracy.hpp"
#include "commands/explain.hpp"
#include "commands/ladder.hpp"
#include "options/add_parsed.hpp"

namespace warpfold::cli {
namespace {

template <class Number>
bool read_number(std::string_view text, Number& value) {
  const auto [end, fault] = std::from_chars(text.data(), text.data() + text.size(), value);
  return fault == std::errc{} && end == text.data() + text.size();
}

std::int64_t parse_size(std::string text) {
  // Removes thousands separators. Any other comma stays and is refused, as is a size that starts with 0,
  // which comes from splitting 4,096 as a list.
  for (std::size_t digits = 3; text.size() > digits + 1 && text[text.size() - digits - 1] == ','; digits += 3)
    text.erase(text.size() - digits - 1, 1);
  std::int64_t size = 0;
  unsigned power = 0;
  if (text.starts_with("2^") && read_number(text.substr(2), power) && power < 63)
    return std::int64_t{1} << power;
  if (!read_number(text, size) || size < 1 || text.starts_with('0'))
    throw usage_error("is not a size; use 1 or more, such as 1003 or 2^24");
  return size;
}

std::vector<std::int64_t> parse_sizes(const std::string& text) {
  std::vector<std::int64_t> sizes;
  for (std::size_t start = 0; start <= text.size();) {
    const std::string word = text.substr(start, text.find(',', start) - start);
    sizes.push_back(parse_size(word));
    start += word.size() + 1;
  }
  return sizes;
}

std::uint64_t parse_seed(std::string_view text) {
  std::uint64_t seed = 0;
  if (!read_number(text, seed)) throw usage_error("is not a seed; use a whole number from 0 to 2^64 - 1");
  return seed;
}

int parse_time_limit(std::string_view text) {
  int seconds = 0;
  if (!read_number(text, seconds) || seconds < 1 || seconds > longest_time_limit)
    throw usage_error(
        fmt::format("is not a time limit; use whole seconds, from 1 to {}", longest_time_limit));
  return seconds;
}

reduction parse_explained_op(std::string_view text) {
  for (const reduction op :
       {reduction::sum, reduction::min, reduction::max, reduction::prod, reduction::mean}) {
    if (text == name(op)) return op;
  }
  throw usage_error("cannot be explained; use sum, min, max, prod or mean");
}

bool parse_is_float16(std::string_view text) {
  if (text != "float16" && text != "float32")
    throw usage_error("cannot be explained; use float16 or float32");
  return text == "float16";
}

CLI::App& add_lesson(CLI::App& parent, const std::string& word, const std::string& help) {
  return *parent.add_subcommand(word, help)->group("Learning");
}

// Adds what `ladder` and `accuracy` share. Returns the option for a file.
template <class Request>
CLI::Option* add_shared_options(CLI::App& app, Request& request) {
  add_parsed(app, "--seed", request.seed, parse_seed, "For the random values. Default: 1")->type_name("N");
  add_parsed(app, "--csv", request.csv, parse_path, "Write every figure to a CSV file")->type_name("FILE");
  return add_parsed(app, "input", request.file, parse_path,
                    "A .npy file to sum, as float32. Default: random values")
      ->type_name("FILE");
}

void add_ladder(CLI::App& parent, command& chosen) {
  const auto request = std::make_shared<ladder_request>();
  CLI::App& app =
      add_lesson(parent, "ladder", "Check and time each step from one atomic per value to the libraries");
  add_parsed(app, "--size", request->size, parse_size, "How many values, such as 1003. Default: 2^24")
      ->type_name("N")
      ->excludes(add_shared_options(app, *request));
  const auto choose = [request](const std::string& names) {
    try {
      request->rungs = ladder::choose_rungs(names);
    } catch (const std::invalid_argument& fault) {
      throw usage_error(fmt::format("--rungs: {}", fault.what()));
    }
  };
  const CLI::Option* rungs =
      app.add_option_function<std::string>(
             "--rungs", choose, "Rungs, or the families cuda, rust, python, scan, rows and cpu. Default: all")
          ->type_name("LIST");
  CLI::Option* html =
      add_parsed(app, "--html", request->html, parse_path, "Write a page with charts and explanations");
  CLI::Option* profile = app.add_flag("--profile", request->profile, "Add counters from Nsight Compute");
  add_parsed(app, "--reports", request->reports, parse_path, "Where its reports go. Default: ladder-reports")
      ->type_name("FOLDER")
      ->needs(profile);
  app.add_flag("--once", request->once, "Only call each rung once, for a profiler or sanitizer of your own")
      ->excludes(html->type_name("FILE"), profile, app.get_option("--csv"));
  CLI::Option* kernel = add_parsed(app, "--kernel", request->kernel, parse_path,
                                   "Compile, check and time your own sum, beside the cuda rungs or --rungs");
  add_parsed(app, "--time-limit", request->time_limit, parse_time_limit, "For each call of it. Default: 10")
      ->type_name("SECONDS")
      ->needs(kernel->type_name("FILE"));
  app.add_flag("--starter", request->starter, "Only print a file to start that kernel from");
  app.callback([request, rungs, &app, &chosen] {
    if (request->starter && app.parse_order().size() > 1)
      throw usage_error("--starter takes no other option; save its output with > mine.cu");
    if (request->kernel && rungs->empty())
      request->rungs = request->once ? std::vector<ladder::rung>() : ladder::choose_rungs("cuda");
    chosen = [request] { run_ladder(*request); };
  });
}

void add_accuracy(CLI::App& parent, command& chosen) {
  const auto request = std::make_shared<accuracy_request>();
  CLI::App& app = add_lesson(parent, "accuracy", "Compare the errors of the ways to sum");
  add_parsed(app, "--sizes", request->sizes, parse_sizes, "Default: 2^10,2^14,2^18,2^22,2^26")
      ->type_name("LIST")
      ->excludes(add_shared_options(app, *request));
  app.callback([request, &chosen] { chosen = [request] { run_accuracy(*request); }; });
}

void add_explain(CLI::App& parent, command& chosen) {
  const auto request = std::make_shared<explain_request>();
  CLI::App& app = add_lesson(parent, "explain", "Print every level of the tree over a few values");
  const std::string help = "Numbers, read as float32. For -inf or -.5, put -- before the first number";
  const CLI::Option* values =
      app.add_option("values", help)->type_name("NUMBER")->expected(1, -1)->allow_extra_args()->required();
  add_parsed(app, "--op", request->op, parse_explained_op, "Default: sum")
      ->type_name("sum|min|max|prod|mean");
  add_parsed(app, "--dtype", request->in_float16, parse_is_float16,
             "float16 shows an accumulator of that type beside one of float32. Default: float32")
      ->type_name("float16|float32");
  app.add_flag("--scan", request->scan, "Also build each prefix from the tree");
  app.callback([request, values, &chosen] {
    if (request->scan && request->op == reduction::mean)
      throw usage_error("--scan: the mean has no scan; use sum, min, max or prod");
    for (const std::string& text : values->results()) {
      float& value = request->values.emplace_back();
      if (!read_number(text, value))
        throw usage_error(fmt::format("'{}' is not a number that float32 can hold", text));
      if (request->in_float16 && std::isfinite(value) && std::isinf(static_cast<float>(float16(value))))
        throw usage_error(
            fmt::format("'{}' is not a number that float16 can hold; its largest is 65504", text));
    }
    chosen = [request] { run_explain(*request); };
  });
}

}  // namespace

void add_ladder_commands(CLI::App& parent, command& chosen) {
  add_ladder(parent, chosen);
  add_accuracy(parent, chosen);
  add_explain(parent, chosen);
}

}  // namespace warpfold::cli
