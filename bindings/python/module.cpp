// tilesolve._native: the library's calls on single matrices, in place. _native.pyi describes it.

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <variant>

#include "bindings/python/general.hpp"
#include "bindings/python/matrix_view.hpp"
#include "bindings/python/session.hpp"
#include "tilesolve/tilesolve.hpp"

namespace tilesolve::python {
namespace {

namespace nb = nanobind;

using Factor = Retained<Cholesky>;

// An amount, or the untouched copy of the matrix from which an automatic jitter retries.
using JitterRequest = std::variant<double, MatrixView*>;

// Retries from the caller's array, so that a matrix on a GPU needs no backup on the host.
class RequestedJitter final : public Source {
 public:
  explicit RequestedJitter(JitterRequest request) : request_(request) {}

  [[nodiscard]] Jitter get() const {
    const double* amount = std::get_if<double>(&request_);
    return amount != nullptr ? Jitter::fixed(*amount) : Jitter::automatic(*this);
  }

  void load(Uplo uplo, const Matrix& a) const override {
    Context context = a.context();
    lacpy(uplo, std::get<MatrixView*>(request_)->whole(context), a);
  }

  void load_columns(Index /*first*/, const Matrix& /*columns*/) const override {
    throw InvalidArgument("a jitter's source holds one triangle, and has no whole columns");
  }

 private:
  JitterRequest request_;
};

Uplo triangle(bool lower) { return lower ? Uplo::Lower : Uplo::Upper; }

double invert_view(Session& session, Stream stream, const MatrixView& a, bool lower,
                   JitterRequest jitter) {
  return result_of(session, stream, [&](Context& context) {
    return invert(a.whole(context), triangle(lower), RequestedJitter(jitter).get()).jitter;
  });
}

std::unique_ptr<Factor> factor_view(const std::shared_ptr<Session>& session, Stream stream,
                                    const MatrixView& a, bool lower, JitterRequest jitter,
                                    bool of_inverse) {
  return std::make_unique<Factor>(
      session, result_of(*session, stream, [&](Context& context) {
        const RequestedJitter requested(jitter);
        return of_inverse ? factor_of_inverse(a.whole(context), triangle(lower), requested.get())
                          : cholesky(a.whole(context), triangle(lower), requested.get());
      }));
}

std::tuple<double, Index, bool> solve_views_mixed(Session& session, Stream stream,
                                                  const MatrixView& a, bool lower,
                                                  JitterRequest jitter, const MatrixView& b) {
  const MixedSolution solution = result_of(session, stream, [&](Context& context) {
    return solve_mixed(a.whole(context), b.whole(context), triangle(lower),
                       RequestedJitter(jitter).get());
  });
  return {solution.jitter, solution.iterations, solution.fell_back};
}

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

void bind_arrays(nb::module_& module) {
  struct Imported {
    Buffer buffer;
  };
  nb::class_<MatrixView>(module, "Matrix");  // NOLINT(bugprone-unused-raii): it registers
  nb::class_<Imported>(module, "Buffer")
      .def(nb::init<Buffer>())
      .def_prop_ro(
          "address",
          [](const Imported& self) { return reinterpret_cast<std::uintptr_t>(self.buffer.data()); })
      .def_prop_ro("strides",
                   [](const Imported& self) {
                     const std::int64_t* strides = self.buffer.stride_ptr();
                     return std::vector<Index>(strides, strides + self.buffer.ndim());
                   })
      .def("matrix", [](const Imported& self, Index offset, Index ld, bool row_major) {
        return MatrixView(self.buffer, offset, ld, row_major);
      });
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
      .def("invert", invert_view)
      .def("factor", factor_view)
      .def("solve_mixed", solve_views_mixed)
      .def("potrs",
           [](Session& self, Stream stream, const MatrixView& a, bool lower, const MatrixView& b) {
             self.run(stream, [&](Context& context) {
               const Matrix factor = a.whole(context);
               const Matrix solution = b.whole(context);
               potrs(triangle(lower), factor, solution);
               context.wait();
             });
           })
      .def("potri",
           [](Session& self, Stream stream, const MatrixView& a, bool lower) {
             self.run(stream, [&](Context& context) {
               const Matrix factor = a.whole(context);
               potri(triangle(lower), factor);
               context.wait();
             });
           })
      .def("mirror",
           [](Session& self, Stream stream, const MatrixView& a, bool lower) {
             self.run(stream, [&](Context& context) { mirror(triangle(lower), a.whole(context)); });
           })
      .def("clear_other_triangle",
           [](Session& self, Stream stream, const MatrixView& a, bool lower) {
             self.run(stream, [&](Context& context) {
               laset(triangle(!lower), 0, 0, a.off_diagonal(context, triangle(!lower)));
             });
           })
      .def("norm", [](Session& self, Stream stream, const MatrixView& a, bool lower) {
        return result_of(self, stream, [&](Context& context) {
          return norm(Norm::One, triangle(lower), a.whole(context));
        });
      });
}

void bind_factor(nb::module_& module) {
  nb::class_<Factor>(module, "Factor")
      .def_prop_ro("logdet", [](const Factor& self) { return self.get().log_determinant(); })
      .def_prop_ro("jitter", [](const Factor& self) { return self.get().jitter(); })
      .def(
          "rcond",
          [](const Factor& self, Stream stream, std::optional<double> norm_of_a) {
            return result_of(self.session(), stream, [&](Context& /*context*/) {
              return norm_of_a ? self.get().rcond(*norm_of_a) : self.get().rcond();
            });
          },
          nb::arg("stream"), nb::arg("norm").none())
      .def("inverse_diagonal", [](const Factor& self, Stream stream) {
        return result_of(self.session(), stream,
                         [&](Context& /*context*/) { return self.get().inverse_diagonal(); });
      });
}

}  // namespace
}  // namespace tilesolve::python

NB_MODULE(_native, module) {
  using namespace tilesolve::python;
  nanobind::set_leak_warnings(false);  // a cached session may well last as long as the process
  nanobind::register_exception_translator(raise_in_python);
  bind_arrays(module);
  bind_warning(module);
  nanobind::enum_<tilesolve::Arithmetic>(module, "Arithmetic")
      .value("auto", tilesolve::Arithmetic::Auto)
      .value("native", tilesolve::Arithmetic::Native)
      .value("residues", tilesolve::Arithmetic::Residues);
  nanobind::class_<Session> session(module, "Session");
  bind_session(session);
  bind_factor(module);
  bind_general(module, session);
  module.def("stop_workers", stop_workers);
  module.def("configuration", tilesolve::configuration);
  module.def("version", tilesolve::version);
}
