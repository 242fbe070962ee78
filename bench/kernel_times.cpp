#include "bench/kernel_times.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <fstream>
#include <sstream>
#include <thread>

#include "tiles/executors/cudastf/module.hpp"
#include "tiles/executors/host_system.hpp"
#include "tiles/placement/memory.hpp"
#include "tilesolve/errors.hpp"

namespace tilesolve::bench {
namespace {

using namespace detail;

constexpr Index many_tiles = 8;
constexpr int queue_count = queues::bulk_count;

// Arrays for one tile size: an input, and a result for each queue.
class KernelTimer {
 public:
  KernelTimer(Executor& executor, Index tile_size)
      : executor_(executor),
        memory_(executor, 1, std::nullopt),
        size_(tile_size),
        report_(memory_.allocate(pinned_host, sizeof(Report))) {
    for (int array = 0; array <= queue_count; ++array) {
      arrays_.push_back(memory_.allocate(0, many_tiles * size_ * size_ * sizeof(double)));
    }
  }

  void measure(Kernel kernel, Index tiles) {
    const double flops = flops_of(call(kernel, tiles, 0));
    const double among_others = seconds_per_call(kernel, tiles, queue_count);
    const double alone = seconds_per_call(kernel, tiles, 1);
    fmt::print("{},{},{:.6g},{:.4g},{:.4g}\n", facts_of(kernel).name, size_, flops, alone,
               among_others);
  }

 private:
  [[nodiscard]] View view(int array, Index tile_rows, Index tile_cols) const {
    return {arrays_[array].get(), tile_rows * size_, tile_rows * size_, tile_cols * size_};
  }

  // The scalars keep the level-3 kernels' values random and of one size, as zeros draw less power.
  [[nodiscard]] Call call(Kernel kernel, Index tiles, int queue) const {
    const auto diagonal = static_cast<double>(size_);
    Operation operation{.kernel = kernel, .part = Part::Lower, .beta = 1};
    const View tile = view(queue_count, 1, 1);
    switch (kernel) {
      case Kernel::gemm:
        return {operation,
                {view(queue_count, tiles, 1), tile.with(Op::Trans), view(queue, tiles, 1)},
                3};
      case Kernel::herk: {
        const Index side = std::min<Index>(tiles, 2);
        const View column = view(queue_count, side, 1);
        return {operation, {column, column.with(Op::Trans), view(queue, side, side)}, 3};
      }
      case Kernel::trsm:
        operation.side = Side::Right;
        operation.alpha = diagonal;
        return {operation, {tile, view(queue, tiles, 1)}, 2};
      case Kernel::trmm:
        operation.alpha = 1 / diagonal;
        return {operation, {tile, view(queue, 1, tiles)}, 2};
      default:
        operation.report = reinterpret_cast<Report*>(report_.get());
        return {operation, {view(queue, 1, 1)}, 1};
    }
  }

  // A card slows down as it reaches its power limit, which a short inversion never does. So GEMM is
  // timed from rest, for about as long as it takes to invert 16 tiles a side, up to a second.
  double seconds_per_call(Kernel kernel, Index tiles, int queues_used) {
    const Operation fill{.kernel = Kernel::generate,
                         .pattern = {Pattern::Kind::random, static_cast<double>(size_)}};
    for (int array = 0; array <= queue_count; ++array) {
      executor_.submit(
          {.call = {fill, {view(array, 1, many_tiles)}, 1}, .writes = {arrays_[array].get()}});
    }
    executor_.wait();
    const auto seconds_for = [&](int rounds) {
      const double start = seconds_now();
      for (int job = 0; job < rounds * queues_used; ++job) {
        const int queue = job % queues_used;
        executor_.submit({.call = call(kernel, tiles, queue),
                          .queue = queues::first_bulk + queue,
                          .writes = {arrays_[queue].get()}});
      }
      executor_.wait();
      return seconds_now() - start;
    };
    const double lasting =
        kernel == Kernel::gemm ? std::min(std::pow(16 * size_, 3) / 50e12, 1.0) : 0.05;
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    seconds_for(1);
    const int rounds = 1 + static_cast<int>(lasting / seconds_for(1));
    return seconds_for(rounds) / (rounds * queues_used);
  }

  Executor& executor_;
  Memory memory_;
  Index size_;
  Memory::Allocation report_;
  std::vector<Memory::Allocation> arrays_;
};

}  // namespace

void measure_kernels() {
  const CudaModule& module = load_cuda_module();
  fmt::print("# {}\nkernel,nb,flops,seconds_alone,seconds_among_others\n",
             module.visible_gpus().at(0).name);
  const auto executor = module.make_executor({0}, {});
  for (const Index tile_size : {1024, 2048, 4096}) {
    KernelTimer timer(*executor, tile_size);
    for (const Kernel kernel : {Kernel::gemm, Kernel::herk, Kernel::trsm, Kernel::trmm}) {
      timer.measure(kernel, 1);
      timer.measure(kernel, many_tiles);
    }
    for (const Kernel kernel : {Kernel::potrf, Kernel::trtri, Kernel::lauum}) {
      timer.measure(kernel, 1);
    }
  }
}

KernelTimes::KernelTimes(const std::filesystem::path& path) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    std::ranges::replace(line, ',', ' ');
    std::istringstream cells(line);
    std::string kernel;
    Index tile_size = 0;
    Sample sample{};
    if (cells >> kernel >> tile_size >> sample.flops >> sample.seconds_alone >>
        sample.seconds_among_others) {
      samples_[{kernel, tile_size}].push_back(sample);
    }
  }
  if (samples_.empty()) throw InvalidArgument(path.string() + ": there are no kernel times in it");
}

// Linear in the flops between the two samples, and at the nearer one's rate outside them.
KernelCost KernelTimes::cost_of(const Call& call, Index tile_size) const {
  const double flops = flops_of(call);
  if (flops == 0) return {5e-6, 0.01};  // a scan of a diagonal
  const std::vector<Sample>& samples = samples_.at({call.facts().name, tile_size});
  const Sample& one = samples.front();
  const Sample& many = samples.back();
  const double within = std::clamp(flops, one.flops, many.flops);
  const double weight = samples.size() == 1 ? 0 : (within - one.flops) / (many.flops - one.flops);
  const double alone = std::lerp(one.seconds_alone, many.seconds_alone, weight);
  const double among_others =
      std::lerp(one.seconds_among_others, many.seconds_among_others, weight);
  return {std::max(alone, among_others) * flops / within, std::min(among_others / alone, 1.0)};
}

std::vector<Index> KernelTimes::tile_sizes() const {
  std::vector<Index> sizes;
  for (const auto& [key, samples] : samples_) {
    if (key.first == facts_of(Kernel::gemm).name) sizes.push_back(key.second);
  }
  return sizes;
}

}  // namespace tilesolve::bench
