#include "support/scan_call.hpp"

#include <algorithm>
#include <sstream>

namespace warpfold::test {

std::vector<scan_mode> all_modes() {
  std::vector<scan_mode> all;
  for (const bool reverse : {false, true}) {
    all.push_back({.reverse = reverse, .include_initial = true});
    for (const bool exclusive : {false, true}) {
      for (const bool in_place : {false, true})
        all.push_back({.exclusive = exclusive, .reverse = reverse, .in_place = in_place});
    }
  }
  return all;
}

std::vector<signature> with_scans(std::vector<signature> signatures) {
  std::erase_if(signatures,
                [](signature each) { return std::ranges::count(all_scans, each.op, reduction_of) == 0; });
  return signatures;
}

dtype scan_call::result_type() const {
  return result ? *result : result_types(reduction_of(op), input.type()).at(0);
}

layout scan_call::output_layout() const {
  if (mode.in_place) return input.where();
  if (output) return *output;
  extents shape = input.where().shape;
  if (mode.include_initial) ++shape[axis_from_0()];
  return dense(shape);
}

std::string to_string(const scan_call& work) {
  std::ostringstream text;
  text << name(work.op) << " of " << name(work.input.type()) << " into " << name(work.result_type())
       << " along axis " << work.axis;
  if (work.mode.exclusive) text << ", exclusive";
  if (work.mode.reverse) text << ", reverse";
  if (work.mode.include_initial) text << ", include_initial";
  if (work.mode.in_place) text << ", in place";
  text << "\n  input   " << to_string(work.input.where());
  if (work.offsets)
    text << "\n  offsets " << to_string(work.offsets->where()) << ", " << name(work.offsets->type());
  if (work.keys) text << "\n  keys    " << to_string(work.keys->where()) << ", " << name(work.keys->type());
  text << "\n  output  " << to_string(work.output_layout());
  return text.str();
}

std::string to_string(const select_call& work) {
  std::ostringstream text;
  text << "select of " << name(work.input.type()) << "\n  input   " << to_string(work.input.where())
       << "\n  mask    " << to_string(work.mask.where()) << "\n  output  " << to_string(work.output);
  return text.str();
}

std::string to_string(const run_offsets_call& work) {
  std::ostringstream text;
  text << "run_offsets of " << name(work.keys.type()) << " into " << name(work.result) << "\n  keys    "
       << to_string(work.keys.where()) << "\n  output  " << to_string(work.output);
  return text.str();
}

}  // namespace warpfold::test
