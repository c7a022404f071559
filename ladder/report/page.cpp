#include "ladder/report/page.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "ladder/harness/sources.hpp"
#include "ladder/kernel/compile.hpp"
#include "ladder/report/charts.hpp"
#include "ladder/report/summary.hpp"

namespace ladder {
namespace {

struct lesson {
  std::vector<std::string> paragraphs;  // The first is the rung's idea in a line.
  std::string code;
};

// Splits a source at the end of its opening comment or docstring.
lesson read_lesson(std::string_view source) {
  constexpr std::string_view quotes = R"(""")";
  const bool is_python = source.starts_with(quotes);
  const std::size_t end = is_python ? source.find(quotes, quotes.size()) + quotes.size() : source.find("\n#");
  lesson found = {{""}, std::string(source.substr(source.find_first_not_of('\n', end)))};

  std::istringstream comment{std::string(source.substr(0, end))};
  for (std::string line; std::getline(comment, line);) {
    line.erase(0, line.find_first_not_of(is_python ? "\"" : "/ "));
    if (line.empty()) {
      found.paragraphs.emplace_back();
    } else {
      found.paragraphs.back().append(found.paragraphs.back().empty() ? "" : " ").append(line);
    }
  }
  std::erase(found.paragraphs, "");
  return found;
}

std::string element(const std::string& tag, std::string_view text) {
  return "<" + tag + ">" + escaped(text) + "</" + tag + ">\n";
}

std::string explanation_of(const rung& step) {
  const own_kernel* const own = step.kernel;
  const lesson text =
      own != nullptr ? lesson{{"Your own kernel."}, own->source} : read_lesson(source_of(step.file));
  const std::string id(step.name);
  std::string html =
      "<section id=\"" + id + "\">\n<h3><code>" + id + "</code> " + escaped(text.paragraphs[0]) + "</h3>\n";
  for (std::size_t i = 1; i < text.paragraphs.size(); ++i) html += element("p", text.paragraphs[i]);
  return html + "<details>" +
         element("summary", own != nullptr ? own->file : "ladder/" + std::string(step.file)) +
         element("pre", text.code) + "</details>\n</section>\n";
}

std::string coverage_text(std::ptrdiff_t ran, std::ptrdiff_t listed) {
  if (ran == 0) return "No rung ran, so none was checked or timed. The tables say why.";
  const std::string_view method = "was checked, then timed with its input out of the cache";
  if (ran == listed) return fmt::format("Every rung on this page {}.", method);
  return fmt::format(
      "Only {} of the {} rungs on this page ran. Each that did {}. The tables say why the rest did not.", ran,
      listed, method);
}

// The page's style shows one size and hides the other.
std::string charts_for(const findings& run, screen size) {
  return fmt::format("<div class=\"charts {}\">\n{}{}</div>\n",
                     size == screen::wide ? "for-wide" : "for-narrow", bandwidth_chart(run, size),
                     error_chart(run, size));
}

}  // namespace

std::string to_html(const findings& run) {
  const auto ran = std::ranges::count_if(run.rows, [](const row& line) { return line.measured.has_value(); });
  std::string coverage = element("p", coverage_text(ran, std::ssize(run.rows)));
  std::string setting;
  for (const std::string& line : setting_of(run)) setting += element("li", line);
  for (const std::string& note : notes_of(run)) setting += element("li", note);
  std::string charts;
  if (ran > 0) charts = charts_for(run, screen::wide) + charts_for(run, screen::narrow);
  std::string tables;
  for (const table& cells : tables_of(run)) tables += to_html(cells);
  std::string rungs;
  for (const row& line : run.rows) rungs += explanation_of(line.step);

  // The parts fill the gaps in the page, in order.
  constexpr std::string_view gap = "<!-- part -->\n";
  std::string page(source_of("report/page.html"));
  for (const std::string* part : {&coverage, &setting, &charts, &tables, &rungs})
    page.replace(page.find(gap), gap.size(), *part);
  return page;
}

}  // namespace ladder
