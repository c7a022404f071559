// Saving and loading exact accumulators. One on a GPU passes through a copy in the CPU's memory.
#include <algorithm>
#include <cstdlib>
#include <memory>

#include "api/checks/arguments.hpp"
#include "api/exact/state.hpp"
#include "api/exact/stored_form.hpp"
#include "api/guard.hpp"
#include "cuda/backend.hpp"

namespace warpfold::detail {
namespace {

// An empty accumulator like `sum`, on the CPU. Its planes take no memory until they are used.
class host_state {
 public:
  explicit host_state(const exact_state& sum)
      : words_(static_cast<std::int64_t*>(std::calloc(sum.word_count(), sizeof(std::int64_t))), std::free),
        state(sum) {
    if (words_ == nullptr)
      fail(status::out_of_memory, "a copy of the accumulator needs ", sum.size_bytes(), " bytes");
    state.words = words_.get();
    state.device = device_id::cpu();
  }

 private:
  std::unique_ptr<std::int64_t, void (*)(void*)> words_;

 public:
  exact_state state;
};

// Copies the flags and the planes that are in use to an empty accumulator, and waits. One of the two is on a
// GPU.
void copy_used_words(const exact_state& to, const exact_state& from) {
  const exact_state& on_gpu = on_cpu(to) ? from : to;
  const auto copy = [&](std::int64_t first, std::int64_t count) {
    gpu::copy(on_gpu.device.index, to.words + first, from.words + first, count * sizeof(std::int64_t),
              on_gpu.stream);
  };
  const int words = to.format().words();
  copy(0, words);
  const exact::field field = (on_cpu(to) ? to : from).field();
  for (int i = 0; !to.is_single() && i < words; ++i) {
    if (field.uses(i)) copy(words + i * field.cells, field.cells);
  }
  gpu::synchronize(on_gpu.device.index, on_gpu.stream);
}

void save_state(const exact_state& sum, void* bytes, std::size_t capacity, std::size_t* size) {
  require_pointer(size, "size");
  std::optional<host_state> copy;
  if (!on_cpu(sum) && (bytes != nullptr || !sum.is_single())) copy_used_words(copy.emplace(sum).state, sum);
  const stored_writer writer(copy ? copy->state : sum);
  if (bytes != nullptr) {
    if (capacity < writer.size()) {
      fail(status::invalid_argument, "capacity is ", capacity, " bytes, but the stored state takes ",
           writer.size(), "; give it that many");
    }
    writer.write(static_cast<std::uint8_t*>(bytes));
  }
  *size = writer.size();
}

stored_reader checked_stored(const void* bytes, std::size_t size) {
  if (size > 0) require_pointer(bytes, "bytes");
  return stored_reader({static_cast<const std::uint8_t*>(bytes), size});
}

void load_state(const exact_state& sum, const stored_reader& stored) {
  require_alike(sum, stored.description(), "the stored state");
  std::optional<host_state> copy;
  if (!on_cpu(sum)) copy.emplace(sum);
  reset_state(sum);
  stored.read(copy ? copy->state : sum);
  if (copy) copy_used_words(sum, copy->state);
}

}  // namespace
}  // namespace warpfold::detail

wf_status wf_exact_field_save(const wf_exact_field* field, void* bytes, size_t capacity, size_t* size,
                              void* stream) {
  using namespace warpfold::detail;
  return guarded([&] { save_state(checked_state(field, stream), bytes, capacity, size); });
}

wf_status wf_exact_field_load(const wf_exact_field* field, const void* bytes, size_t size, void* stream) {
  using namespace warpfold::detail;
  return guarded([&] {
    const exact_state sum = checked_state(field, stream);
    load_state(sum, checked_stored(bytes, size));
  });
}

wf_status wf_exact_field_describe(const void* bytes, size_t size, wf_exact_field* field, int64_t* shape) {
  using namespace warpfold::detail;
  return guarded([&] {
    require_pointer(field, "field");
    require_pointer(shape, "shape");
    const exact_state stored = checked_stored(bytes, size).description();
    field->kind = static_cast<wf_exact_kind>(stored.kind);
    field->dtype = static_cast<wf_dtype>(stored.type);
    field->rank = stored.shape.size();
    field->shape = shape;
    std::ranges::copy(stored.shape, shape);
  });
}

wf_status wf_exact_save(const wf_exact_sum* sum, void* bytes, size_t capacity, size_t* size, void* stream) {
  return wf_exact_field_save(warpfold::detail::single_field(sum), bytes, capacity, size, stream);
}

wf_status wf_exact_load(const wf_exact_sum* sum, const void* bytes, size_t size, void* stream) {
  return wf_exact_field_load(warpfold::detail::single_field(sum), bytes, size, stream);
}

wf_status wf_exact_describe(const void* bytes, size_t size, wf_exact_kind* kind, wf_dtype* dtype) {
  using namespace warpfold::detail;
  return guarded([&] {
    require_pointer(kind, "kind");
    require_pointer(dtype, "dtype");
    const exact_state stored = checked_stored(bytes, size).description();
    if (!stored.is_single()) {
      fail(warpfold::status::invalid_argument, "the stored state has shape ",
           warpfold::to_string(stored.shape), "; read it with wf_exact_field_describe");
    }
    *kind = static_cast<wf_exact_kind>(stored.kind);
    *dtype = static_cast<wf_dtype>(stored.type);
  });
}
