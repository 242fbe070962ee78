#pragma once

#include <memory>
#include <utility>

#include "tiles/runtime/engine.hpp"
#include "tilesolve/context.hpp"
#include "tilesolve/matrix.hpp"

namespace tilesolve::detail {

/// The state behind a Matrix.
struct MatrixState {
  MatrixState(std::shared_ptr<Engine> its_engine, std::shared_ptr<Storage> its_storage,
              bool is_row_major)
      : engine(std::move(its_engine)), storage(std::move(its_storage)), row_major(is_row_major) {}
  MatrixState(const MatrixState&) = delete;
  MatrixState& operator=(const MatrixState&) = delete;
  ~MatrixState() { engine->drain(); }

  std::shared_ptr<Engine> engine;
  std::shared_ptr<Storage> storage;
  /// The storage holds the transpose.
  bool row_major;
};

/// Access to the private members of Context and Matrix.
struct Internals {
  static const std::shared_ptr<Engine>& engine(const Context& context);
  static const MatrixState& state(const Matrix& matrix);

  static Context make_context(std::shared_ptr<Engine> engine) { return Context(std::move(engine)); }
  static Matrix make_matrix(std::shared_ptr<Engine> engine, std::shared_ptr<Storage> storage,
                            bool row_major = false) {
    return Matrix(std::make_shared<MatrixState>(std::move(engine), std::move(storage), row_major));
  }
};

inline Engine& engine_of(const Context& context) { return *Internals::engine(context); }
inline Engine& engine_of(const Matrix& matrix) { return *Internals::state(matrix).engine; }
inline const Storage& storage_of(const Matrix& matrix) { return *Internals::state(matrix).storage; }
inline bool is_row_major(const Matrix& matrix) { return Internals::state(matrix).row_major; }

inline Block block_of(const Matrix& matrix) {
  const Block stored(storage_of(matrix));
  return is_row_major(matrix) ? transpose(stored) : stored;
}

/// Context::allocate, for any element type.
Matrix allocate_matrix(const Context& context, Index rows, Index cols, ElementType type,
                       Part stored, Index tile_size);

/// The same storage, in the other order.
inline Matrix transposed(const Matrix& matrix) {
  const MatrixState& state = Internals::state(matrix);
  return Internals::make_matrix(state.engine, state.storage, !state.row_major);
}

/// Runs the tasks that `emit(flow)` emits, where `matrix` is.
template <class Emit>
void run_flow(const Matrix& matrix, Emit emit) {
  Flow flow;
  emit(flow);
  engine_of(matrix).run(std::move(flow));
}

}  // namespace tilesolve::detail
