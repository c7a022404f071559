// Every number shown is the library's own result for the values beneath it.
#include "commands/explain.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <span>
#include <string>

#include "output/print.hpp"

namespace warpfold::cli {
namespace {

// How two nodes combine.
struct step {
  reduction op;
  scan_op as_scan;
  std::string_view symbol;  // Empty for a function.
};

step step_of(reduction op) {
  switch (op) {
    case reduction::min: return {op, scan_op::min, ""};
    case reduction::max: return {op, scan_op::max, ""};
    case reduction::prod: return {op, scan_op::prod, "*"};
    default: return {reduction::sum, scan_op::sum, "+"};
  }
}

float reduced(reduction op, std::span<const float> values) {
  float result = 0;
  reduce(op, std::array{input_view(values)}, std::array{output_view(view(&result, {}))});
  return result;
}

std::vector<float> scanned(const step& how, std::span<const float> values, bool exclusive) {
  std::vector<float> results(values.size());
  scan(how.as_scan, values, results, {.exclusive = exclusive});
  return results;
}

// The text of each node, level by level. One with only padding beneath it stands in brackets.
std::vector<std::vector<std::string>> levels_of(const step& how, std::span<const float> values,
                                                float identity) {
  const std::size_t padded = std::bit_ceil(values.size());
  std::vector<std::vector<std::string>> levels;
  for (std::size_t length = 1; length <= padded; length *= 2) {
    std::vector<std::string>& nodes = levels.emplace_back();
    for (std::size_t first = 0; first < values.size(); first += length) {
      const std::span beneath = values.subspan(first, std::min(length, values.size() - first));
      nodes.push_back(fmt::format("{}", reduced(how.op, beneath)));
    }
    nodes.resize(padded / length, fmt::format("[{}]", identity));
  }
  return levels;
}

// Each node is centred under the two that it combines.
std::string tree_text(const std::vector<std::vector<std::string>>& levels) {
  std::size_t leaf_width = 0;
  for (std::size_t level = 0; level < levels.size(); ++level) {
    for (const std::string& node : levels[level])
      leaf_width = std::max(leaf_width, ((node.size() + 1) >> level) + 1);
  }
  std::string text;
  for (std::size_t level = 0; level < levels.size(); ++level) {
    text += fmt::format("level {:<2}", level);
    for (const std::string& node : levels[level]) text += fmt::format("{:^{}}", node, leaf_width << level);
    text.erase(text.find_last_not_of(' ') + 1) += '\n';
  }
  return text;
}

// The first `count` values are one node for each bit of `count`. The smallest are combined first.
std::string prefix_formula(const step& how, const std::vector<std::vector<std::string>>& levels,
                           std::size_t count) {
  std::string formula;
  int terms = 0;
  for (std::size_t level = 0; level < levels.size(); ++level) {
    if ((count >> level) % 2 == 0) continue;
    const std::string& node = levels[level][(count >> level) - 1];
    if (++terms == 1) {
      formula = node;
    } else if (how.symbol.empty()) {
      formula = fmt::format("{}({}, {})", name(how.op), node, formula);
    } else {
      formula = fmt::format("{} {} {}", node, how.symbol, terms > 2 ? fmt::format("({})", formula) : formula);
    }
  }
  return formula;
}

std::string scan_text(const step& how, const std::vector<std::vector<std::string>>& levels,
                      std::span<const float> values) {
  const std::vector<float> prefixes = scanned(how, values, false);
  std::string text = "\nEach prefix takes one node for each bit of its length:\n";
  for (std::size_t count = 1; count <= values.size(); ++count) {
    text += fmt::format("first {}: {}", count, prefix_formula(how, levels, count));
    text += std::has_single_bit(count) ? "\n" : fmt::format(" = {}\n", prefixes[count - 1]);
  }
  return text + fmt::format("\ninclusive scan: {}\nexclusive scan: {}\n", fmt::join(prefixes, " "),
                            fmt::join(scanned(how, values, true), " "));
}

}  // namespace

void run_explain(const explain_request& request) {
  const std::span<const float> values = request.values;
  const step how = step_of(request.op);
  const float identity = scanned(how, values.first(1), true)[0];
  const std::vector<std::vector<std::string>> levels = levels_of(how, values, identity);

  std::string text =
      fmt::format("{} of {} float32 value{}", name(request.op), values.size(), values.size() == 1 ? "" : "s");
  if (levels[0].size() > values.size())
    text += fmt::format(", padded to {} with the identity [{}]", levels[0].size(), identity);
  text += fmt::format("\n\n{}\n{} = ", tree_text(levels), name(request.op));
  if (request.op == reduction::mean) text += fmt::format("{} / {} = ", levels.back()[0], values.size());
  text += fmt::format("{}\n", reduced(request.op, values));
  print(request.scan ? text + scan_text(how, levels, values) : text);
}

}  // namespace warpfold::cli
