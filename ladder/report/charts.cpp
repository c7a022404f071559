#include "ladder/report/charts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "ladder/report/summary.hpp"

namespace ladder {
namespace {

// In pixels.
struct layout {
  double width;
  double margin;
  double plot_left;
  double plot_width;
  int most_steps;  // Between the axis's ticks.
};

constexpr layout wide_layout = {
    .width = 860, .margin = 16, .plot_left = 215, .plot_width = 570, .most_steps = 8};
constexpr layout narrow_layout = {
    .width = 358, .margin = 0, .plot_left = 110, .plot_width = 190, .most_steps = 4};
constexpr double plot_top = 62;
constexpr double row_height = 19;
constexpr double family_gap = 12;

struct family_style {
  std::string_view label;
  std::string_view colour;
};

family_style style_of(family group) {
  constexpr family_style styles[] = {{"Yours", "#c2255c"},  {"CUDA C++", "#0b6fb0"}, {"Rust", "#7a4b2a"},
                                     {"Python", "#b85c00"}, {"Scans", "#0a8560"},    {"Rows", "#5f7a00"},
                                     {"CPU", "#8a4fa8"}};
  return styles[static_cast<int>(group)];
}

// A row for each rung that ran, with a gap between families. Places along a row run from 0 to 1.
class chart {
 public:
  struct slot {
    const row* line;
    double y;
  };

  chart(const findings& run, screen size)
      : narrow_(size == screen::narrow), layout_(narrow_ ? narrow_layout : wide_layout) {
    for (const row& line : run.rows) {
      if (!line.measured) continue;
      const bool starts_family = slots_.empty() || slots_.back().line->step.group != line.step.group;
      if (starts_family && !slots_.empty()) bottom_ += family_gap;
      if (starts_family) {
        const family_style style = style_of(line.step.group);
        text(layout_.margin, bottom_ + row_height / 2, style.label,
             fmt::format(R"(fill="{}" font-weight="600")", style.colour));
        if (narrow_) bottom_ += row_height;
      }
      const double y = bottom_ + row_height / 2;
      text(layout_.plot_left - 8, y, line.step.name, R"(text-anchor="end")");
      slots_.push_back({&line, y});
      bottom_ += row_height;
    }
  }

  [[nodiscard]] const std::vector<slot>& slots() const { return slots_; }
  [[nodiscard]] int most_steps() const { return layout_.most_steps; }

  void tick(double place, std::string_view label) {
    rule(place, plot_top - 4, bottom_ + 4, R"(stroke="#e3e6ea")");
    text(x_of(place), bottom_ + 16, label, R"(text-anchor="middle" fill="#5b6570")");
  }

  void bar(const slot& at, double place, std::string_view label) {
    body_ += fmt::format(R"(<rect x="{}" y="{}" width="{:.1f}" height="13" rx="1" fill="{}"/>)"
                         "\n",
                         layout_.plot_left, at.y - 6.5, std::max(place * layout_.plot_width, 1.0),
                         style_of(at.line->step.group).colour);
    text(layout_.width - layout_.margin, at.y, label, R"(text-anchor="end")");
  }

  // Marks on neighbouring rows join into a line.
  void mark(const slot& at, double place, double height) {
    rule(place, at.y - height / 2, at.y + height / 2, R"(stroke="#1c2329" stroke-width="1.5")");
  }

  // A narrow chart has no room for `context`, which the page gives elsewhere.
  [[nodiscard]] std::string finish(std::string_view title, std::string_view context,
                                   std::string_view legend) {
    text(layout_.margin, 20, title, R"(font-size="15" font-weight="600")");
    text(layout_.margin, 40, narrow_ ? std::string(legend) : fmt::format("{}. {}", context, legend),
         R"(fill="#5b6570")");
    return fmt::format(
        R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {0} {1}" width="{0}" height="{1}" role="img" )"
        R"(font-family="system-ui, sans-serif" font-size="12" fill="#1c2329">)"
        "\n<title>{2}</title>\n<rect width=\"{0}\" height=\"{1}\" fill=\"#fff\"/>\n{3}</svg>\n",
        layout_.width, bottom_ + 34, escaped(title), body_);
  }

 private:
  [[nodiscard]] double x_of(double place) const { return layout_.plot_left + place * layout_.plot_width; }

  void text(double x, double y, std::string_view words, std::string_view style) {
    body_ += fmt::format("<text x=\"{:.1f}\" y=\"{}\" {}>{}</text>\n", x, y + 4, style, escaped(words));
  }

  void rule(double place, double top, double bottom, std::string_view style) {
    body_ += fmt::format("<path d=\"M{:.1f} {}V{}\" {}/>\n", x_of(place), top, bottom, style);
  }

  bool narrow_;
  layout layout_;
  std::vector<slot> slots_;
  double bottom_ = plot_top;
  std::string body_;
};

// 1, 2 or 5 times a power of ten, so that at most `steps` steps reach `most`.
double tick_step(double most, int steps) {
  const double decade = std::pow(10, std::floor(std::log10(most / steps)));
  for (const double factor : {1, 2, 5}) {
    if (steps * factor * decade >= most) return factor * decade;
  }
  return 10 * decade;
}

}  // namespace

std::string bandwidth_chart(const findings& run, screen size) {
  chart drawing(run, size);
  double most = std::max(run.cpu_ceiling, run.gpu_ceiling) / 1e9;
  for (const chart::slot& at : drawing.slots()) most = std::max(most, at.line->measured->bandwidth / 1e9);
  const double step = tick_step(most, drawing.most_steps());
  for (int i = 0; i * step <= most; ++i) drawing.tick(i * step / most, fmt::format("{:g}", i * step));
  for (const chart::slot& at : drawing.slots()) {
    const double speed = at.line->measured->bandwidth / 1e9;
    drawing.bar(at, speed / most,
                at.line->measured->is_right() ? fmt::format("{:.{}f}", speed, speed < 100 ? 1 : 0) : "wrong");
    drawing.mark(at, (at.line->step.on_gpu() ? run.gpu_ceiling : run.cpu_ceiling) / 1e9 / most, row_height);
  }
  return drawing.finish("Bandwidth, GB/s", run.input_text, "The line is SAXPY on the same device.");
}

std::string error_chart(const findings& run, screen size) {
  constexpr int least = -10;  // The axis runs from ten to this power up to 1.
  const auto place_of = [](double error) { return std::clamp(1 - std::log10(error) / least, 0.0, 1.0); };
  chart drawing(run, size);
  const auto step = static_cast<int>(tick_step(-least, drawing.most_steps()));
  for (int power = least; power <= 0; power += step)
    drawing.tick(place_of(std::pow(10, power)), power == 0 ? "1" : fmt::format("1e{}", power));
  for (const chart::slot& at : drawing.slots()) {
    const verdict& accuracy = at.line->measured->accuracy;
    drawing.bar(at, place_of(accuracy.error), error_text(accuracy.error));
    drawing.mark(at, place_of(accuracy.tolerance), 11);
  }
  return drawing.finish("Relative error", "Against a float64 sum",
                        "Each mark is the most that the rung's depth allows.");
}

}  // namespace ladder
