#include "ladder/report/table.hpp"

#include <algorithm>

namespace ladder {
namespace {

using line = std::vector<std::string>;

bool is_remark(const table& cells, const line& row, std::size_t column) {
  return row.size() < cells.headings.size() && column + 1 == row.size();
}

// In characters: the later bytes of one in UTF-8 do not count.
std::size_t width_of(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xc0) != 0x80; });
}

std::string csv_field(const std::string& text) {
  if (text.find_first_of(",\"\n") == std::string::npos) return text;
  std::string field = "\"";
  for (const char letter : text) field.append(letter == '"' ? 2 : 1, letter);
  return field + '"';
}

std::vector<line> all_lines(const table& cells) {
  std::vector<line> lines = {cells.headings};
  lines.insert(lines.end(), cells.rows.begin(), cells.rows.end());
  return lines;
}

}  // namespace

std::string to_text(const table& cells) {
  const std::vector<line> lines = all_lines(cells);
  std::vector<std::size_t> widths(cells.headings.size());
  for (const line& row : lines) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (!is_remark(cells, row, i)) widths[i] = std::max(widths[i], width_of(row[i]));
    }
  }
  std::string text = cells.title + '\n';
  for (const line& row : lines) {
    text.append(row[0]).append(widths[0] - width_of(row[0]), ' ');
    for (std::size_t i = 1; i < row.size(); ++i)
      text.append(2 + (is_remark(cells, row, i) ? 0 : widths[i] - width_of(row[i])), ' ').append(row[i]);
    text += '\n';
  }
  return text;
}

std::string to_csv(const table& cells) {
  std::string text;
  for (const line& row : all_lines(cells)) {
    for (std::size_t i = 0; i < row.size(); ++i)
      text.append(csv_field(row[i])) += i + 1 < row.size() ? ',' : '\n';
  }
  return text;
}

std::string to_html(const table& cells) {
  std::string text = "<h3>" + escaped(cells.title) + "</h3>\n<div class=\"wide\"><table>\n<tr>";
  for (const std::string& heading : cells.headings)
    text.append("<th>").append(escaped(heading)).append("</th>");
  const std::string remark =
      R"(<td class="remark" colspan=")" + std::to_string(cells.headings.size() - 1) + "\">";
  for (const line& row : cells.rows) {
    const std::string name = escaped(row[0]);
    text.append("</tr>\n<tr><td><a href=\"#").append(name).append("\">").append(name).append("</a></td>");
    for (std::size_t i = 1; i < row.size(); ++i) {
      text.append(is_remark(cells, row, i) ? remark
                                           : "<td data-heading=\"" + escaped(cells.headings[i]) + "\">");
      text.append(escaped(row[i])).append("</td>");
    }
  }
  return text + "</tr>\n</table></div>\n";
}

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char letter : text) {
    switch (letter) {
      case '&': safe += "&amp;"; break;
      case '<': safe += "&lt;"; break;
      case '>': safe += "&gt;"; break;
      case '"': safe += "&quot;"; break;
      default: safe += letter;
    }
  }
  return safe;
}

}  // namespace ladder
