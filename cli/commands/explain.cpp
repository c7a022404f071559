// Every number in a float32 tree is the library's own result for the values beneath it. The library has no
// float16 accumulator, so that tree is made by rounding each step.
#include "commands/explain.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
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
  bool in_float16 = false;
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

float to_float16(double value) { return static_cast<float>(float16(value)); }

float node_value(const step& how, std::span<const float> beneath);

std::array<float, 2> children_of(const step& how, std::span<const float> beneath) {
  const std::size_t left = std::bit_floor(beneath.size() - 1);
  return {node_value(how, beneath.first(left)), node_value(how, beneath.subspan(left))};
}

// float32 has so many spare digits that rounding its result again gives what float16 arithmetic would.
float node_value(const step& how, std::span<const float> beneath) {
  if (!how.in_float16 || beneath.size() == 1) return reduced(how.op, beneath);
  return to_float16(reduced(how.op, children_of(how, beneath)));
}

std::vector<float> scanned(const step& how, std::span<const float> values, bool exclusive) {
  std::vector<float> results(values.size());
  scan(how.as_scan, values, results, {.exclusive = exclusive});
  if (!how.in_float16) return results;
  for (std::size_t i = 1; i < values.size(); ++i)
    results[i] = node_value(how, values.first(exclusive ? i : i + 1));
  return results;
}

std::span<const float> beneath_node(std::span<const float> values, std::size_t first, std::size_t length) {
  return values.subspan(first, std::min(length, values.size() - first));
}

// The text of each node, level by level. One with only padding beneath it stands in brackets.
std::vector<std::vector<std::string>> levels_of(const step& how, std::span<const float> values,
                                                float identity) {
  const std::size_t padded = std::bit_ceil(values.size());
  std::vector<std::vector<std::string>> levels;
  for (std::size_t length = 1; length <= padded; length *= 2) {
    std::vector<std::string>& nodes = levels.emplace_back();
    for (std::size_t first = 0; first < values.size(); first += length)
      nodes.push_back(fmt::format("{}", node_value(how, beneath_node(values, first, length))));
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

// A line for each node of the float16 tree that is not the true sum or product of its children.
std::string losses_text(const step& how, std::span<const float> values) {
  if (how.symbol.empty()) return "";
  std::string text;
  for (std::size_t half = 1; half < values.size(); half *= 2) {
    for (std::size_t first = 0; first + half < values.size(); first += 2 * half) {
      const auto [left, right] = children_of(how, beneath_node(values, first, 2 * half));
      const double truth = how.op == reduction::prod ? double{left} * right : double{left} + right;
      const float kept = to_float16(truth);
      if (kept == truth || std::isnan(truth)) continue;
      text +=
          fmt::format("At level {}, {} {} {} = {} {} to {}\n", std::bit_width(half), double{left}, how.symbol,
                      double{right}, truth, std::isinf(kept) ? "overflows" : "rounds", double{kept});
    }
  }
  return text;
}

// The tree, its result and the scan, with one type of accumulator.
std::string lesson_text(const explain_request& request, const step& how, std::span<const float> values,
                        float identity) {
  const std::vector<std::vector<std::string>> levels = levels_of(how, values, identity);
  std::string text = tree_text(levels) + '\n';
  if (how.in_float16) text += losses_text(how, values);
  text += fmt::format("{} = ", name(request.op));
  float result = node_value(how, values);
  if (request.op == reduction::mean) {
    text += fmt::format("{} / {} = ", result, values.size());
    result = how.in_float16 ? to_float16(result / static_cast<double>(values.size()))
                            : reduced(request.op, values);
  }
  text += fmt::format("{}\n", result);
  return request.scan ? text + scan_text(how, levels, values) : text;
}

// Both accumulators, on the same rounded values.
std::string float16_text(const explain_request& request, const step& wide, float identity) {
  std::string text;
  std::vector<float> values;
  for (const float given : request.values) {
    const float value = values.emplace_back(to_float16(given));
    const std::string line = fmt::format("As a float16, {} is {}\n", given, value);
    if (value != given && !std::isnan(given) && text.find(line) == std::string::npos) text += line;
  }
  step narrow = wide;
  narrow.in_float16 = true;
  text += "\nWith a float16 accumulator:\n" + lesson_text(request, narrow, values, identity);
  text += "\nWith a float32 accumulator, which the library uses:\n" +
          lesson_text(request, wide, values, identity);
  text += fmt::format("\nRounded once to float16, that {} is {}\n", name(request.op),
                      to_float16(reduced(request.op, values)));
  if (!request.scan) return text;
  std::vector<float> prefixes = scanned(wide, values, false);
  std::ranges::transform(prefixes, prefixes.begin(), to_float16);
  return text + fmt::format("and the inclusive scan is {}\n", fmt::join(prefixes, " "));
}

}  // namespace

void run_explain(const explain_request& request) {
  const std::span<const float> values = request.values;
  const step how = step_of(request.op);
  const float identity = scanned(how, values.first(1), true)[0];

  std::string text = fmt::format("{} of {} {} value{}", name(request.op), values.size(),
                                 request.in_float16 ? "float16" : "float32", values.size() == 1 ? "" : "s");
  if (!std::has_single_bit(values.size()))
    text += fmt::format(", padded to {} with the identity [{}]", std::bit_ceil(values.size()), identity);
  print(text + '\n' +
        (request.in_float16 ? float16_text(request, how, identity)
                            : '\n' + lesson_text(request, how, values, identity)));
}

}  // namespace warpfold::cli
