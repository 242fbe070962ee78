#include "tilesolve/context.hpp"

#include <fmt/format.h>

#include <limits>

#include "tiles/executors/cudastf/module.hpp"
#include "tiles/runtime/cluster_placer.hpp"
#include "tiles/runtime/internals.hpp"
#include "tilesolve/errors.hpp"

namespace tilesolve {
namespace {

using namespace detail;

// Offsets are 64-bit everywhere. Only a single dimension has to fit BLAS's integers.
constexpr Index longest_side = std::numeric_limits<int>::max() - 15;

void require_blas_range(const char* what, Index value) {
  if (value > longest_side) {
    throw InvalidArgument(fmt::format("{} is {}, and the limit is {}", what, value, longest_side));
  }
}

}  // namespace

Layout detail::make_layout(Engine& engine, Index rows, Index cols, ElementType type, Part stored,
                           Index tile_size) {
  if (rows < 0 || cols < 0) {
    throw InvalidArgument(fmt::format("a matrix cannot be {} x {}", rows, cols));
  }
  if (tile_size < 0) throw InvalidArgument(fmt::format("the tile size cannot be {}", tile_size));
  const Index side = std::max(rows, cols);
  if (tile_size == 0) tile_size = engine.placer().tile_size_for(side, type);
  const Index tile_rows = ceil_div(rows, tile_size);
  const Index tile_cols = ceil_div(cols, tile_size);
  if (std::max<Index>(tile_rows, 1) > max_tiles / std::max<Index>(tile_cols, 1)) {
    throw InvalidArgument(fmt::format(
        "a tile size of {0} gives {1} x {2} tiles, and the limit is {3} x {3}: make it at least "
        "{4}",
        tile_size, tile_rows, tile_cols, max_tiles_a_side, ceil_div(side, max_tiles_a_side)));
  }
  return {rows, cols, std::min(tile_size, longest_side), type, stored};
}

Matrix detail::allocate_matrix(const Context& context, Index rows, Index cols, ElementType type,
                               Part stored, Index tile_size) {
  Engine& engine = engine_of(context);
  const Layout layout = make_layout(engine, rows, cols, type, stored, tile_size);
  // A square matrix this large is left to be refused for the memory that it needs.
  if (rows != cols) require_blas_range("a side", std::max(rows, cols));
  std::shared_ptr<Storage> storage = engine.placer().allocate(layout);
  if (const Layout cut = engine.with_products(layout); tile_size == 0 && cut != layout) {
    // As one array, it can still be cut anew to suit the other operands of a routine.
    auto array = engine.placer().borrow(cut, storage->homes[0].data, storage->homes[0].ld);
    array->allocations = std::move(storage->allocations);
    storage = array;
  }
  return Internals::make_matrix(Internals::engine(context), storage);
}

const std::shared_ptr<Engine>& Internals::engine(const Context& context) {
  if (!context.engine_) throw InvalidArgument("the context has been moved from");
  return context.engine_;
}

const char* version() { return TILESOLVE_VERSION; }

std::vector<Gpu> visible_gpus() { return load_cuda_module().visible_gpus(); }

Context::Context() : Context(ContextOptions{}) {}
Context::Context(const ContextOptions& options) : Context(start_engine(options)) {}
Context::Context(std::shared_ptr<Engine> engine) : engine_(std::move(engine)) {}

Backend Context::backend() const { return engine_of(*this).backend(); }
Grid Context::grid() const { return engine_of(*this).placer().grid(); }
std::string Context::description() const { return engine_of(*this).description(); }
Statistics Context::statistics() const { return engine_of(*this).placer().statistics(); }

Arithmetic Context::arithmetic_used() const { return engine_of(*this).arithmetic_used(); }

int Context::rank() const {
  const ClusterPlacer* placer = engine_of(*this).on_cluster();
  return placer != nullptr ? placer->cluster().rank() : 0;
}

void Context::together(const std::function<void()>& work) const {
  const ClusterPlacer* placer = engine_of(*this).on_cluster();
  placer != nullptr ? placer->cluster().together(work, {}) : work();
}

double Context::completed_flops() const { return engine_of(*this).placer().completed_flops(); }

// NOLINTBEGIN(readability-make-member-function-const): released without it
Matrix Context::allocate(Index rows, Index cols, Precision precision, Index tile_size) {
  return allocate_matrix(*this, rows, cols, to_element_type(precision), Part::Full, tile_size);
}

Matrix Context::allocate_triangle(Index n, Precision precision, Uplo uplo, Index tile_size) {
  return allocate_matrix(*this, n, n, to_element_type(precision), part_of(uplo), tile_size);
}
// NOLINTEND(readability-make-member-function-const)

Matrix Context::wrap_array(void* data, Precision precision, Index rows, Index cols, Index ld,
                           Index tile_size) {
  Layout layout =
      make_layout(engine_of(*this), rows, cols, to_element_type(precision), Part::Full, tile_size);
  if (tile_size == 0) layout = engine_->with_products(layout);
  if (ld < rows) {
    throw InvalidArgument(fmt::format("the leading dimension {} is under the {} rows", ld, rows));
  }
  require_blas_range("the leading dimension", ld);
  require_blas_range("the number of columns", cols);
  if (data == nullptr && rows > 0 && cols > 0) throw InvalidArgument("the array is null");
  return Internals::make_matrix(engine_,
                                engine_->placer().borrow(layout, data, std::max<Index>(ld, 1)));
}

Matrix Context::wrap_rows(void* data, Precision precision, Index rows, Index cols, Index ld,
                          Index tile_size) {
  if (rows < 0 || cols < 0 || ld < cols) {
    throw InvalidArgument(fmt::format(
        "a row-major array cannot be {} x {} with a leading dimension of {}", rows, cols, ld));
  }
  return transposed(wrap_array(data, precision, cols, rows, ld, tile_size));
}

// NOLINTBEGIN(readability-make-member-function-const): they change what later calls do
void Context::set_stream(void* cuda_stream) { engine_of(*this).set_stream(cuda_stream); }

void Context::set_arithmetic(Arithmetic arithmetic) { engine_of(*this).set_arithmetic(arithmetic); }

void Context::set_interrupt(std::function<bool()> should_stop) {
  engine_of(*this).set_interrupt(Interrupt(std::move(should_stop)));
}

void Context::set_warning_handler(std::function<void(const Warning&)> handler) {
  engine_of(*this).set_warning_handler(std::move(handler));
}
// NOLINTEND(readability-make-member-function-const)

void Context::wait() const { engine_of(*this).wait(); }

void Context::run_to_end(const std::function<void()>& work) const {
  engine_of(*this).run_to_end(work);
}

}  // namespace tilesolve
