#include "bindings/python/general.hpp"

#include <nanobind/stl/complex.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include <complex>
#include <utility>

#include "bindings/python/buffer.hpp"
#include "tilesolve/lu.hpp"
#include "tilesolve/qr.hpp"
#include "tilesolve/routines.hpp"

namespace tilesolve::python {
namespace {

using SignAndLog = std::pair<std::complex<double>, double>;

std::unique_ptr<LuFactors> lu_of_view(const std::shared_ptr<Session>& session, Stream stream,
                                      const MatrixView& a, bool pivoting) {
  return std::make_unique<LuFactors>(session, result_of(*session, stream, [&](Context& context) {
                                       return Lu(a.whole(context),
                                                 pivoting ? Pivoting::Partial : Pivoting::None);
                                     }));
}

std::unique_ptr<LuFactors> adopted_lu(const std::shared_ptr<Session>& session, Stream stream,
                                      const MatrixView& factors, const std::vector<Index>& ipiv) {
  return std::make_unique<LuFactors>(session, result_of(*session, stream, [&](Context& context) {
                                       return Lu::from_factors(factors.whole(context), ipiv);
                                     }));
}

// `a` holds the factors: these, or a copy of them.
void bind_lu_factors(nanobind::module_& module) {
  nanobind::class_<LuFactors>(module, "LuFactors")
      .def_prop_ro("ipiv", [](const LuFactors& self) { return self.get().ipiv(); })
      .def("getrs",
           [](const LuFactors& self, Stream stream, int op, const MatrixView& a,
              const MatrixView& b) {
             self.session().run(stream, [&](Context& context) {
               getrs(static_cast<Op>(op), a.whole(context), self.get().ipiv(), b.whole(context));
             });
           })
      .def("getri",
           [](const LuFactors& self, Stream stream, const MatrixView& a) {
             self.session().run(
                 stream, [&](Context& context) { getri(a.whole(context), self.get().ipiv()); });
           })
      .def("slogdet",
           [](const LuFactors& self, Stream stream) {
             return result_of(self.session(), stream, [&](Context& /*context*/) {
               const Determinant determinant = self.get().log_determinant();
               return SignAndLog(determinant.sign, determinant.log_magnitude);
             });
           })
      .def("rcond", [](const LuFactors& self, Stream stream, double norm_of_a) {
        return result_of(self.session(), stream,
                         [&](Context& /*context*/) { return self.get().rcond(norm_of_a); });
      });
}

void bind_qr(nanobind::class_<Session>& session) {
  using View = const MatrixView&;
  session
      .def("geqrf",
           [](Session& self, Stream stream, View a, View tau) {
             self.run(stream,
                      [&](Context& context) { geqrf(a.whole(context), tau.whole(context)); });
           })
      .def("unmqr",
           [](Session& self, Stream stream, bool adjoint, View a, View tau, View c) {
             self.run(stream, [&](Context& context) {
               unmqr(Side::Left, adjoint ? Op::ConjTrans : Op::NoTrans, a.whole(context),
                     tau.whole(context), c.whole(context));
             });
           })
      .def("ungqr",
           [](Session& self, Stream stream, View a, View tau, View q) {
             self.run(stream, [&](Context& context) {
               ungqr(a.whole(context), tau.whole(context), q.whole(context));
             });
           })
      .def("gels", [](Session& self, Stream stream, View a, View b, View x) {
        return result_of(self, stream, [&](Context& context) {
          return gels(a.whole(context), b.whole(context), x.whole(context));
        });
      });
}

}  // namespace

void bind_general(nanobind::module_& module, nanobind::class_<Session>& session) {
  bind_lu_factors(module);
  bind_qr(session);
  session.def("lu", lu_of_view)
      .def("adopt_lu", adopted_lu)
      .def("general_norm", [](Session& self, Stream stream, const MatrixView& a, bool of_entries) {
        return result_of(self, stream, [&](Context& context) {
          return norm(of_entries ? Norm::Max : Norm::One, a.whole(context));
        });
      });
}

}  // namespace tilesolve::python
