#pragma once

#include <filesystem>
#include <optional>

#include "tilesolve/tilesolve.hpp"

namespace tilesolve::app {

enum class Command { Invert, Factor, Solve, LeastSquares, Devices };

struct Options {
  Command command = Command::Invert;
  Index n = 1024;
  Index tile_size = 0;  // chosen for the machine
  std::optional<std::filesystem::path> input;
  std::optional<std::filesystem::path> output;
  TestMatrix::Kind matrix = TestMatrix::Kind::Hilbert;
  /// The generated matrix is a RandomMatrix instead.
  bool unsymmetric = false;
  /// LU or QR, rather than Cholesky.
  bool general = false;
  bool no_pivoting = false;
  std::optional<std::filesystem::path> pivots;
  std::optional<std::filesystem::path> rhs;
  TableFormat input_format;
  TableFormat rhs_format;
  double jitter = 0;
  bool automatic_jitter = false;
  bool diagonal = false;
  bool of_inverse = false;
  bool mixed = false;
  bool rcond = false;
  std::optional<Precision> precision;
  std::optional<Uplo> uplo;
  ContextOptions context;
  Arithmetic arithmetic = Arithmetic::Auto;
  std::optional<Index> repeat;
  bool check_inverse = true;
  bool check_solve = true;
  bool full_check = false;
  bool json = false;
  std::optional<std::filesystem::path> graph_file;
  std::optional<std::filesystem::path> timeline_file;
};

/// `potri` is `tilesolve invert`.
enum class Program { Potri, Tilesolve };

constexpr const char* name_of(Program program) {
  return program == Program::Potri ? "potri" : "tilesolve";
}

/// Reads the command line and the environment. Returns nothing if it has answered --help or
/// --version, and throws InvalidArgument for anything that it cannot use.
std::optional<Options> parse_options(Program program, int argc, const char* const* argv);

}  // namespace tilesolve::app
