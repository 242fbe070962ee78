#pragma once

#include <memory>

#include "tiles/io/reader.hpp"

namespace tilesolve::io {

/// Shows a square file as an exactly Hermitian matrix, or refuses it.
struct HermitianFile {
  /// What an earlier pass found, in the precision that it used.
  struct Finding {
    Precision precision;
    bool triangles_are_equal;
  };

  void load(Uplo uplo, const Matrix& a, double jitter);
  void load_columns(Index first, const Matrix& columns, double jitter);

  std::unique_ptr<Reader> reader;
  std::optional<Uplo> trust;
  std::optional<Finding> finding{};
};

}  // namespace tilesolve::io
