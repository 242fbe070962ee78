#include <algorithm>
#include <vector>

#include "bench/cusolver.hpp"
#include "bench/method.hpp"

// LU, the general inverse and QR, on a square RandomMatrix.

namespace tilesolve::bench {
namespace {

using namespace detail;

const RandomMatrix random_source;

enum class Goal { lu, inverse, qr };

// A matrix and its results. Under a budget, of half its size, it is ours; else it is a device
// array.
struct Operands {
  Operands(Problem& problem, bool under_budget)
      : array(under_budget ? nullptr : device_memory(bytes_of(problem))),
        a(under_budget ? Context({.devices = {0}, .device_memory = bytes_of(problem) / 2})
                             .allocate(problem.n, problem.n, problem.precision, problem.tile_size)
                       : wrap(problem, array.get())),
        tau(column(1)),
        ipiv(problem.n) {}

  static std::size_t bytes_of(const Problem& problem) {
    return problem.n * problem.n * element_bytes(problem.precision);
  }

  [[nodiscard]] Matrix column(Index cols) const {
    return a.context().allocate(a.rows(), cols, a.precision(), a.tile_size());
  }

  // Solves by the factors.
  [[nodiscard]] double ratio_of_qr() const {
    const Matrix b = column(1);
    const Matrix x = column(1);
    random_source.load_columns(a.cols(), b);
    lacpy(b, x);
    unmqr(Side::Left, Op::ConjTrans, a, tau, x);
    trsm(Side::Left, Uplo::Upper, Op::NoTrans, Diag::NonUnit, 1, a, x);
    return general_solution_ratio(random_source, x, b);
  }

  std::shared_ptr<void> array;
  Matrix a;
  Matrix tau;
  std::vector<Index> ipiv;
};

Measurement measure_goal(Goal goal, const Problem& problem, const Matrix& a,
                         const std::function<void()>& run, const std::function<double()>& check) {
  const auto load = [&] {
    random_source.load_columns(0, a);
    a.context().wait();
  };
  const double cubes = goal == Goal::lu ? 2.0 / 3 : goal == Goal::qr ? 4.0 / 3 : 2;
  Measurement result = measure(cubes * cube_flops(problem), load, run, check);
  result.tile_size = a.tile_size();
  return result;
}

Measurement by_tilesolve(Goal goal, Problem& problem, bool under_budget) {
  Operands o(problem, under_budget);
  const auto run = [&] {
    if (goal == Goal::qr) return geqrf(o.a, o.tau);
    getrf(o.a, o.ipiv);
    if (goal == Goal::inverse) getri(o.a, o.ipiv);
  };
  Measurement result = measure_goal(goal, problem, o.a, run, [&] {
    if (goal == Goal::qr) return o.ratio_of_qr();
    return goal == Goal::lu ? lu_ratio(random_source, o.a, o.ipiv)
                            : general_inverse_ratio(random_source, o.a);
  });
  if (under_budget) result.device_bytes = o.a.context().statistics().peak_device_bytes;
  return result;
}

// cuSOLVER's 64-bit calls. Their workspaces are made beforehand, and the identity is not timed.
class GeneralPeer {
 public:
  GeneralPeer(Goal goal, Problem& problem)
      : goal_(goal),
        problem_(problem),
        o_(problem, false),
        n_(problem.n),
        type_(with_element_type(problem.precision, []<class T>() { return data_type<T>; })),
        vector_(device_memory(n_ * sizeof(Scalar))) {
    std::size_t host_bytes = 0;
    check(goal == Goal::qr
              ? cusolverDnXgeqrf_bufferSize(handle_.get(), nullptr, n_, n_, type_, a(), n_, type_,
                                            vector_.get(), type_, &bytes_, &host_bytes)
              : cusolverDnXgetrf_bufferSize(handle_.get(), nullptr, n_, n_, type_, a(), n_, type_,
                                            &bytes_, &host_bytes),
          "sizing cuSOLVER's workspace");
    work_ = device_memory(bytes_);
    host_work_.resize(host_bytes);
    if (goal == Goal::inverse) inverse_ = device_memory(Operands::bytes_of(problem));
    reset_inverse();
  }

  Measurement measure() {
    return measure_goal(
        goal_, problem_, o_.a, [this] { run(); }, [this] { return ratio(); });
  }

 private:
  [[nodiscard]] void* a() const { return o_.array.get(); }
  [[nodiscard]] Index* ipiv() const { return static_cast<Index*>(vector_.get()); }
  [[nodiscard]] int* info() const { return static_cast<int*>(info_.get()); }

  void run() {
    check(goal_ == Goal::qr
              ? cusolverDnXgeqrf(handle_.get(), nullptr, n_, n_, type_, a(), n_, type_,
                                 vector_.get(), type_, work_.get(), bytes_, host_work_.data(),
                                 host_work_.size(), info())
              : cusolverDnXgetrf(handle_.get(), nullptr, n_, n_, type_, a(), n_, ipiv(), type_,
                                 work_.get(), bytes_, host_work_.data(), host_work_.size(), info()),
          "cuSOLVER's factorization");
    if (inverse_) {
      check(cusolverDnXgetrs(handle_.get(), nullptr, CUBLAS_OP_N, n_, n_, type_, a(), n_, ipiv(),
                             type_, inverse_.get(), n_, info()),
            "cuSOLVER's getrs");
    }
    synchronize();
  }

  double ratio() {
    if (goal_ == Goal::qr) {
      lacpy(wrap(problem_, vector_.get(), 1), o_.tau);
      return o_.ratio_of_qr();
    }
    if (goal_ == Goal::lu) {
      check(cudaMemcpy(o_.ipiv.data(), ipiv(), n_ * sizeof(Index), cudaMemcpyDeviceToHost),
            "reading the pivots");
      return lu_ratio(random_source, o_.a, o_.ipiv);
    }
    const double found = general_inverse_ratio(random_source, wrap(problem_, inverse_.get()));
    reset_inverse();
    return found;
  }

  void reset_inverse() {
    if (inverse_) laset(0, 1, wrap(problem_, inverse_.get()));
  }

  Goal goal_;
  Problem& problem_;
  Operands o_;
  Index n_;
  cudaDataType type_;
  std::shared_ptr<cusolverDnContext> handle_ = cusolver_handle();
  std::shared_ptr<void> info_ = device_memory(sizeof(int));
  std::shared_ptr<void> vector_;  // ipiv or tau
  std::shared_ptr<void> inverse_;
  std::shared_ptr<void> work_;
  std::size_t bytes_ = 0;
  std::vector<std::byte> host_work_;
};

}  // namespace

Methods general_methods() {
  Methods methods;
  for (const auto& named : {std::pair<std::string, Goal>{"lu", Goal::lu},
                            {"general-inverse", Goal::inverse},
                            {"qr", Goal::qr}}) {
    const Goal goal = named.second;
    methods["tilesolve-" + named.first] = [=](Problem& p) { return by_tilesolve(goal, p, false); };
    methods["tilesolve-" + named.first + "-half"] = [=](Problem& p) {
      return by_tilesolve(goal, p, true);
    };
    methods["cusolver-" + named.first] = [=](Problem& p) { return GeneralPeer(goal, p).measure(); };
  }
  return methods;
}

}  // namespace tilesolve::bench
