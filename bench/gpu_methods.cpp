#include <algorithm>
#include <memory>
#include <numeric>
#include <vector>

#include "bench/cusolver.hpp"
#include "bench/method.hpp"

namespace tilesolve::bench {
namespace {

using namespace detail;

std::shared_ptr<void> device_array(const Problem& problem) {
  return device_memory(problem.n * problem.n * element_bytes(problem.precision));
}

std::size_t free_device_bytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "reading the free memory");
  return free;
}

Measurement in_place(Problem& problem, Uplo uplo) {
  const auto array = device_array(problem);
  const Matrix a = wrap(problem, array.get());
  return measure_inverse(problem, a, uplo, [&] { invert(a, uplo); });
}

Measurement factor_in_place(Problem& problem) {
  const auto array = device_array(problem);
  const Matrix a = wrap(problem, array.get());
  return measure_factor(problem, a, [&] { cholesky(a); });
}

// In a new context, so that its handles and workspaces count too.
Measurement with_memory_use(Problem& problem, std::optional<std::size_t> budget) {
  const auto array = budget ? nullptr : device_array(problem);
  const std::size_t free_before = free_device_bytes();
  problem.context = Context({.devices = {0}, .device_memory = budget});
  problem.context.set_arithmetic(problem.arithmetic);
  const Matrix a = budget ? problem.context.allocate_triangle(problem.n, problem.precision,
                                                              Uplo::Lower, problem.tile_size)
                          : wrap(problem, array.get());
  std::size_t used = 0;
  Measurement result = measure_inverse(problem, a, Uplo::Lower, [&] {
    invert(a);
    // Of the first run, before any check. A device copy has been freed by now, so it is added.
    if (used > 0) return;
    used = free_before - free_device_bytes() +
           (budget ? 0 : problem.context.statistics().peak_device_bytes);
  });
  result.device_bytes = used;
  return result;
}

// Four grid devices on the one GPU.
Measurement on_a_grid(Problem& problem) {
  problem.context = Context({.devices = {0, 0, 0, 0}});
  problem.context.set_arithmetic(problem.arithmetic);
  const Matrix a = problem.context.allocate_triangle(problem.n, problem.precision, Uplo::Lower,
                                                     problem.tile_size);
  return measure_inverse(problem, a, Uplo::Lower, [&] { invert(a); });
}

Measurement cusolver_potri(Problem& problem) {
  return with_element_type(problem.precision, [&]<class T>() {
    Cusolver<T> solver(problem.n);
    solver.reserve_for_potri();
    return measure_inverse(problem, wrap(problem, solver.a()), Uplo::Lower, [&] {
      solver.potrf();
      solver.potri();
      synchronize();
    });
  });
}

Measurement cusolver_potrf(Problem& problem) {
  return with_element_type(problem.precision, [&]<class T>() {
    Cusolver<T> solver(problem.n);
    return measure_factor(problem, wrap(problem, solver.a()), [&] {
      solver.potrf();
      synchronize();
    });
  });
}

// Setting up the identity is not timed.
Measurement cusolver_potrs(Problem& problem) {
  return with_element_type(problem.precision, [&]<class T>() {
    Cusolver<T> solver(problem.n);
    const auto x = device_array(problem);
    const std::vector<T> ones(problem.n, 1);
    const auto prepare = [&] {
      source.load(Uplo::Lower, wrap(problem, solver.a()));
      check(cudaMemset(x.get(), 0, ones.size() * ones.size() * sizeof(T)), "clearing an array");
      check(cudaMemcpy2D(x.get(), (ones.size() + 1) * sizeof(T), ones.data(), sizeof(T), sizeof(T),
                         ones.size(), cudaMemcpyHostToDevice),
            "setting a diagonal");
      synchronize();
    };
    const auto run = [&] {
      solver.potrf();
      solver.potrs(x.get(), problem.n);
      synchronize();
    };
    return measure(cube_flops(problem), prepare, run,
                   [&] { return inverse_ratio(source, Uplo::Lower, wrap(problem, x.get())); });
  });
}

// A A^T for A of N x 2048, sustained for about a second: by cuBLAS's choice of kernel, or by ours.
Measurement dgemm_ceiling(Problem& problem, bool by_tilesolve) {
  if (problem.precision != Precision::Double)
    throw InvalidArgument("dgemm is for double precision");
  const auto n = static_cast<int>(problem.n);
  const int depth = std::min(n, 2048);
  const double flops = 2.0 * n * n * depth;
  const int calls = static_cast<int>(std::clamp(5e13 / flops, 1.0, 1000.0));
  const auto left_array = device_memory(problem.n * depth * sizeof(double));
  const auto product_array = device_array(problem);
  auto* a = static_cast<double*>(left_array.get());
  auto* c = static_cast<double*>(product_array.get());
  const Matrix left = problem.context.wrap(a, n, depth, n, depth);
  const Matrix product = problem.context.wrap(c, n, n, n, depth);
  source.load_columns(0, left);
  const auto handle = cublas_handle();

  const auto run = [&] {
    const double one = 1;
    const double zero = 0;
    for (int call = 0; call < calls; ++call) {
      if (by_tilesolve) {
        gemm(Op::NoTrans, Op::Trans, one, left, left, zero, product);
      } else {
        check(cublasDgemm(handle.get(), CUBLAS_OP_N, CUBLAS_OP_T, n, n, depth, &one, a, n, a, n,
                          &zero, c, n),
              "dgemm");
      }
    }
    synchronize();
  };
  // The product's last entry is the sum of the squares of A's last row.
  std::vector<double> row(depth);
  left.read(n - 1, 0, 1, depth, row.data(), 1);
  const double expected = std::inner_product(row.begin(), row.end(), row.begin(), 0.0);
  const double blank = 0;
  const auto spoil = [&] { product.write(n - 1, n - 1, 1, 1, &blank, 1); };
  Measurement result = measure(flops, spoil, run, [&] {
    double found = 0;
    product.read(n - 1, n - 1, 1, 1, &found, 1);
    return std::abs(found / expected - 1) / std::sqrt(depth) / unit_roundoff(Precision::Double);
  });
  result.seconds /= calls;
  return result;
}

}  // namespace

Methods gpu_methods() {
  return {{"tilesolve", [](Problem& p) { return in_place(p, Uplo::Lower); }},
          {"tilesolve-upper", [](Problem& p) { return in_place(p, Uplo::Upper); }},
          {"tilesolve-potrf", factor_in_place},
          {"tilesolve-memory", [](Problem& p) { return with_memory_use(p, std::nullopt); }},
          {"tilesolve-8G", [](Problem& p) { return with_memory_use(p, std::size_t{8} << 30); }},
          {"tilesolve-16G", [](Problem& p) { return with_memory_use(p, std::size_t{16} << 30); }},
          {"tilesolve-2x2", on_a_grid},
          {"cusolver", cusolver_potri},
          {"cusolver-potrs", cusolver_potrs},
          {"cusolver-potrf", cusolver_potrf},
          {"dgemm", [](Problem& p) { return dgemm_ceiling(p, false); }},
          {"dgemm-large-tiles", [](Problem& p) { return dgemm_ceiling(p, true); }}};
}

}  // namespace tilesolve::bench
