#include "bench/kernel_times.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <fstream>
#include <sstream>
#include <thread>

#include "kernels/residues/operands.hpp"
#include "tiles/executors/cudastf/module.hpp"
#include "tiles/executors/host_system.hpp"
#include "tiles/placement/memory.hpp"
#include "tilesolve/errors.hpp"

namespace tilesolve::bench {
namespace {

using namespace detail;

constexpr Index many_tiles = 8;
constexpr int queue_count = queues::bulk_count;

// What a call's time grows with: its flops, or else the bytes that it reads.
double work_of(const Call& call) {
  const double flops = flops_of(call);
  return flops > 0 ? flops : static_cast<double>(call.operands[0].bytes());
}

// Arrays for one tile size: an input and its records, and a result for each queue.
class KernelTimer {
 public:
  KernelTimer(Executor& executor, Index tile_size)
      : executor_(executor),
        memory_(executor, 1, std::nullopt),
        size_(tile_size),
        record_bytes_(
            residues::Format{.precision = Precision::Double, .depth = size_}.record_bytes()),
        report_(memory_.allocate(pinned_host, sizeof(Report))) {
    for (int array = 0; array <= queue_count; ++array) {
      arrays_.push_back(memory_.allocate(0, many_tiles * size_ * size_ * sizeof(double)));
    }
    for (int array = 0; array <= queue_count; ++array) {
      records_.push_back(memory_.allocate(0, many_tiles * size_ * record_bytes_));
    }
  }

  void measure(Kernel kernel, Index tiles) {
    const double among_others = seconds_per_call(kernel, tiles, queue_count);
    const double alone = seconds_per_call(kernel, tiles, 1);
    fmt::print("{},{},{:.6g},{:.4g},{:.4g}\n", facts_of(kernel).name, size_,
               work_of(call(kernel, tiles, 0)), alone, among_others);
  }

 private:
  [[nodiscard]] View view(int array, Index tile_rows, Index tile_cols) const {
    return {arrays_[array].get(), tile_rows * size_, tile_rows * size_, tile_cols * size_};
  }

  [[nodiscard]] View records(int array, Index tiles) const {
    return {records_[array].get(),
            record_bytes_,
            record_bytes_,
            tiles * size_,
            0,
            0,
            ElementType::Byte,
            0,
            Op::Trans};
  }

  // The scalars keep the level-3 kernels' values random and of one size, as zeros draw less power.
  [[nodiscard]] Call call(Kernel kernel, Index tiles, int queue) const {
    const auto diagonal = static_cast<double>(size_);
    Operation operation{.kernel = kernel, .part = Part::Lower, .beta = 1};
    const View tile = view(queue_count, 1, 1);
    const View column = view(queue_count, tiles, 1);
    const Index side = std::min<Index>(tiles, 2);
    switch (kernel) {
      case Kernel::gemm:
        return {operation, {column, tile.with(Op::Trans), view(queue, tiles, 1)}, 3};
      case Kernel::herk:
        return {operation,
                {view(queue_count, side, 1), view(queue_count, side, 1).with(Op::Trans),
                 view(queue, side, side)},
                3};
      case Kernel::residue_gemm:
        return {{.kernel = kernel, .beta = 1, .depth = size_},
                {records(queue_count, tiles), records(queue_count, 1), view(queue, tiles, 1)},
                3};
      case Kernel::residue_herk:
        operation.depth = size_;
        return {operation,
                {records(queue_count, side), records(queue_count, side), view(queue, side, side)},
                3};
      case Kernel::to_residues:
        return {{.kernel = kernel}, {column, records(queue, tiles)}, 2};
      case Kernel::reduce_rows:
        return {{.kernel = kernel, .beta = 1, .reduction = Reduction::abs_max},
                {column.with(Op::Trans), view(queue, 1, 1).block(0, 0, size_, 1)},
                2};
      case Kernel::lacpy:
        return {{.kernel = kernel}, {column, view(queue, tiles, 1)}, 2};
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
    executor_.submit({.call = call(Kernel::to_residues, many_tiles, queue_count),
                      .reads = {arrays_[queue_count].get()}});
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
    const bool is_gemm = kernel == Kernel::gemm || kernel == Kernel::residue_gemm;
    const double lasting = is_gemm ? std::min(std::pow(16 * size_, 3) / 50e12, 1.0) : 0.05;
    if (is_gemm) std::this_thread::sleep_for(std::chrono::milliseconds(100));
    seconds_for(1);
    const int rounds = 1 + static_cast<int>(lasting / seconds_for(1));
    return seconds_for(rounds) / (rounds * queues_used);
  }

  Executor& executor_;
  Memory memory_;
  Index size_;
  Index record_bytes_;
  Memory::Allocation report_;
  std::vector<Memory::Allocation> arrays_;
  std::vector<Memory::Allocation> records_;
};

}  // namespace

void measure_kernels() {
  const CudaModule& module = load_cuda_module();
  fmt::print("# {}\nkernel,nb,work,seconds_alone,seconds_among_others\n",
             module.visible_gpus().at(0).name);
  const auto executor = module.make_executor({0}, {});
  for (const Index tile_size : {1024, 2048, 3072, 4096}) {
    KernelTimer timer(*executor, tile_size);
    for (const Kernel kernel :
         {Kernel::gemm, Kernel::herk, Kernel::trsm, Kernel::trmm, Kernel::residue_gemm,
          Kernel::residue_herk, Kernel::to_residues, Kernel::reduce_rows, Kernel::lacpy}) {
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
    if (cells >> kernel >> tile_size >> sample.work >> sample.seconds_alone >>
        sample.seconds_among_others) {
      samples_[{kernel, tile_size}].push_back(sample);
    }
  }
  if (samples_.empty()) throw InvalidArgument(path.string() + ": there are no kernel times in it");
}

// Linear in the work between the two samples, and at the nearer one's rate outside them.
KernelCost KernelTimes::cost_of(const Call& call, Index tile_size) const {
  const double work = work_of(call);
  const Kernel kernel = call.operation.kernel;
  if (kernel == Kernel::scan_diagonal || kernel == Kernel::generate || kernel == Kernel::balance)
    return {5e-6, 0.01};  // these touch one vector
  const std::vector<Sample>& samples = samples_.at({call.facts().name, tile_size});
  const Sample& one = samples.front();
  const Sample& many = samples.back();
  const double within = std::clamp(work, one.work, many.work);
  const double weight = samples.size() == 1 ? 0 : (within - one.work) / (many.work - one.work);
  const double alone = std::lerp(one.seconds_alone, many.seconds_alone, weight);
  const double among_others =
      std::lerp(one.seconds_among_others, many.seconds_among_others, weight);
  return {std::max(alone, among_others) * work / within, std::min(among_others / alone, 1.0)};
}

std::vector<Index> KernelTimes::tile_sizes() const {
  std::vector<Index> sizes;
  for (const auto& [key, samples] : samples_) {
    if (key.first == facts_of(Kernel::gemm).name) sizes.push_back(key.second);
  }
  return sizes;
}

}  // namespace tilesolve::bench
