#pragma once

#include <nanobind/nanobind.h>

#include "bindings/python/session.hpp"

namespace tilesolve::python {

/// Adds LU, QR and least squares.
void bind_general(nanobind::module_& module, nanobind::class_<Session>& session);

}  // namespace tilesolve::python
