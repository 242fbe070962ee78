#include <cublas_v2.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <complex>
#include <cstdio>
#include <functional>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "kernels/cuda/residues/device.hpp"
#include "kernels/cuda/status.hpp"
#include "tiles/core/scalar.hpp"

// Times C -= A B^T by cuBLAS and by residues, and checks what each timed run left in C.

namespace {

using namespace tilesolve;
using namespace tilesolve::detail::residues;
using tilesolve::detail::is_single;
using tilesolve::detail::gpu::check;
using Work = std::function<void()>;

constexpr const char* usage =
    "usage: bench_residues [PRECISIONS [ROWS COLUMNS DEPTH...]]\n"
    "The default is: sdcz 16384 8192 1024 2048 4096\n";

// The card reaches its power limit within the warm-up, and stays there.
constexpr double warm_up_seconds = 0.2;
constexpr double timed_seconds = 0.6;

constexpr int checked_entries = 64;

using Memory = std::unique_ptr<std::byte, cudaError_t (*)(void*)>;

Memory allocate(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes), "allocating");
  return {static_cast<std::byte*>(memory), cudaFree};
}

double seconds_each(const Work& work, int runs) {
  check(cudaDeviceSynchronize(), "running");
  const auto start = std::chrono::steady_clock::now();
  for (int run = 0; run < runs; ++run) work();
  check(cudaDeviceSynchronize(), "running");
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / runs;
}

int runs_in(double seconds, double each) { return static_cast<int>(seconds / each) + 1; }

/// Returns an estimate of one run's seconds.
double warm_up(const Work& work) {
  work();
  return seconds_each(work, runs_in(warm_up_seconds, seconds_each(work, 1)));
}

/// Uniform within +-1.
template <class T>
struct RandomMatrix {
  Index rows;
  std::vector<T> entries;
  Memory copy;

  RandomMatrix(Index height, Index cols, unsigned seed)
      : rows(height), entries(rows * cols), copy(allocate(entries.size() * sizeof(T))) {
    std::mt19937_64 generator(seed);
    const auto draw = [&] {
      return static_cast<double>(static_cast<Index>(generator())) * 0x1p-63;
    };
    for (T& entry : entries) {
      if constexpr (is_complex(precision_of<T>)) {
        entry = T(std::complex{draw(), draw()});
      } else {
        entry = static_cast<T>(draw());
      }
    }
    check(
        cudaMemcpy(copy.get(), entries.data(), entries.size() * sizeof(T), cudaMemcpyHostToDevice),
        "copying");
  }

  [[nodiscard]] std::complex<long double> at(Index row, Index col) const {
    const T entry = entries[row + col * rows];
    return {std::real(entry), std::imag(entry)};
  }
  [[nodiscard]] Factor factor() const { return {copy.get(), rows, rows}; }
};

template <class T>
class Comparison {
 public:
  Comparison(cublasHandle_t blas, Index rows, Index cols, Index depth)
      : blas_(blas),
        format_{.precision = precision_of<T>, .depth = depth},
        a_(rows, depth, 1),
        b_(cols, depth, 2),
        c_(allocate(rows * cols * sizeof(T))),
        records_(allocate((rows + cols) * format_.record_bytes())),
        left_{records_.get(), format_.record_bytes(), rows},
        right_(left_.range(rows, cols)) {}

  void print() {
    std::printf("| %c | %ld | %ld | %ld |", "sdcz"[static_cast<int>(precision_of<T>)], a_.rows,
                b_.rows, format_.depth);
    convert();
    print_rate([&] { multiply_natively(); });
    for (const auto route : {device::Route::Portable, device::Route::Fused}) print_route(route);
    const Work conversion = [&] { convert(); };
    const Index bytes = (a_.rows + b_.rows) * format_.depth * (sizeof(T) + format_.planes());
    std::printf(" %.0f |\n", bytes / warm_up(conversion) / 1e9);
    std::fflush(stdout);
  }

 private:
  void convert() const {
    device::convert(nullptr, format_, a_.factor(), left_);
    device::convert(nullptr, format_, b_.factor(), right_);
  }

  void multiply_natively() const {
    const cudaDataType type = std::array{CUDA_R_32F, CUDA_R_64F, CUDA_C_32F,
                                         CUDA_C_64F}[static_cast<int>(precision_of<T>)];
    alignas(16) const T alpha = -1;
    alignas(16) const T beta = 1;
    check(cublasGemmEx_64(blas_, CUBLAS_OP_N, CUBLAS_OP_T, a_.rows, b_.rows, format_.depth, &alpha,
                          a_.copy.get(), type, a_.rows, b_.copy.get(), type, b_.rows, &beta,
                          c_.get(), type, a_.rows,
                          is_single(precision_of<T>) ? CUBLAS_COMPUTE_32F : CUBLAS_COMPUTE_64F,
                          CUBLAS_GEMM_DEFAULT),
          "gemm");
  }

