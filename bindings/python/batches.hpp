#pragma once

#include <nanobind/nanobind.h>

#include "bindings/python/session.hpp"

namespace tilesolve::python {

/// Adds the calls on whole stacks of square matrices.
void bind_batches(nanobind::module_& module, nanobind::class_<Session>& session);

}  // namespace tilesolve::python
