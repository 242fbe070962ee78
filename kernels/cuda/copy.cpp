#include "kernels/cuda/copy.hpp"

#include <algorithm>
#include <memory>
#include <thread>
#include <utility>

#include "kernels/cuda/launch.hpp"
#include "kernels/cuda/status.hpp"
#include "kernels/host/lacpy.hpp"
#include "kernels/tuning.hpp"

namespace tilesolve::detail::gpu {
namespace {

struct HostCopy {
  Part part;
  View from;
  View to;
};

int threads_for(const View& view) {
  static const unsigned most = tuning::staging_threads(std::thread::hardware_concurrency());
  return view.bytes() < tuning::least_parallel_copy_bytes ? 1 : static_cast<int>(most);
}

void run_host_copy(void* argument) {
  const std::unique_ptr<HostCopy> copy(static_cast<HostCopy*>(argument));
#pragma omp parallel for schedule(dynamic, tuning::staged_columns_per_turn) \
    num_threads(threads_for(copy->from))
  for (Index col = 0; col < copy->from.cols; ++col) {
    host::copy_column(copy->part, copy->from, copy->to, col);
  }
}

int gpu_of(const View& view) {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, view.data), "locating a tile");
  return attributes.device;
}

// With unified addressing, the driver goes peer to peer where it can and stages where it cannot.
void copy_rectangle(Stream& stream, const View& from, const View& to) {
  const std::size_t element = element_bytes(from.type);
  if (from.cols == 1 || (from.ld == from.rows && to.ld == to.rows)) {
    return check(cudaMemcpyAsync(to.data, from.data, from.bytes(), cudaMemcpyDefault, stream.get()),
                 "copying a tile");
  }
  check(cudaMemcpy2DAsync(to.data, to.ld * element, from.data, from.ld * element,
                          from.rows * element, from.cols, cudaMemcpyDefault, stream.get()),
        "copying a tile");
}

bool gathers_a_row(const View& from, const View& to) {
  return from.rows == 1 && from.ld > 1 && to.ld == 1 && to.space == pinned_host &&
         to.type < ElementType::Index;
}

}  // namespace

void copy(Stream& stream, Part part, const View& from, const View& to) {
  if (!is_device(from.space) && !is_device(to.space)) {
    auto work = std::make_unique<HostCopy>(HostCopy{part, from, to});
    check(cudaLaunchHostFunc(stream.get(), run_host_copy, work.get()), "staging a tile");
    static_cast<void>(work.release());  // run_host_copy owns it now
  } else if (part == Part::Full && gathers_a_row(from, to)) {
    // The copy engine would take a row entry by entry. The kernel writes it as one column.
    View column = to;
    std::swap(column.rows, column.cols);
    column.ld = column.rows;
    lacpy(stream, part, Outside::Keep, from.with(Op::Trans), column);
  } else if (part == Part::Full && from.space != to.space) {
    copy_rectangle(stream, from, to);
  } else if (is_device(from.space) && is_device(to.space) && gpu_of(from) == gpu_of(to)) {
    lacpy(stream, part, Outside::Keep, from, to);
  } else {
    for (Index col = 0; col < from.cols; ++col) {
      const auto [begin, end] = host::rows_in(part, from, col);
      copy_rectangle(stream, from.block(begin, col, end - begin, 1),
                     to.block(begin, col, end - begin, 1));
    }
  }
}

}  // namespace tilesolve::detail::gpu
