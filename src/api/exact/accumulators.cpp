// Adding to, merging and rounding exact accumulators. A single one is a field of rank 0.
#include <array>
#include <bit>
#include <span>

#include "api/checks/argument_names.hpp"
#include "api/checks/arguments.hpp"
#include "api/checks/overlap.hpp"
#include "api/checks/reduce_arguments.hpp"
#include "api/checks/result_type.hpp"
#include "api/exact/state.hpp"
#include "api/guard.hpp"
#include "api/run_reduction.hpp"

namespace warpfold::detail {
namespace {

void refuse_option(bool given, std::string_view option, std::string_view function) {
  if (given) fail(status::invalid_argument, option, " does not apply to ", function, "; leave it out");
}

void refuse_shaping(const wf_reduce_options& given, std::string_view function) {
  refuse_option(given.axes != nullptr || given.axis_count != 0, "options.axes", function);
  refuse_option(given.offsets != nullptr, "options.offsets", function);
  refuse_option(given.by != nullptr || given.groups != nullptr || given.group_count != 0, "options.by",
                function);
  refuse_option(given.begins != nullptr || given.ends != nullptr, "options.begins", function);
}

// The reduction whose exact form sums the same terms.
reduction reduction_for_adding(const exact_state& sum, std::size_t inputs, bool has_weights) {
  const bool is_products = sum.kind == exact_kind::products;
  if (has_weights != (sum.kind == exact_kind::weighted) && !(is_products && inputs == 1)) {
    fail(status::invalid_argument, "an accumulator of ", kind_name(sum.kind),
         has_weights
             ? " takes no weights with these inputs; give them with one array to one of products, or of "
               "weighted sums"
             : " needs weights; give them");
  }
  if (has_weights) return is_products ? reduction::sum : reduction::mean;
  if (is_products) return inputs > 1 ? reduction::dot : reduction::sum_of_squares;
  return sum.kind == exact_kind::sums ? reduction::sum : reduction::var;
}

void require_type_of_terms(const exact_state& sum, const input_view& input, const reduce_options& options) {
  const dtype second = options.weights ? options.weights->dtype() : input.dtype();
  const bool is_mixed_product = sum.kind == exact_kind::products && second != input.dtype();
  const dtype common = common_dtype(input.dtype(), second);
  const dtype wanted = is_mixed_product ? dtype::float64 : common;
  if (wanted == sum.type) return;
  if (!options.weights) {
    fail(status::unsupported_type, roles().inputs[0], " is ", name(input.dtype()),
         " but the accumulator holds ", name(sum.type), "; give both one type");
  }
  fail(status::unsupported_type, roles().inputs[0], " is ", name(input.dtype()), " and weights are ",
       name(second), ", but the accumulator holds ", name(sum.type), "; make it one of ", name(wanted));
}

// It also supplies the axes and the number of groups, where the caller left them out.
void require_shape_of_field(const exact_state& sum, const input_view& input, reduce_options& options) {
  const bool has_default_axes = options.axes.is_all() && !has_parts(options);
  if (has_default_axes && !sum.is_single()) options.axes = {};
  if (options.by && !options.group_count) {
    const int first_reduced = std::countr_zero(reduced_axes(options, input.rank()));
    options.group_count = first_reduced < sum.shape.size() ? sum.shape[first_reduced] : 0;
  }
  if (result_shape(input.shape(), options, sum.shape.size() == input.rank()) == sum.shape) return;
  if (has_default_axes) {
    fail(status::invalid_argument, roles().inputs[0], " has shape ", to_string(input.shape()),
         " but the accumulator has ", to_string(sum.shape),
         "; give both one shape, or give the axes to reduce");
  }
  fail(status::invalid_argument, "reducing those axes of ", roles().inputs[0], " leaves shape ",
       to_string(result_shape(input.shape(), options)), ", but the accumulator has ", to_string(sum.shape),
       "; give it that shape");
}

void add_arrays(const exact_state& sum, std::span<const input_view> inputs, const wf_reduce_options& given) {
  const input_view& input = inputs[0];
  const input_view words = words_of(sum);
  if (inputs.size() > 1) require_twin(inputs[1], roles().inputs[1], input, roles().first_input);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    require_beside(sum, inputs[i].device(), roles().inputs[i]);
    require_apart(words, accumulator_role, inputs[i], roles().inputs[i]);
  }
  refuse_option(given.empty != nullptr, "options.empty", "adding to an accumulator");
  refuse_option(given.correction != 0, "correction", "adding to an accumulator");
  const reduction op = reduction_for_adding(sum, inputs.size(), given.weights != nullptr);
  reduce_options options;
  detail::read_options(options, op, given, input);
  options.exact = true;
  require_type_of_terms(sum, input, options);
  if (options.weights) require_exact_pair(op, input.dtype(), options.weights->dtype());
  require_shape_of_field(sum, input, options);
  const launch_options launch = launch_options_of(given);
  require_workspace(launch, sum.device, words, inputs);
  for_each_array(options, [&](const input_view& array, std::string_view role) {
    require_apart(words, accumulator_role, array, role);
    require_workspace(launch, sum.device, array);
  });
  if (sum.cells() == 0) return write_empty_plan(launch);

