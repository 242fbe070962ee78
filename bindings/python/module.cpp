// tilesolve._native: the library's calls, on arrays that Python has made ready. _native.pyi
// describes it.

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bindings/python/batches.hpp"
#include "bindings/python/buffer.hpp"
#include "bindings/python/general.hpp"
#include "bindings/python/session.hpp"
#include "bindings/python/xla.hpp"
#include "tilesolve/tilesolve.hpp"

namespace tilesolve::python {
namespace {

namespace nb = nanobind;

Uplo triangle(bool lower) { return lower ? Uplo::Lower : Uplo::Upper; }

void raise_in_python(const std::exception_ptr& error, void* /*payload*/) {
  const auto error_class = [](const char* name) -> nb::object {
    return nb::module_::import_("tilesolve._errors").attr(name);
  };
  try {
    std::rethrow_exception(error);
  } catch (const NotPositiveDefinite& failure) {
    const nb::object type = error_class("NotPositiveDefinite");
    PyErr_SetObject(type.ptr(), type(failure.what(), failure.info() - 1).ptr());
  } catch (const NumericalError& failure) {
    PyErr_SetString(error_class("LinAlgError").ptr(), failure.what());
  } catch (const InvalidArgument& failure) {
    PyErr_SetString(PyExc_ValueError, failure.what());
  } catch (const OutOfMemory& failure) {
    PyErr_SetString(PyExc_MemoryError, failure.what());
  }
}

void bind_warning(nb::module_& module) {
  nb::class_<Warning>(module, "Doubt")
      .def_prop_ro("is_singular",
                   [](const Warning& self) { return self.kind == Warning::Kind::NearlySingular; })
      .def_ro("column", &Warning::column)
      .def_ro("message", &Warning::message);
}

void bind_session(nb::class_<Session>& session) {
  session
      .def(
          "__init__",
          [](Session* self, bool cpu, const std::vector<int>& devices,
             std::optional<std::size_t> device_memory, std::optional<Arithmetic> arithmetic) {
            new (self) Session({.backend = cpu ? Backend::Cpu : Backend::Auto,
                                .devices = devices,
                                .device_memory = device_memory},
                               arithmetic);
          },
          nb::arg("cpu"), nb::arg("devices"), nb::arg("device_memory").none(),
          nb::arg("arithmetic").none())
      .def_prop_ro("on_gpu", &Session::on_gpu)
      .def("take_warnings", &Session::take_warnings)
      .def(
          "rcond",
          [](Session& self, Stream stream, const MatrixView& factor, bool lower,
             std::optional<double> norm_of_a) {
            return result_of(self, stream, [&](Context& context) {
              const auto adopted = Cholesky::from_factor(factor.whole(context), triangle(lower));
              return norm_of_a ? adopted.rcond(*norm_of_a) : adopted.rcond();
            });
          },
          nb::arg(), nb::arg(), nb::arg(), nb::arg().none())
      .def("warn_if_singular",
           [](Session& self, Stream stream, const MatrixView& factor, bool lower) {
             self.run(stream, [&](Context& context) {
               Cholesky::from_factor(factor.whole(context), triangle(lower)).warn_if_singular();
             });
           })
      .def("inverse_diagonal",
           [](Session& self, Stream stream, const MatrixView& factor, bool lower) {
             return result_of(self, stream, [&](Context& context) {
               const auto adopted = Cholesky::from_factor(factor.whole(context), triangle(lower));
               return adopted.inverse_diagonal();
             });
           })
      .def("norm", [](Session& self, Stream stream, const MatrixView& a, bool lower) {
        return result_of(self, stream, [&](Context& context) {
          return norm(Norm::One, triangle(lower), a.whole(context));
        });
      });
}

}  // namespace
}  // namespace tilesolve::python

NB_MODULE(_native, module) {
  using namespace tilesolve::python;
  nanobind::set_leak_warnings(false);  // a cached session may well last as long as the process
  nanobind::register_exception_translator(raise_in_python);
  bind_buffer(module);
  bind_warning(module);
  nanobind::enum_<tilesolve::Arithmetic>(module, "Arithmetic")
      .value("auto", tilesolve::Arithmetic::Auto)
      .value("native", tilesolve::Arithmetic::Native)
      .value("residues", tilesolve::Arithmetic::Residues);
  nanobind::class_<Session> session(module, "Session");
  bind_session(session);
  bind_batches(module, session);
  bind_general(module, session);
  bind_xla(module);
  module.def("stop_workers", stop_workers);
  module.def("configuration", tilesolve::configuration);
  module.def("version", tilesolve::version);
}
