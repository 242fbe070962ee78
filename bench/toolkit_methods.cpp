#include <cmath>
#include <cstdio>
#include <string>

#include "bench/cusolver.hpp"
#include "bench/method.hpp"

// Solves, the factor of the inverse and tile BLAS on a GPU, beside the vendor's.

namespace tilesolve::bench {
namespace {

using namespace detail;

// A device array, and the matrix that wraps it.
struct Array {
  Array(Problem& problem, Index cols)
      : memory(device_memory(problem.n * cols * element_bytes(problem.precision))),
        matrix(wrap(problem, memory.get(), cols)) {}

  template <Element T>
  [[nodiscard]] Native<T>* as() const {
    return static_cast<Native<T>*>(memory.get());
  }

  std::shared_ptr<void> memory;
  Matrix matrix;
};

// `run` solves with `a` for one vector, in place. Unless `factors`, A has been factored before.
Measurement measure_solve(Problem& problem, const Matrix& a, bool factors,
                          const std::function<void(const Array&)>& run) {
  // Its condition number is near 1e4 at any size.
  const TestMatrix kernel(TestMatrix::Kind::Kernel, 2e-5 * static_cast<double>(problem.n));
  const Array b(problem, 1);
  const Array x(problem, 1);
  TestMatrix(TestMatrix::Kind::Random, -static_cast<double>(problem.n)).load_columns(0, b.matrix);
  if (!factors) {
    kernel.load(Uplo::Lower, a);
    cholesky(a);
  }
  const auto prepare = [&] {
    if (factors) kernel.load(Uplo::Lower, a);
    lacpy(b.matrix, x.matrix);
    problem.context.wait();
  };
  const double flops =
      cube_flops(problem) * (factors ? 1.0 / 3 : 2.0 / static_cast<double>(problem.n));
  Measurement result = measure(
      flops, prepare, [&] { run(x); }, [&] { return solution_ratio(kernel, x.matrix, b.matrix); });
  result.tile_size = a.tile_size();
  return result;
}

Measurement our_solve(Problem& problem, bool factors) {
  const Array a(problem, problem.n);
  return measure_solve(problem, a.matrix, factors, [&](const Array& x) {
    (factors ? posv : potrs)(Uplo::Lower, a.matrix, x.matrix);
    problem.context.wait();
  });
}

Measurement mixed_solve(Problem& problem) {
  const Array a(problem, problem.n);
  MixedSolution solution;
  const Measurement result = measure_solve(
      problem, a.matrix, true, [&](const Array& x) { solution = solve_mixed(a.matrix, x.matrix); });
  std::fprintf(stderr, "mixed solve at N = %ld: %ld iterations%s\n", problem.n, solution.iterations,
               solution.fell_back ? ", and it fell back" : "");
  return result;
}

Measurement cusolver_solve(Problem& problem, bool factors) {
  return with_element_type(problem.precision, [&]<class T>() {
    Cusolver<T> solver(problem.n);
    return measure_solve(problem, wrap(problem, solver.a()), factors, [&](const Array& x) {
      if (factors) solver.potrf();
      solver.potrs(x.as<T>(), 1);
      synchronize();
    });
  });
}

Measurement inverse_factor(Problem& problem) {
  const Array a(problem, problem.n);
  return measure_on(
      a.matrix, Uplo::Upper, cube_flops(problem) * 2 / 3, [&] { factor_of_inverse(a.matrix); },
      inverse_factor_ratio);
}

// Three square arrays, and the two ways to run one BLAS call on them. Each way is checked against
// the other's result.
class BlasCall {
 public:
  explicit BlasCall(Problem& problem)
      : problem_(problem), a_(problem, problem.n), b_(problem, problem.n), c_(problem, problem.n) {
    source.load_columns(0, b_.matrix);
    source.load_columns(0, a_.matrix);
  }

  Measurement gemm(bool ours, Op op_a, Op op_b) {
    return compare(
        ours, 2 * cube_flops(problem_),
        [&](const Array& c) { tilesolve::gemm(op_a, op_b, 1, a_.matrix, b_.matrix, 0, c.matrix); },
        [&]<class T>(const Array& c) {
          const T one = 1;
          const T zero = 0;
          return routine_for<T>(cublasSgemm, cublasDgemm, cublasCgemm, cublasZgemm)(
              handle_.get(), flag(op_a), flag(op_b), n(), n(), n(), native(one), a_.as<T>(), n(),
              b_.as<T>(), n(), native(zero), c.as<T>(), n());
        });
  }

