#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tilesolve/errors.hpp"
#include "tilesolve/matrix.hpp"
#include "tilesolve/types.hpp"

namespace tilesolve {

namespace detail {
class Engine;
}

/// Starpu spreads matrices over the ranks of an MPI job, which then stand for the devices. Every
/// rank makes the same calls. It is never chosen automatically.
enum class Backend { Auto, Cuda, Cpu, Starpu };

/// Tile (i, j) belongs to the device in row i % rows and column j % cols of the grid.
struct Grid {
  int rows = 1;
  int cols = 1;
};

struct ContextOptions {
  Backend backend = Backend::Auto;
  /// CUDA device ids, filling the grid row by row. An id may repeat. Default: the visible GPUs, of
  /// which a small matrix takes only the first few, unless `grid` is set.
  std::vector<int> devices{};
  /// Default: the squarest grid over the devices. On GPUs, a lower triangle then has it turned.
  std::optional<Grid> grid{};
  /// The most bytes to use on each device. Default: what is free, less a margin.
  std::optional<std::size_t> device_memory{};
};

/// Totals since the context was made.
struct Statistics {
  Index tasks = 0;                    ///< kernels and copies
  std::size_t bytes_copied = 0;       ///< between devices of the grid
  std::size_t host_bytes_copied = 0;  ///< between the host and the devices, both ways
  std::size_t peak_device_bytes = 0;  ///< most memory held for tiles on any one device
};

struct Gpu {
  std::string name;
  std::size_t memory_bytes = 0;
  int compute_capability = 0;  ///< 90 for 9.0
};

/// By device id. Throws DeviceError, with the reason, if there is none.
TILESOLVE_API std::vector<Gpu> visible_gpus();

/// For bug reports: the version, back ends, cards and libraries, and why any is missing. It starts
/// CUDA. The text is for people, and may change.
TILESOLVE_API std::string configuration();

/// A handle to a set of devices, with their streams, library handles and memory.
/// Copies share them. Use a context and its matrices from one thread at a time.
class TILESOLVE_API Context {
 public:
  /// Every visible GPU, or the CPU if there is none.
  Context();
  explicit Context(const ContextOptions& options);

  /// Never Auto.
  [[nodiscard]] Backend backend() const;
  [[nodiscard]] Grid grid() const;
  /// This process's place in an MPI job, and 0 on the back ends that have none.
  [[nodiscard]] int rank() const;
  /// One line: which back end this is, and why.
  [[nodiscard]] std::string description() const;
  [[nodiscard]] Statistics statistics() const;
  /// The real floating-point operations finished so far, for a progress bar. Unlike the other
  /// members, any thread may call it, also while a call is running.
  [[nodiscard]] double completed_flops() const;

  /// A rows x cols matrix with unset values, spread over the devices, or on the host if they lack
  /// the room. A tile size of 0 chooses one for this machine.
  [[nodiscard]] Matrix allocate(Index rows, Index cols, Precision precision, Index tile_size = 0);

  /// Likewise, but n x n and with only one triangle stored.
  [[nodiscard]] Matrix allocate_triangle(Index n, Precision precision, Uplo uplo = Uplo::Lower,
                                         Index tile_size = 0);

  /// The caller's column-major array, in host or GPU memory. Results go to that array.
  /// @param[in,out] data rows x cols. It must outlive the matrix. Writing the matrix writes it.
  /// @param ld How many entries apart its columns are: at least `rows`.
  /// @param tile_size 0 chooses one.
  template <Element T>
  [[nodiscard]] Matrix wrap(T* data, Index rows, Index cols, Index ld, Index tile_size = 0) {
    return wrap_array(data, precision_of<T>, rows, cols, ld, tile_size);
  }

  /// The same for a row-major array, whose rows are `ld` entries apart: at least `cols`.
  template <Element T>
  [[nodiscard]] Matrix wrap_row_major(T* data, Index rows, Index cols, Index ld,
                                      Index tile_size = 0) {
    return wrap_rows(data, precision_of<T>, rows, cols, ld, tile_size);
  }

  /// The same two, for a precision that is known only at run time.
  [[nodiscard]] Matrix wrap(void* data, Precision precision, Index rows, Index cols, Index ld,
                            Index tile_size = 0) {
    return wrap_array(data, precision, rows, cols, ld, tile_size);
  }
  [[nodiscard]] Matrix wrap_row_major(void* data, Precision precision, Index rows, Index cols,
                                      Index ld, Index tile_size = 0) {
    return wrap_rows(data, precision, rows, cols, ld, tile_size);
  }

  /// Later calls behave as if they ran on this cudaStream_t: after what it holds, and before what
  /// it gets next. It must live until it is replaced, or the last call. Null, as at first, is the
  /// legacy default stream. The CPU back end ignores it.
  void set_stream(void* cuda_stream);

  /// For later calls. At first it is what TILESOLVE_ARITHMETIC says, or else Auto.
  void set_arithmetic(Arithmetic arithmetic);
  /// Residues if any product has used them since the arithmetic was last set, and otherwise Native.
  [[nodiscard]] Arithmetic arithmetic_used() const;

  /// While it works, a call asks `should_stop` on the calling thread, some twenty times a second,
  /// and throws Interrupted if that returns true or throws. A GPU then gets its work only half a
  /// second ahead. The function must not use this context. An empty one ends this.
  void set_interrupt(std::function<bool()> should_stop);

  /// With a handler, cholesky, posv, invert, factor_of_inverse, solve_mixed, getrf, gesv, Lu, and
  /// Cholesky::extend look for the doubts that Warning lists, and call it for each before they
  /// return. If it throws, so do they. It must not use this context. An empty one, as at first,
  /// ends this.
  void set_warning_handler(std::function<void(const Warning&)> handler);

  /// Finishes all work that has been started, and throws its first error.
  void wait() const;

  /// Calls `work`, and waits. If either throws, so does this, with the first error; the context is
  /// then idle, and keeps no error for a later call.
  void run_to_end(const std::function<void()>& work) const;

  /// Calls `work`. If that throws on any rank of an MPI job, the others' next call to the library
  /// throws too, and this throws the same Error on all of them.
  void together(const std::function<void()>& work) const;

 private:
  friend struct detail::Internals;

  explicit Context(std::shared_ptr<detail::Engine> engine);
  Matrix wrap_array(void* data, Precision precision, Index rows, Index cols, Index ld,
                    Index tile_size);
  Matrix wrap_rows(void* data, Precision precision, Index rows, Index cols, Index ld,
                   Index tile_size);

  std::shared_ptr<detail::Engine> engine_;
};

}  // namespace tilesolve
