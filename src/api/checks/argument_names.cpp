#include "api/checks/argument_names.hpp"

#include "api/checks/arguments.hpp"
#include "api/guard.hpp"

namespace warpfold::detail {
namespace {

thread_local constinit argument_names current;

argument_names checked_names(const wf_argument_names* names) {
  argument_names chosen;
  if (names == nullptr) return chosen;
  wf_argument_names given{};
  read_sized(names, &given, sizeof(given), "names");
  if (given.input != nullptr) chosen.inputs[0] = chosen.first_input = given.input;
  if (given.second_input != nullptr) chosen.inputs[1] = given.second_input;
  if (given.output != nullptr) chosen.outputs[0] = chosen.first_output = given.output;
  if (given.second_output != nullptr) chosen.outputs[1] = given.second_output;
  return chosen;
}

}  // namespace

const argument_names& roles() { return current; }

}  // namespace warpfold::detail

wf_status wf_set_argument_names(const wf_argument_names* names) {
  using namespace warpfold::detail;
  return guarded([&] { current = checked_names(names); });
}