  void print_route(device::Route route) {
    if (route == device::Route::Fused && device::fastest_route() != route) {
      std::printf(" | |");
      return;
    }
    const std::size_t bytes = device::workspace_bytes(route, format_, a_.rows, b_.rows);
    const Memory workspace = allocate(bytes);
    const Work multiply = [&] {
      device::multiply(route,
                       {nullptr, reinterpret_cast<cublasLtHandle_t>(blas_), workspace.get(), bytes},
                       {format_, left_, right_, c_.get(), a_.rows, -1, 1});
    };
    print_rate(multiply);
    if (route == device::Route::Portable) return;
    print_rate([&] {
      convert();
      multiply();
    });
  }

  void print_rate(const Work& work) {
    const int runs = runs_in(timed_seconds, warm_up(work));
    check(cudaMemset(c_.get(), 0, a_.rows * b_.rows * sizeof(T)), "clearing");
    const double seconds = seconds_each(work, runs);
    check_result(runs);
    const double flops =
        2.0 * format_.parts() * format_.parts() * a_.rows * b_.rows * format_.depth;
    std::printf(" %.1f |", flops / seconds / 1e12);
  }

  /// Some entries, against sums in extended precision.
  void check_result(int runs) const {
    const double epsilon = is_single(precision_of<T>) ? 0x1p-24 : 0x1p-53;
    const double tolerance = 10 * epsilon * (format_.depth + runs * std::sqrt(format_.depth));
    std::mt19937_64 generator(runs);
    for (int sample = 0; sample < checked_entries; ++sample) {
      const Index row = sample == 0 ? a_.rows - 1 : generator() % a_.rows;
      const Index col = sample == 0 ? b_.rows - 1 : generator() % b_.rows;
      T entry;
      check(cudaMemcpy(&entry, c_.get() + (row + col * a_.rows) * sizeof(T), sizeof(T),
                       cudaMemcpyDeviceToHost),
            "copying");
      std::complex<long double> error(std::real(entry), std::imag(entry));
      error /= runs;
      for (Index l = 0; l < format_.depth; ++l) error += a_.at(row, l) * b_.at(col, l);
      if (!(std::abs(error) <= tolerance)) throw Error("a timed product is wrong");
    }
  }

  cublasHandle_t blas_;
  Format format_;
  RandomMatrix<T> a_;
  RandomMatrix<T> b_;
  Memory c_;
  Memory records_;
  Records left_;
  Records right_;
};

void compare_all(const std::string& precisions, const std::vector<Index>& sizes) {
  cudaDeviceProp card{};
  check(cudaGetDeviceProperties(&card, 0), "finding a GPU");
  cublasHandle_t blas = nullptr;
  check(cublasCreate(&blas), "starting cuBLAS");
  std::printf(
      "%s. Products are in TFLOP/s, and conversion in GB/s.\n\n"
      "| Precision | m | n | k | cuBLAS | Portable | Fused | Fused, converting | Conversion |\n"
      "|---|---|---|---|---|---|---|---|---|\n",
      card.name);
  for (const char letter : precisions) {
    for (auto depth = sizes.begin() + 2; depth != sizes.end(); ++depth) {
      const auto compare = [&]<class T>(T) {
        Comparison<T>(blas, sizes[0], sizes[1], *depth).print();
      };
      if (letter == 's') compare(float{});
      if (letter == 'd') compare(double{});
      if (letter == 'c') compare(std::complex<float>{});
      if (letter == 'z') compare(std::complex<double>{});
    }
  }
  cublasDestroy(blas);
}

}  // namespace

int main(int argc, char** argv) {
  const std::string precisions = argc > 1 ? argv[1] : "sdcz";
  std::vector<Index> sizes;
  for (int i = 2; i < argc; ++i) sizes.push_back(std::atol(argv[i]));
  if (sizes.empty()) sizes = {16384, 8192, 1024, 2048, 4096};
  if (precisions.find_first_not_of("sdcz") != std::string::npos || sizes.size() < 3 ||
      *std::min_element(sizes.begin(), sizes.end()) < 1) {
    std::fputs(usage, stderr);
    return 2;
  }
  try {
    compare_all(precisions, sizes);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "\nbench_residues: %s\n", error.what());
    return 1;
  }
}
