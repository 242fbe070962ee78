#include "kernels/cuda/copy.hpp"

#include <algorithm>
#include <memory>
#include <optional>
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

bool is_contiguous(const View& view) { return view.cols == 1 || view.ld == view.rows; }

int gpu_of(const View& view) {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, view.data), "locating a tile");
  return attributes.device;
}

struct GpuPair {
  int from;
  int to;
};

// Nothing, unless the copy takes the route between GPUs.
std::optional<GpuPair> gpus_crossed(const Stream& stream, const View& from, const View& to) {
  if (!is_device(from.space) || !is_device(to.space) || from.space == to.space) return std::nullopt;
  const GpuPair gpus{gpu_of(from), gpu_of(to)};
  if (gpus.from == gpus.to && stream.copy_route() != CopyRoute::Peer) return std::nullopt;
  return gpus;
}

// Only the peer calls reach all of another GPU's memory. The plain ones fail on some that is not
// from cudaMalloc, such as PyTorch's expandable segments.
void copy_between_gpus(Stream& stream, GpuPair gpus, const View& from, const View& to) {
  const std::size_t element = element_bytes(from.type);
  const auto pitched = [&](const View& view) {
    return cudaPitchedPtr{view.data, view.ld * element, view.rows * element,
                          static_cast<std::size_t>(view.cols)};
  };
  if (is_contiguous(from) && is_contiguous(to)) {
    return check(
        cudaMemcpyPeerAsync(to.data, gpus.to, from.data, gpus.from, from.bytes(), stream.get()),
        "copying a tile between GPUs");
  }
  cudaMemcpy3DPeerParms copy{};
  copy.srcPtr = pitched(from);
  copy.srcDevice = gpus.from;
  copy.dstPtr = pitched(to);
  copy.dstDevice = gpus.to;
  copy.extent = {copy.srcPtr.xsize, copy.srcPtr.ysize, 1};
  check(cudaMemcpy3DPeerAsync(&copy, stream.get()), "copying a tile between GPUs");
}

// On the receiver's stream. One copy of the rectangle is far faster than one for each column.
void copy_triangle_between_gpus(Stream& stream, GpuPair gpus, Part part, const View& from,
                                const View& to) {
  View buffer = to;
  buffer.data = stream.workspace(Stream::Purpose::copy, to.bytes());
  buffer.ld = to.rows;
  copy_between_gpus(stream, gpus, from, buffer);
  lacpy(stream, part, Outside::Keep, buffer, to);
}

void copy_rectangle(Stream& stream, const View& from, const View& to) {
  const std::size_t element = element_bytes(from.type);
  if (is_contiguous(from) && is_contiguous(to)) {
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
  } else if (const auto gpus = gpus_crossed(stream, from, to)) {
    part == Part::Full ? copy_between_gpus(stream, *gpus, from, to)
                       : copy_triangle_between_gpus(stream, *gpus, part, from, to);
  } else if (part == Part::Full && from.space != to.space) {
    copy_rectangle(stream, from, to);
  } else {
    lacpy(stream, part, Outside::Keep, from, to);  // which reaches pinned memory too
  }
}

}  // namespace tilesolve::detail::gpu
