#pragma once

#include <nanobind/nanobind.h>

namespace tilesolve::python {

/// The handler that JAX's compiled programs call, through XLA's foreign function interface.
void bind_xla(nanobind::module_& module);

}  // namespace tilesolve::python
