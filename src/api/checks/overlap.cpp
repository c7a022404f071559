#include "api/checks/overlap.hpp"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <span>
#include <vector>

#include "api/checks/argument_names.hpp"

namespace warpfold::detail {
namespace {

// An axis, turned to run forwards: it adds `bytes` times any number from 0 to `most`.
struct step {
  std::int64_t bytes;
  std::int64_t most;
  auto operator<=>(const step&) const = default;
};

// The addresses of an array's first and last byte.
struct span_of_bytes {
  std::int64_t first;
  std::int64_t last;
};

span_of_bytes bytes_of(const input_view& array) {
  const int element = size_of(array.dtype());
  const auto start = static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(array.data()));
  span_of_bytes bytes{start, start + element - 1};
  for (int axis = 0; axis < array.rank(); ++axis) {
    const std::int64_t reach = array.strides()[axis] * (array.shape()[axis] - 1) * element;
    (reach < 0 ? bytes.first : bytes.last) += reach;
  }
  return bytes;
}

template <class Steps>
void add_steps(Steps& steps, const input_view& array) {
  for (int axis = 0; axis < array.rank(); ++axis) {
    const std::int64_t extent = array.shape()[axis];
    if (extent > 1) steps.push_back({std::abs(array.strides()[axis]) * size_of(array.dtype()), extent - 1});
  }
}

// Whether the steps, which are in falling order and reach `reach` together, can add up to `target`.
// NOLINTNEXTLINE(misc-no-recursion): as deep as there are axes.
bool may_reach(std::span<const step> steps, std::int64_t reach, std::int64_t target, int& budget) {
  if (steps.empty() || steps[0].bytes == 0) return target == 0;
  const auto [bytes, most] = steps[0];
  const std::int64_t rest = reach - bytes * most;
  for (std::int64_t times = std::min(most, target / bytes); times >= 0 && target - times * bytes <= rest;
       --times) {
    --budget;
    if (budget < 0 || may_reach(steps.subspan(1), rest, target - times * bytes, budget)) return true;
  }
  return false;
}

bool may_overlap(const input_view& a, const input_view& b) {
  if (a.size() == 0 || b.size() == 0) return false;
  const span_of_bytes in_a = bytes_of(a);
  const span_of_bytes in_b = bytes_of(b);
  if (in_a.last < in_b.first || in_b.last < in_a.first) return false;

  // A shared byte is some steps up from a's first byte and some steps down from b's last.
  std::vector<step> steps = {{1, size_of(a.dtype()) + size_of(b.dtype()) - 2}};
  add_steps(steps, a);
  add_steps(steps, b);
  std::ranges::sort(steps, std::greater{});
  for (std::size_t i = steps.size() - 1; i > 0; --i) {
    if (steps[i].bytes != steps[i - 1].bytes) continue;
    steps[i - 1].most += steps[i].most;
    steps.erase(steps.begin() + static_cast<std::ptrdiff_t>(i));
  }
  int budget = 100'000;
  return may_reach(steps, in_a.last - in_a.first + in_b.last - in_b.first, in_b.last - in_a.first, budget);
}

bool coincide(const input_view& a, const input_view& b) {
  if (a.data() != b.data() || size_of(a.dtype()) != size_of(b.dtype()) || a.shape() != b.shape())
    return false;
  for (int axis = 0; axis < a.rank(); ++axis) {
    if (a.shape()[axis] > 1 && a.strides()[axis] != b.strides()[axis]) return false;
  }
  return true;
}

}  // namespace

void require_apart(const input_view& output, std::string_view output_role, const input_view& other,
                   std::string_view other_role) {
  if (may_overlap(output, other)) {
    fail(status::invalid_argument, output_role, " overlaps ", other_role, "; give it memory of its own");
  }
}

void require_apart_or_in_place(const input_view& output, std::string_view output_role,
                               const input_view& input, std::string_view input_role) {
  if (!coincide(output, input) && may_overlap(output, input)) {
    fail(status::invalid_argument, output_role, " overlaps ", input_role,
         " in part; give it memory of its own, or to work in place the same pointer, element size, shape and "
         "strides");
  }
}

void require_distinct_elements(const input_view& output, std::string_view role) {
  if (output.size() < 2) return;
  per_axis<step> steps;
  add_steps(steps, output);
  std::sort(steps.begin(), steps.end());
  std::int64_t covered = size_of(output.dtype());
  for (const auto& [bytes, most] : steps) {
    if (bytes < covered) {
      fail(status::invalid_argument, role, " overlaps itself, with shape ", to_string(output.shape()),
           " and strides ", to_string(output.strides()), "; give each element its own place");
    }
    covered += bytes * most;
  }
}

}  // namespace warpfold::detail
