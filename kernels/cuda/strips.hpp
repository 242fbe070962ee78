#pragma once

#include "kernels/cuda/launch.hpp"
#include "kernels/cuda/triangles.hpp"
#include "kernels/cuda/vendor_panels.hpp"
#include "kernels/panels.hpp"

namespace tilesolve::detail::gpu {

/// LU and QR of a panel, with what its halving needs beside BLAS.
template <Element T>
class Strips : public Triangles<T> {
 public:
  explicit Strips(Stream& stream) : Triangles<T>(stream), stream_(stream) {}

  void getrf(const LuPanel& panel) {
    const bool is_faster = panel.a.rows <= tuning::tallest_cusolver_lu(precision_of<T>) &&
                           panel.a.cols >= tuning::narrowest_cusolver_lu;
    if (is_faster || !has_threads_for(stream_, panel.a)) return cusolver_getrf(stream_, panel);
    panels::getrf(*this, panel, lu_strip_width(sizeof(T)));
  }

  void geqrf(const QrPanel& panel) {
    if (!has_threads_for(stream_, panel.a)) return cusolver_geqrf(stream_, panel);
    panels::geqrf(*this, panel, qr_strip_width(is_complex(precision_of<T>)));
  }

  void getrf_strip(const LuPanel& panel, Strip strip) { gpu::getrf_strip(stream_, panel, strip); }
  void geqrf_strip(const QrPanel& panel, Strip strip) { gpu::geqrf_strip(stream_, panel, strip); }
  void scale_rows(bool conjugates, const View& tau, const View& a) {
    gpu::scale_rows(stream_, conjugates, tau, a);
  }
  void copy_upper(const View& source, const View& target) {
    lacpy(stream_, Part::Upper, Outside::Keep, source, target);
  }

 private:
  Stream& stream_;
};

}  // namespace tilesolve::detail::gpu
