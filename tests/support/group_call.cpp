#include "support/group_call.hpp"

namespace warpfold::test {

dtype bin_call::result_type() const {
  if (result) return *result;
  return weights ? result_types(reduction::sum, weights->type()).at(0) : dtype::int64;
}

group_call dense_group_call(const labelling& by, dtype type) {
  return {.by = by,
          .order = {type, dense({by.labels.where().size()})},
          .offsets = {type, dense({by.group_count + 1})},
          .counts = output_form{type, dense({by.group_count})}};
}

std::string to_string(const group_call& work) {
  std::string text = "group" + operand_line("labels", work.by.labels);
  text += operand_line("order", work.order.type, work.order.where);
  text += operand_line("offsets", work.offsets.type, work.offsets.where);
  if (work.counts) text += operand_line("counts", work.counts->type, work.counts->where);
  return text;
}

std::string to_string(const bin_call& work) {
  std::string text = work.edges ? "histogram" : "bincount";
  if (work.exact) text += ", exact";
  text += operand_line("input", work.input);
  if (work.edges) {
    const std::vector<uint64_t> edges = work.edges->elements();
    text += operand_line("edges", *work.edges) + ", from " + show(work.edges->type(), edges.front()) +
            " to " + show(work.edges->type(), edges.back());
  }
  if (work.weights) text += operand_line("weights", *work.weights);
  return text + operand_line("output", work.result_type(), work.output);
}

}  // namespace warpfold::test
