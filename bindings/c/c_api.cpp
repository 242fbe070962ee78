#include <fmt/format.h>

#include <array>
#include <cstdio>
#include <new>

#include "tilesolve/cholesky.hpp"
#include "tilesolve/context.hpp"
#include "tilesolve/errors.hpp"
#include "tilesolve/routines.hpp"
#include "tilesolve/tilesolve.h"

struct tilesolve_context {
  tilesolve::Context context;
};

namespace tilesolve::c_api {
namespace {

// Of a fixed size, so that running out of memory can be reported.
thread_local std::array<char, 512> last_error{};
thread_local Index last_info = 0;

int conclude(int status, const char* message, Index info = 0) {
  std::snprintf(last_error.data(), last_error.size(), "%s", message);
  last_info = info;
  return status;
}

template <class Body>
int status_of(Body body) noexcept {
  try {
    body();
    return conclude(TILESOLVE_SUCCESS, "");
  } catch (const InvalidArgument& error) {
    return conclude(TILESOLVE_INVALID_ARGUMENT, error.what());
  } catch (const NotPositiveDefinite& error) {
    return conclude(TILESOLVE_NOT_POSITIVE_DEFINITE, error.what(), error.info());
  } catch (const Singular& error) {
    return conclude(TILESOLVE_SINGULAR, error.what(), error.info());
  } catch (const OutOfMemory& error) {
    return conclude(TILESOLVE_OUT_OF_MEMORY, error.what());
  } catch (const std::bad_alloc&) {
    return conclude(TILESOLVE_OUT_OF_MEMORY, "the host is out of memory");
  } catch (const DeviceError& error) {
    return conclude(TILESOLVE_DEVICE_ERROR, error.what());
  } catch (const std::exception& error) {
    return conclude(TILESOLVE_INTERNAL_ERROR, error.what());
  } catch (...) {
    return conclude(TILESOLVE_INTERNAL_ERROR, "an exception of an unknown type");
  }
}

template <class T>
T& required(T* pointer, const char* name) {
  if (pointer == nullptr) throw InvalidArgument(fmt::format("{} is null", name));
  return *pointer;
}

template <class T>
void set_if_wanted(T* result, T value) {
  if (result != nullptr) *result = value;
}

void require_in_enum(int constant, int first, int last, const char* kind) {
  if (constant < first || constant > last) {
    throw InvalidArgument(fmt::format("{0} is {1}, and must be of enum tilesolve_{0}: {2} to {3}",
                                      kind, constant, first, last));
  }
}

int position_in_enum(int constant, int first, int last, const char* kind) {
  require_in_enum(constant, first, last, kind);
  return constant - first;
}

// The arguments with which every routine begins.
struct Shape {
  tilesolve_context* context;
  int precision;
  int layout;
  int uplo;
  Index n;

  // The caller's array of n rows.
  [[nodiscard]] Matrix wrap(const char* name, const void* data, Index cols, Index ld) const {
    const int type =
        position_in_enum(precision, TILESOLVE_SINGLE, TILESOLVE_COMPLEX_DOUBLE, "precision");
    require_in_enum(layout, TILESOLVE_ROW_MAJOR, TILESOLVE_COLUMN_MAJOR, "layout");
    constexpr std::array wrappers{&Shape::wrap_as<float>, &Shape::wrap_as<double>,
                                  &Shape::wrap_as<std::complex<float>>,
                                  &Shape::wrap_as<std::complex<double>>};
    try {
      return (this->*wrappers[type])(const_cast<void*>(data), cols, ld);
    } catch (const InvalidArgument& error) {
      throw InvalidArgument(fmt::format("{}: {}", name, error.what()));
    }
  }

  template <Element T>
  [[nodiscard]] Matrix wrap_as(void* data, Index cols, Index ld) const {
    T* array = static_cast<T*>(data);
    return layout == TILESOLVE_ROW_MAJOR ? context->context.wrap_row_major(array, n, cols, ld)
                                         : context->context.wrap(array, n, cols, ld);
  }
};

// Runs `routine(uplo, a)` to its end.
template <class Routine>
int on_triangle(const Shape& shape, const void* a, Index lda, Routine routine) noexcept {
  const int status = status_of([&] {
    const Context& context = required(shape.context, "context").context;
    require_in_enum(shape.uplo, TILESOLVE_UPPER, TILESOLVE_LOWER, "uplo");
    const Matrix matrix = shape.wrap("A", a, shape.n, lda);
    routine(shape.uplo == TILESOLVE_LOWER ? Uplo::Lower : Uplo::Upper, matrix);
    context.wait();
  });
  try {
    if (status != TILESOLVE_SUCCESS && shape.context != nullptr) shape.context->context.wait();
  } catch (...) {
    // What a failed call left behind would otherwise be blamed on the next.
  }
  return status;
}

// Runs `routine(uplo, a, b)` to its end.
template <class Routine>
int on_system(const Shape& shape, Index nrhs, const void* a, Index lda, void* b, Index ldb,
              Routine routine) noexcept {
  return on_triangle(shape, a, lda, [&](Uplo uplo, const Matrix& matrix) {
    routine(uplo, matrix, shape.wrap("B", b, nrhs, ldb));
  });
}

}  // namespace
}  // namespace tilesolve::c_api

