#include "api/exact/state.hpp"

#include <span>

#include "api/checks/arguments.hpp"
#include "cpu/backend.hpp"
#include "cuda/backend.hpp"
#include "plan/simplify.hpp"

namespace warpfold::detail {
namespace {

struct kind_facts {
  std::string_view name;
  std::string_view results;
};

const kind_facts& facts_of(exact_kind kind) {
  static constexpr kind_facts table[] = {{"sums", "sum or mean"},
                                         {"products", "dot, sum_of_squares or norm"},
                                         {"moments", "sum, mean, var, std, sum_of_squares or norm"},
                                         {"weighted sums", "mean"}};
  return table[static_cast<int>(kind) - WF_EXACT_SUMS];
}

}  // namespace

std::string_view kind_name(exact_kind kind) { return facts_of(kind).name; }
std::string_view results_of(exact_kind kind) { return facts_of(kind).results; }

exact_state checked_description(const wf_exact_field* field, std::string_view role) {
  require_pointer(field, role);
  if (field->kind < WF_EXACT_SUMS || field->kind > WF_EXACT_WEIGHTED) {
    fail(status::invalid_argument, "kind ", field->kind,
         " is unknown; use WF_EXACT_SUMS, WF_EXACT_PRODUCTS, WF_EXACT_MOMENTS or WF_EXACT_WEIGHTED");
  }
  const auto type = static_cast<dtype>(field->dtype);
  if (size_of(type) != size_of(real_dtype(type))) {
    fail(status::unsupported_type, "an accumulator holds real values, not ", name(type),
         "; give the real and the imaginary parts a cell each");
  }
  if (field->kind == WF_EXACT_WEIGHTED && (type == dtype::int64 || type == dtype::uint64))
    fail(status::unsupported_type, "an exact weighted mean does not take ", name(type), "; use float64");
  if (field->rank < 0 || field->rank > max_rank)
    fail(status::invalid_argument, role, " has rank ", field->rank, "; use 0 to ", max_rank);
  if (field->rank > 0) require_pointer(field->shape, "the accumulator's shape");
  const extents shape = std::span(field->shape, static_cast<std::size_t>(field->rank));
  const exact_state state = {nullptr, static_cast<exact_kind>(field->kind), type, shape, {}, nullptr};
  if (const std::int64_t cell_bytes = state.format().words() * 8;
      state.cells() >= (std::int64_t{1} << 60) / cell_bytes) {
    fail(status::out_of_memory, role, " has ", state.cells(), " cells of ", cell_bytes,
         " bytes, which no memory can hold; give it a smaller shape");
  }
  return state;
}

exact_state checked_state(const wf_exact_field* field, void* stream, std::string_view role) {
  exact_state state = checked_description(field, role);
  const std::int64_t count = state.word_count();
  state.device =
      checked_array({field->words, field->device, WF_INT64, 1, &count, nullptr}, role, stream).device();
  state.words = field->words;
  state.stream = stream;
  return state;
}

void require_beside(const exact_state& sum, device_id device, std::string_view role) {
  if (device != sum.device) {
    fail(status::invalid_argument, role, " is on ", name(device), " but the accumulator is on ",
         name(sum.device), "; put both on one device");
  }
}

void require_alike(const exact_state& sum, const exact_state& other, std::string_view role) {
  if (other.kind != sum.kind || other.type != sum.type) {
    fail(status::unsupported_type, role, " holds ", kind_name(other.kind), " of ", name(other.type),
         " but the accumulator holds ", kind_name(sum.kind), " of ", name(sum.type),
         "; give both one kind and type");
  }
  if (other.shape != sum.shape) {
    fail(status::invalid_argument, role, " has shape ", to_string(other.shape), " but the accumulator has ",
         to_string(sum.shape), "; give both one shape");
  }
}

void add_within_headroom(const exact_state& sum, exact_words words) {
  require_sound(sum.words);
  if (words[exact::word::count] > highest<std::int64_t> - sum.words[exact::word::count]) {
    fail(status::invalid_argument, "the accumulator holds ", sum.words[exact::word::count],
         " values, and input would take it past the headroom of 2^63 - 1; add input to another accumulator");
  }
  sum.field().add(sum.words, words.data());
}

void reset_state(const exact_state& sum) { on_cpu(sum) ? cpu::exact_reset(sum) : gpu::exact_reset(sum); }

void round_state(const exact_state& sum, reduction op, const output_view& output, double correction) {
  if (sum.cells() == 0) return;
  layout cells = {{}, {{1, {}}}};
  const extents steps = row_major_strides(sum.shape);
  for (int i = 0; i < sum.shape.size(); ++i)
    cells.kept.push_back({sum.shape[i], strides_of(steps[i], output.strides()[i])});
  merge_axes(cells.kept);
  const destination results = {op, output.dtype(), output.data(), nullptr};
  (on_cpu(sum) ? cpu::exact_round : gpu::exact_round)(sum, cells, results, correction);
}

}  // namespace warpfold::detail
