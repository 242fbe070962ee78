#include "bindings/python/xla.hpp"
#include "tilesolve/errors.hpp"

namespace tilesolve::python {

void bind_xla(nanobind::module_& module) {
  module.def("xla_handler", [](bool /*on_gpu*/) {
    throw Error("this tilesolve was built where jaxlib was not installed, so JAX cannot trace it");
  });
  module.def("drop_xla_contexts", [] {});
}

}  // namespace tilesolve::python
