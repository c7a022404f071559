// The C interface's exact accumulators.
#include <algorithm>
#include <cstring>
#include <span>

#include "api/argument_names.hpp"
#include "api/arguments.hpp"
#include "api/guard.hpp"
#include "api/overlap.hpp"
#include "api/reduce_arguments.hpp"
#include "api/result_type.hpp"
#include "api/stored_form.hpp"
#include "api/workspace.hpp"
#include "cpu/backend.hpp"
#include "cuda/backend.hpp"
#include "warpfold/exact/merge.hpp"

namespace {

using namespace warpfold;
using namespace warpfold::detail;

struct kind_facts {
  std::string_view name;
  std::string_view results;
};

const kind_facts& facts_of(exact_kind kind) {
  static constexpr kind_facts table[] = {{"sums", "sum or mean"},
                                         {"products", "dot, sum_of_squares or norm"},
                                         {"moments", "sum, mean, var, std, sum_of_squares or norm"}};
  return table[static_cast<int>(kind) - WF_EXACT_SUMS];
}

exact::format checked_format(wf_exact_kind kind, wf_dtype type) {
  if (kind < WF_EXACT_SUMS || kind > WF_EXACT_MOMENTS)
    fail(status::invalid_argument, "kind ", kind,
         " is unknown; use WF_EXACT_SUMS, WF_EXACT_PRODUCTS or WF_EXACT_MOMENTS");
  size_of(static_cast<dtype>(type));  // Throws for an unknown type.
  return exact::format_of(static_cast<exact_kind>(kind), static_cast<dtype>(type));
}

exact_state checked_state(const wf_exact_sum* sum, std::string_view role, void* stream) {
  require_pointer(sum, role);
  const std::int64_t count = checked_format(sum->kind, sum->dtype).words();
  const output_view words =
      checked_array({sum->words, sum->device, WF_INT64, 1, &count, nullptr}, role, stream);
  return {sum->words, static_cast<exact_kind>(sum->kind), static_cast<dtype>(sum->dtype), words.device(),
          stream};
}

input_view words_of(const exact_state& sum) { return view(sum.words, {sum.format().words()}, sum.device); }
bool on_cpu(const exact_state& sum) { return sum.device.kind == device_kind::cpu; }

void require_beside(const exact_state& sum, device_id device, std::string_view role) {
  if (device != sum.device) {
    fail(status::invalid_argument, role, " is on ", name(device), " but the accumulator is on ",
         name(sum.device), "; put both on one device");
  }
}

void require_alike(const exact_state& sum, exact_kind kind, dtype type, std::string_view role) {
  if (kind != sum.kind || type != sum.type) {
    fail(status::unsupported_type, role, " holds ", facts_of(kind).name, " of ", name(type),
         " but the accumulator holds ", facts_of(sum.kind).name, " of ", name(sum.type),
         "; give both one kind and type");
  }
}

// `words` are in the CPU's memory.
void require_sound(const std::int64_t* words, std::string_view role) {
  if (exact::is_sound(words)) return;
  fail(status::invalid_argument, role, " is past the headroom of ", exact::headroom,
       " merged states and 2^63 values, or was never zeroed; reset it, and normalise between merges by "
       "adding an array, "
       "even an empty one");
}

void refuse_option(bool given, std::string_view option, std::string_view function) {
  if (given) fail(status::invalid_argument, option, " does not apply to ", function, "; leave it out");
}

void refuse_shaping(const wf_reduce_options& given, std::string_view function) {
  refuse_option(given.axes != nullptr || given.axis_count != 0, "options.axes", function);
  refuse_option(given.offsets != nullptr, "options.offsets", function);
  refuse_option(given.by != nullptr || given.groups != nullptr || given.group_count != 0, "options.by",
                function);
  refuse_option(given.begins != nullptr || given.ends != nullptr, "options.begins", function);
  refuse_option(given.weights != nullptr, "options.weights", function);
  refuse_option(given.empty != nullptr, "options.empty", function);
}

void add(const exact_state& sum, std::span<const input_view> inputs, const wf_reduce_options& given) {
  const input_view& input = inputs[0];
  if (input.dtype() != sum.type) {
    fail(status::unsupported_type, roles().inputs[0], " is ", name(input.dtype()),
         " but the accumulator holds ", name(sum.type), "; give both one type");
  }
  if (inputs.size() > 1) require_twin(inputs[1], roles().inputs[1], input, roles().first_input);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    require_beside(sum, inputs[i].device(), roles().inputs[i]);
    require_apart(words_of(sum), "the accumulator", inputs[i], roles().inputs[i]);
  }
  refuse_shaping(given, "adding to an accumulator");
  refuse_option(given.correction != 0, "correction", "adding to an accumulator");
  const reduction op = inputs.size() > 1 ? reduction::dot : reduction::sum;
  reduce_options options;
  read_options(options, op, given, input);
  options.exact = true;
  if (options.where) require_apart(words_of(sum), "the accumulator", *options.where, "where");
  require_workspace(launch_options_of(given), sum.device, words_of(sum), inputs, options.where);

