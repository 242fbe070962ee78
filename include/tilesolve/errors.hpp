#pragma once

#include <stdexcept>
#include <string>

#include "tilesolve/types.hpp"

namespace tilesolve {

/// The base of every error that the library reports.
class TILESOLVE_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An argument, or the content of a file, cannot be used. No matrix operand has been changed.
class TILESOLVE_API InvalidArgument : public Error {
 public:
  using Error::Error;
};

/// The host or a device has too little memory. The message says how much is needed.
class TILESOLVE_API OutOfMemory : public Error {
 public:
  using Error::Error;
};

/// A GPU, its driver or a disk failed, or the GPU that was asked for is missing.
class TILESOLVE_API DeviceError : public Error {
 public:
  using Error::Error;
};

/// Context::set_interrupt's function asked for a stop. What was being written is left half done.
class TILESOLVE_API Interrupted : public Error {
 public:
  using Error::Error;
};

/// The values of the matrix rule the operation out. The context stays usable.
class TILESOLVE_API NumericalError : public Error {
 public:
  NumericalError(const std::string& message, Index info) : Error(message), info_(info) {}

  /// LAPACK's `info`: the first row or column that failed, counted from 1.
  [[nodiscard]] Index info() const { return info_; }

 private:
  Index info_;
};

/// A pivot of the Cholesky factorization was negative, zero, NaN or infinite.
class TILESOLVE_API NotPositiveDefinite : public NumericalError {
 public:
  using NumericalError::NumericalError;
};

/// A pivot of LU or a triangle's diagonal entry is zero, a least-squares matrix lacks full rank, or
/// the inverse overflows.
class TILESOLVE_API Singular : public NumericalError {
 public:
  using NumericalError::NumericalError;
};

/// A doubt about a result, which the call returns all the same. See Context::set_warning_handler.
struct Warning {
  enum class Kind {
    /// Rounding alone could make the matrix singular, whatever the units of its rows and columns.
    NearlySingular,
    /// An automatic jitter has changed a diagonal entry by more than a tenth.
    LargeJitter,
  };

  Kind kind;
  /// The one that depends on the others, or whose diagonal entry it is, counted from 1.
  Index column;
  std::string message;
};

}  // namespace tilesolve