using namespace tilesolve;
using namespace tilesolve::c_api;

const char* tilesolve_version() { return version(); }
const char* tilesolve_last_error() { return last_error.data(); }
int64_t tilesolve_last_info() { return last_info; }

int tilesolve_create(tilesolve_context** context, int backend, const int* devices,
                     int64_t device_count, int64_t device_memory) {
  return status_of([&] {
    required(context, "context") = nullptr;
    constexpr std::array backends{Backend::Auto, Backend::Cuda, Backend::Cpu};
    ContextOptions options{
        backends[position_in_enum(backend, TILESOLVE_AUTO, TILESOLVE_CPU, "backend")]};
    if (device_count < 0 || device_count > 64) {
      throw InvalidArgument(fmt::format("device_count is {}, and must be 0 to 64", device_count));
    }
    if (device_memory < 0) {
      throw InvalidArgument(fmt::format("device_memory cannot be {}", device_memory));
    }
    if (device_count > 0)
      options.devices.assign(&required(devices, "devices"), devices + device_count);
    if (device_memory > 0) options.device_memory = device_memory;
    *context = new tilesolve_context{Context(options)};
  });
}

void tilesolve_destroy(tilesolve_context* context) { delete context; }

int tilesolve_get_backend(const tilesolve_context* context, int* backend) {
  return status_of([&] {
    const bool on_gpu = required(context, "context").context.backend() == Backend::Cuda;
    required(backend, "backend") = on_gpu ? TILESOLVE_CUDA : TILESOLVE_CPU;
  });
}

int tilesolve_set_stream(tilesolve_context* context, void* stream) {
  return status_of([&] { required(context, "context").context.set_stream(stream); });
}

int tilesolve_potrf(tilesolve_context* context, int precision, int layout, int uplo, int64_t n,
                    void* a, int64_t lda, double* log_determinant, double* rcond) {
  return on_triangle({context, precision, layout, uplo, n}, a, lda,
                     [&](Uplo triangle, const Matrix& matrix) {
                       const Cholesky factor = cholesky(matrix, triangle);
                       if (rcond != nullptr) *rcond = factor.rcond();
                       set_if_wanted(log_determinant, factor.log_determinant());
                     });
}

int tilesolve_potrs(tilesolve_context* context, int precision, int layout, int uplo, int64_t n,
                    int64_t nrhs, const void* factor, int64_t lda, void* b, int64_t ldb) {
  return on_system({context, precision, layout, uplo, n}, nrhs, factor, lda, b, ldb, potrs);
}

int tilesolve_posv(tilesolve_context* context, int precision, int layout, int uplo, int64_t n,
                   int64_t nrhs, void* a, int64_t lda, void* b, int64_t ldb) {
  return on_system({context, precision, layout, uplo, n}, nrhs, a, lda, b, ldb, posv);
}

int tilesolve_potri(tilesolve_context* context, int precision, int layout, int uplo, int64_t n,
                    void* factor, int64_t lda) {
  return on_triangle({context, precision, layout, uplo, n}, factor, lda, potri);
}

int tilesolve_invert(tilesolve_context* context, int precision, int layout, int uplo, int64_t n,
                     void* a, int64_t lda, double* log_determinant) {
  return on_triangle({context, precision, layout, uplo, n}, a, lda,
                     [&](Uplo triangle, const Matrix& matrix) {
                       set_if_wanted(log_determinant, invert(matrix, triangle).log_determinant);
                     });
}

int tilesolve_factor_of_inverse(tilesolve_context* context, int precision, int layout, int uplo,
                                int64_t n, void* a, int64_t lda, double* log_determinant) {
  return on_triangle(
      {context, precision, layout, uplo, n}, a, lda, [&](Uplo triangle, const Matrix& matrix) {
        set_if_wanted(log_determinant, -factor_of_inverse(matrix, triangle).log_determinant());
      });
}

int tilesolve_posv_mixed(tilesolve_context* context, int precision, int layout, int uplo, int64_t n,
                         int64_t nrhs, void* a, int64_t lda, void* b, int64_t ldb, int* fell_back) {
  return on_system({context, precision, layout, uplo, n}, nrhs, a, lda, b, ldb,
                   [&](Uplo triangle, const Matrix& matrix, const Matrix& rhs) {
                     set_if_wanted(fell_back, solve_mixed(matrix, rhs, triangle).fell_back ? 1 : 0);
                   });
}