  const output_view cells(sum.first_cell(), dtype::int64, sum.shape, sum.device);
  reduction_plan plan = options.weights
                            ? plan_reduction(op, std::array{input, *options.weights}, {&cells, 1}, options)
                            : plan_reduction(op, inputs, {&cells, 1}, options);
  plan.field = sum.field();
  plan.field_kind = sum.kind;
  if (!on_cpu(sum) || !sum.is_single() || launch.dry_run != nullptr) return run_reduction(plan);
  add_within_headroom(sum, cpu::exact_total(plan));
}

void add_to_field(const wf_exact_field* field, const wf_array* inputs, std::int32_t count,
                  const wf_reduce_options* options) {
  const wf_reduce_options given = checked_options(options);
  const exact_state sum = checked_state(field, given.stream);
  require_pointer(inputs, "inputs");
  const bool products = sum.kind == exact_kind::products;
  if (count != 1 && (count != 2 || !products)) {
    fail(status::invalid_argument, "inputs number ", count, ", but an accumulator of ", kind_name(sum.kind),
         " takes ", products ? "1 or 2" : "1");
  }
  const input_view input = checked_array(inputs[0], roles().inputs[0], given.stream);
  if (count == 1) return add_arrays(sum, {&input, 1}, given);
  const input_view both[] = {input, checked_array(inputs[1], roles().inputs[1], given.stream)};
  add_arrays(sum, both, given);
}

void merge_fields(const wf_exact_field* field, const wf_exact_field* other_field, void* stream) {
  const exact_state sum = checked_state(field, stream);
  const exact_state other = checked_state(other_field, stream, "other");
  require_alike(sum, other, "other");
  require_beside(sum, other.device, "other");
  if (other.words != sum.words) require_apart(words_of(sum), accumulator_role, words_of(other), "other");
  if (sum.cells() == 0) return;
  if (!on_cpu(sum)) return gpu::exact_merge(sum, other);
  if (sum.is_single()) {
    const std::int64_t merged[] = {exact::merged_states(sum.words, other.words),
                                   add(sum.words[exact::word::count], other.words[exact::word::count])};
    require_sound(merged, "the merge");
  }
  cpu::exact_merge(sum, other);
}

void require_rounding_options(const wf_reduce_options& given, reduction op) {
  const auto refuse = [](bool is_given, std::string_view option) {
    refuse_option(is_given, option, "rounding an accumulator");
  };
  refuse_shaping(given, "rounding an accumulator");
  refuse(given.weights != nullptr, "options.weights");
  refuse(given.empty != nullptr, "options.empty");
  refuse(given.ord != nullptr, "options.ord");
  refuse(given.where != nullptr, "where");
  refuse((given.flags & WF_SKIP_NAN) != 0, "WF_SKIP_NAN");
  require_known_flags(given.flags);
  require_correction(op, given.correction);
}

void round_field(const wf_exact_field* field, reduction op, const wf_array* output,
                 const wf_reduce_options* options) {
  const wf_reduce_options given = checked_options(options);
  const exact_state sum = checked_state(field, given.stream);
  if (!exact::gives(sum.kind, op)) {
    fail(status::invalid_argument, "an accumulator of ", kind_name(sum.kind), " cannot give ", name(op),
         "; ask for ", results_of(sum.kind));
  }
  require_rounding_options(given, op);
  require_pointer(output, "output");
  const std::string_view role = roles().outputs[0];
  const output_view result = checked_array(*output, role, given.stream);
  require_beside(sum, result.device(), role);
  // Products of float64 also hold those of two narrower types.
  if (sum.kind != exact_kind::products || sum.type != dtype::float64 || result.dtype() != dtype::float32)
    require_result_type(op, name(op), sum.type, result.dtype());
  if (!sum.is_single()) {
    require_output_shape(result, sum.shape);
  } else if (result.size() != 1) {
    fail(status::invalid_argument, role, " has shape ", to_string(result.shape()), "; give it one element");
  }
  require_distinct_elements(result, role);
  require_apart(result, role, words_of(sum), accumulator_role);
  if (given.dry_run != nullptr) return write_plan(*given.dry_run, "one thread rounds each accumulator");
  if (on_cpu(sum) && sum.is_single()) require_sound(sum.words);
  round_state(sum, op, result, given.correction);
}

}  // namespace
}  // namespace warpfold::detail