  const output_view no_output(nullptr, dtype::float64, {}, sum.device);
  const reduction_plan plan = plan_reduction(op, inputs, {&no_output, 1}, options);
  if (!on_cpu(sum)) return gpu::exact_add(sum, plan);
  if (skips_cpu_run(plan.launch, plan.shape)) return;
  require_sound(sum.words, "the accumulator");
  if (!cpu::exact_add(sum, plan)) {
    fail(status::invalid_argument, "the accumulator holds ", sum.words[exact::word::count],
         " values, and input would take it past the headroom of 2^63 - 1; add input to another accumulator");
  }
}

// Waits for the stream.
void copy_words(const exact_state& sum, std::int64_t* to, const std::int64_t* from) {
  if (on_cpu(sum)) {
    std::memcpy(to, from, sum.size_bytes());
  } else {
    gpu::copy(sum.device.index, to, from, sum.size_bytes(), sum.stream);
    gpu::synchronize(sum.device.index, sum.stream);
  }
}

exact_contents checked_stored(const void* bytes, std::size_t size) {
  if (size > 0) require_pointer(bytes, "bytes");
  return read_stored({static_cast<const std::uint8_t*>(bytes), size});
}

}  // namespace

wf_status wf_exact_word_count(wf_exact_kind kind, wf_dtype dtype, int64_t* count) {
  return guarded([&] {
    require_pointer(count, "count");
    *count = checked_format(kind, dtype).words();
  });
}

wf_status wf_exact_reset(const wf_exact_sum* sum, void* stream) {
  return guarded([&] {
    const exact_state state = checked_state(sum, "the accumulator", stream);
    if (!on_cpu(state)) return gpu::exact_reset(state);
    std::fill_n(state.words, state.format().words(), 0);
  });
}

wf_status wf_exact_add(const wf_exact_sum* sum, const wf_array* inputs, int32_t input_count,
                       const wf_reduce_options* options) {
  return guarded([&] {
    const wf_reduce_options given = checked_options(options);
    const exact_state state = checked_state(sum, "the accumulator", given.stream);
    require_pointer(inputs, "inputs");
    const bool products = state.kind == exact_kind::products;
    if (input_count != 1 && (input_count != 2 || !products)) {
      fail(status::invalid_argument, "inputs number ", input_count, ", but an accumulator of ",
           facts_of(state.kind).name, " takes ", products ? "1 or 2" : "1");
    }
    const input_view input = checked_array(inputs[0], roles().inputs[0], given.stream);
    if (input_count == 1) return add(state, {&input, 1}, given);
    const input_view both[] = {input, checked_array(inputs[1], roles().inputs[1], given.stream)};
    add(state, both, given);
  });
}

