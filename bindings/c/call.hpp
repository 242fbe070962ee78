#pragma once

#include <functional>
#include <new>

#include "tilesolve/context.hpp"
#include "tilesolve/errors.hpp"
#include "tilesolve/jitter.hpp"
#include "tilesolve/tilesolve.h"

// What the C functions share: checks of their arguments, and a status in place of an exception.

struct tilesolve_context {
  tilesolve::Context context;
  tilesolve::Index tile_size = 0;
  tilesolve::Jitter jitter{};
  double fixed_jitter = 0;
  double jitter_used = 0;
  std::function<void(const tilesolve::Warning&)> warning_handler{};
};

namespace tilesolve::c_api {

/// Sets this thread's last error, and returns `status`.
int conclude(int status, const char* message, Index info = 0);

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

[[noreturn]] void refuse_null(const char* name);

template <class T>
T& required(T* pointer, const char* name) {
  if (pointer == nullptr) refuse_null(name);
  return *pointer;
}

template <class T>
void set_if_wanted(T* result, T value) {
  if (result != nullptr) *result = value;
}

/// Refuses a constant that is not from `first` to `last`.
int position_in_enum(int constant, int first, int last, const char* kind);

Precision precision_from(int constant);
bool is_row_major(int layout);
Uplo uplo_from(int constant);

/// The arguments with which every routine begins.
struct Call {
  tilesolve_context* context;
  int precision;
  int layout;

  /// The caller's array. An error names it.
  [[nodiscard]] Matrix wrap(const char* name, const void* data, Index rows, Index cols,
                            Index ld) const;

  /// Runs `routine` to its end.
  template <class Routine>
  [[nodiscard]] int run(Routine routine) const noexcept {
    return status_of(
        [&] { required(context, "context").context.run_to_end([&] { routine(*this); }); });
  }
};

}  // namespace tilesolve::c_api