wf_status wf_exact_field_word_count(const wf_exact_field* field, int64_t* count) {
  using namespace warpfold::detail;
  return guarded([&] {
    require_pointer(count, "count");
    *count = checked_description(field).word_count();
  });
}

wf_status wf_exact_field_reset(const wf_exact_field* field, void* stream) {
  using namespace warpfold::detail;
  return guarded([&] { reset_state(checked_state(field, stream)); });
}

wf_status wf_exact_field_add(const wf_exact_field* field, const wf_array* inputs, int32_t input_count,
                             const wf_reduce_options* options) {
  using namespace warpfold::detail;
  return guarded([&] { add_to_field(field, inputs, input_count, options); });
}

wf_status wf_exact_field_merge(const wf_exact_field* field, const wf_exact_field* other, void* stream) {
  using namespace warpfold::detail;
  return guarded([&] { merge_fields(field, other, stream); });
}

wf_status wf_exact_field_round(const wf_exact_field* field, wf_reduction reduction, const wf_array* output,
                               const wf_reduce_options* options) {
  using namespace warpfold::detail;
  return guarded([&] { round_field(field, static_cast<warpfold::reduction>(reduction), output, options); });
}

wf_status wf_exact_word_count(wf_exact_kind kind, wf_dtype dtype, int64_t* count) {
  const wf_exact_field field = {nullptr, {}, kind, dtype, 0, nullptr};
  return wf_exact_field_word_count(&field, count);
}

wf_status wf_exact_reset(const wf_exact_sum* sum, void* stream) {
  return wf_exact_field_reset(warpfold::detail::single_field(sum), stream);
}

wf_status wf_exact_add(const wf_exact_sum* sum, const wf_array* inputs, int32_t input_count,
                       const wf_reduce_options* options) {
  using namespace warpfold::detail;
  return guarded([&] {
    refuse_shaping(checked_options(options), "adding to an accumulator without a shape");
    add_to_field(single_field(sum), inputs, input_count, options);
  });
}

wf_status wf_exact_merge(const wf_exact_sum* sum, const wf_exact_sum* other, void* stream) {
  return wf_exact_field_merge(warpfold::detail::single_field(sum), warpfold::detail::single_field(other),
                              stream);
}

wf_status wf_exact_round(const wf_exact_sum* sum, wf_reduction reduction, const wf_array* output,
                         const wf_reduce_options* options) {
  return wf_exact_field_round(warpfold::detail::single_field(sum), reduction, output, options);
}
