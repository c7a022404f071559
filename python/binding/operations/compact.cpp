// select and run_offsets. Without `out` each makes two passes: one to size its result, and one to fill it.
#include <cstdint>

#include "binding/call.hpp"
#include "binding/operations/operations.hpp"

namespace warpfold::python {
namespace {

std::int64_t read_count(call& arrays, const output_view& count) {
  std::int64_t value = 0;
  if (arrays.is_abstract()) return value;
  arrays.run([&] {
    detail::check(wf_copy({WF_CPU, 0}, &value, detail::to_c(count.device()), count.data(), sizeof(value),
                          arrays.stream()));
  });
  return value;
}

// `pass(output, count, options)` calls the library, which writes `extra` more results than it counts.
template <class Pass>
nb::object compact(call& arrays, const char* operation, nb::handle out, dtype type, int extra,
                   const Pass& pass) {
  const auto run_pass = [&](const output_view& output, const output_view& count) {
    select_options options = {.stream = arrays.stream()};
    arrays.run(options, [&] { pass(output, count, options); });
  };
  if (!out.is_none()) {
    const destination result = arrays.add_out(out, "out");
    const destination count = arrays.add_new(extents(), dtype::int64);
    run_pass(result.view, count.view);
    return nb::make_tuple(result.array, arrays.finish(count));
  }
  arrays.refuse_capture(operation, "give it out=");
  const destination count = arrays.add_new(extents(), dtype::int64);
  run_pass(output_view(nullptr, type, {0}, count.view.device()), count.view);
  const destination result = arrays.add_new({read_count(arrays, count.view) + extra}, type);
  run_pass(result.view, count.view);
  return arrays.finish(result);
}

nb::object select(nb::handle x, nb::handle mask, nb::handle out, nb::handle stream) {
  call arrays(x, "x", stream);
  const input_view kept = arrays.add(mask, "mask");
  return compact(arrays, "select", out, arrays.first().dtype(), 0,
                 [&](const output_view& output, const output_view& count, const select_options& options) {
                   warpfold::select(arrays.first(), kept, output, count, options);
                 });
}

nb::object run_offsets(nb::handle keys, nb::handle out, nb::handle stream) {
  call arrays(keys, "keys", stream);
  return compact(arrays, "run_offsets", out, dtype::int64, 1,
                 [&](const output_view& output, const output_view& count, const select_options& options) {
                   warpfold::run_offsets(arrays.first(), output, count, options);
                 });
}

}  // namespace

void define_compaction(nb::module_& module) {
  module.def("select", select, any("x"), any("mask"), any("out"), any("stream"));
  module.def("run_offsets", run_offsets, any("keys"), any("out"), any("stream"));
}

}  // namespace warpfold::python
