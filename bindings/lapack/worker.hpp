#pragma once

#include "bindings/lapack/request.hpp"
#include "bindings/lapack/settings.hpp"

// The worker is a module, loaded privately by the first large call. Were the layer linked to
// libtilesolve, it would bring OpenBLAS into every process that preloads it, ahead of any BLAS
// that the program loads later.

/// Does a valid call and sets `info`, or returns false with the arrays unchanged.
extern "C" TILESOLVE_API bool tilesolve_lapack_work(const tilesolve::lapack::Request& request,
                                                    const tilesolve::lapack::Settings& settings,
                                                    int& info) noexcept;
