// Each of these adds functions to warpfold._core. The package's public functions wrap them, and _core.pyi has
// their signatures.
#pragma once

#include "binding/errors.hpp"

namespace warpfold::python {

void define_reductions(nb::module_& module);
void define_groups(nb::module_& module);
void define_offset_checks(nb::module_& module);
void define_scans(nb::module_& module);
void define_recurrence(nb::module_& module);
void define_rows(nb::module_& module);
void define_matmul(nb::module_& module);
void define_compaction(nb::module_& module);
void define_accumulator(nb::module_& module);
void define_elementwise(nb::module_& module);
void define_xla_handler(nb::module_& module);

// An argument that may be any object, None included.
inline auto any(const char* name) { return nb::arg(name).none(); }

}  // namespace warpfold::python