wf_status wf_exact_merge(const wf_exact_sum* sum, const wf_exact_sum* other, void* stream) {
  return guarded([&] {
    const exact_state state = checked_state(sum, "the accumulator", stream);
    const exact_state added = checked_state(other, "other", stream);
    require_alike(state, added.kind, added.type, "other");
    require_beside(state, added.device, "other");
    if (added.words != state.words)
      require_apart(words_of(state), "the accumulator", words_of(added), "other");
    if (!on_cpu(state)) return gpu::exact_merge(state, added.words);
    const std::int64_t merged[] = {
        exact::merged_states(state.words, added.words),
        detail::add(state.words[exact::word::count], added.words[exact::word::count])};
    require_sound(merged, "the merge");
    exact::merge(state.words, added.words, state.format());
  });
}

wf_status wf_exact_round(const wf_exact_sum* sum, wf_reduction reduction, const wf_array* output,
                         const wf_reduce_options* options) {
  return guarded([&] {
    const wf_reduce_options given = checked_options(options);
    const exact_state state = checked_state(sum, "the accumulator", given.stream);
    const auto op = static_cast<warpfold::reduction>(reduction);
    if (!exact::gives(state.kind, op)) {
      fail(status::invalid_argument, "an accumulator of ", facts_of(state.kind).name, " cannot give ",
           name(op), "; ask for ", facts_of(state.kind).results);
    }
    refuse_shaping(given, "rounding an accumulator");
    refuse_option(given.where != nullptr, "where", "rounding an accumulator");
    refuse_option((given.flags & WF_SKIP_NAN) != 0, "WF_SKIP_NAN", "rounding an accumulator");
    require_known_flags(given.flags);
    require_correction(op, given.correction);
    require_pointer(output, "output");
    const output_view result = checked_array(*output, roles().outputs[0], given.stream);
    require_beside(state, result.device(), roles().outputs[0]);
    require_result_type(op, name(op), state.type, result.dtype());
    if (result.size() != 1)
      fail(status::invalid_argument, roles().outputs[0], " has shape ", to_string(result.shape()),
           "; give it one element");
    require_apart(result, roles().outputs[0], words_of(state), "the accumulator");
    if (given.dry_run != nullptr) return write_plan(*given.dry_run, "one thread rounds the accumulator");

    const destination to = {op, result.dtype(), result.data(), nullptr};
    if (!on_cpu(state)) return gpu::exact_round(state, to, given.correction);
    require_sound(state.words, "the accumulator");
    cpu::exact_round(state, to, given.correction);
  });
}

wf_status wf_exact_save(const wf_exact_sum* sum, void* bytes, size_t capacity, size_t* size, void* stream) {
  return guarded([&] {
    const exact_state state = checked_state(sum, "the accumulator", stream);
    require_pointer(size, "size");
    const std::size_t needed = stored_size(state.kind, state.type);
    if (bytes != nullptr) {
      if (capacity < needed)
        fail(status::invalid_argument, "capacity is ", capacity, " bytes, but the stored state takes ",
             needed, "; give it that many");
      exact_contents contents = {state.kind, state.type, {}};
      copy_words(state, contents.words.data(), state.words);
      require_sound(contents.words.data(), "the accumulator");
      write_stored(contents, static_cast<std::uint8_t*>(bytes));
    }
    *size = needed;
  });
}

wf_status wf_exact_describe(const void* bytes, size_t size, wf_exact_kind* kind, wf_dtype* dtype) {
  return guarded([&] {
    require_pointer(kind, "kind");
    require_pointer(dtype, "dtype");
    const exact_contents contents = checked_stored(bytes, size);
    *kind = static_cast<wf_exact_kind>(contents.kind);
    *dtype = static_cast<wf_dtype>(contents.type);
  });
}

wf_status wf_exact_load(const wf_exact_sum* sum, const void* bytes, size_t size, void* stream) {
  return guarded([&] {
    const exact_state state = checked_state(sum, "the accumulator", stream);
    const exact_contents contents = checked_stored(bytes, size);
    require_alike(state, contents.kind, contents.type, "the stored state");
    copy_words(state, state.words, contents.words.data());
  });
}