  Measurement trsm(bool ours, Side side, Uplo uplo, Op op, Diag diag) {
    // A product over nothing scales A down, so that it is well conditioned with a unit diagonal
    // too.
    const Array nothing(problem_, 0);
    tilesolve::gemm(Op::NoTrans, Op::Trans, 1, nothing.matrix, nothing.matrix, 1.0 / n(),
                    a_.matrix);
    return compare(
        ours, cube_flops(problem_),
        [&](const Array& c) { tilesolve::trsm(side, uplo, op, diag, 1, a_.matrix, c.matrix); },
        [&]<class T>(const Array& c) {
          const T one = 1;
          return routine_for<T>(cublasStrsm, cublasDtrsm, cublasCtrsm, cublasZtrsm)(
              handle_.get(), side == Side::Left ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT,
              uplo == Uplo::Lower ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER, flag(op),
              diag == Diag::Unit ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT, n(), n(), native(one),
              a_.as<T>(), n(), c.as<T>(), n());
        });
  }

 private:
  template <class Ours, class Theirs>
  Measurement compare(bool times_ours, double flops, Ours ours, Theirs theirs) {
    const auto prepare = [&] {
      lacpy(b_.matrix, c_.matrix);
      problem_.context.wait();
    };
    const auto run = [&](bool is_ours) {
      if (is_ours) ours(c_);
      if (!is_ours)
        with_element_type(problem_.precision,
                          [&]<class T>() { check(theirs.template operator()<T>(c_), "cuBLAS"); });
      is_ours ? problem_.context.wait() : synchronize();
    };
    // Products with one vector stand for the results.
    const Array probe(problem_, 1);
    const Array expected(problem_, 1);
    const Array difference(problem_, 1);
    TestMatrix(TestMatrix::Kind::Random, -static_cast<double>(problem_.n))
        .load_columns(0, probe.matrix);
    prepare();
    run(!times_ours);
    tilesolve::gemm(Op::NoTrans, Op::NoTrans, 1, c_.matrix, probe.matrix, 0, expected.matrix);
    Measurement result = measure(
        flops, prepare, [&] { run(times_ours); },
        [&] {
          lacpy(expected.matrix, difference.matrix);
          tilesolve::gemm(Op::NoTrans, Op::NoTrans, 1, c_.matrix, probe.matrix, -1,
                          difference.matrix);
          return norm(Norm::Max, difference.matrix) / norm(Norm::Max, expected.matrix) /
                 std::sqrt(n()) / unit_roundoff(problem_.precision);
        });
    result.tile_size = a_.matrix.tile_size();
    return result;
  }

  [[nodiscard]] int n() const { return static_cast<int>(problem_.n); }
  static cublasOperation_t flag(Op op) {
    return op == Op::NoTrans ? CUBLAS_OP_N : op == Op::Trans ? CUBLAS_OP_T : CUBLAS_OP_C;
  }
  template <Element T>
  static const Native<T>* native(const T& value) {
    return reinterpret_cast<const Native<T>*>(&value);
  }

  Problem& problem_;
  Array a_, b_, c_;
  std::shared_ptr<cublasContext> handle_ = cublas_handle();
};

// Named by BLAS's letters, like tilesolve-gemm-NT and cublas-trsm-LLNU.
void add_blas_methods(Methods& methods, bool ours) {
  const std::string prefix = ours ? "tilesolve-" : "cublas-";
  for (int op = 0; op < 3; ++op) {
    for (int other = 0; other < 3; ++other) {
      methods[prefix + "gemm-" + "NTC"[op] + "NTC"[other]] = [=](Problem& p) {
        return BlasCall(p).gemm(ours, Op(op), Op(other));
      };
    }
    for (int variant = 0; variant < 8; ++variant) {
      const int side = variant % 2;
      const int uplo = variant / 2 % 2;
      const int diag = variant / 4;
      methods[prefix + "trsm-" + "LR"[side] + "LU"[uplo] + "NTC"[op] + "NU"[diag]] =
          [=](Problem& p) {
            return BlasCall(p).trsm(ours, Side(side), Uplo(uplo), Op(op), Diag(diag));
          };
    }
  }
}

}  // namespace

Methods toolkit_methods() {
  Methods methods{{"tilesolve-mixed", mixed_solve},
                  {"tilesolve-posv", [](Problem& p) { return our_solve(p, true); }},
                  {"tilesolve-solve", [](Problem& p) { return our_solve(p, false); }},
                  {"cusolver-posv", [](Problem& p) { return cusolver_solve(p, true); }},
                  {"cusolver-solve", [](Problem& p) { return cusolver_solve(p, false); }},
                  {"tilesolve-inverse-factor", inverse_factor}};
  for (const bool ours : {true, false}) add_blas_methods(methods, ours);
  return methods;
}

}  // namespace tilesolve::bench
