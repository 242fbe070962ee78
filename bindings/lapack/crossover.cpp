// Times the LAPACK layer against the system's LAPACK, on ordinary host arrays.
// Usage: TILESOLVE_MIN_N=0 bench_lapack s|d|c|z N...

#include <dlfcn.h>

#include <algorithm>
#include <chrono>
#include <complex>
#include <cstdio>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

extern "C" void dpotrf_();  // only to find the layer by

namespace {

template <class T>
class Timer {
 public:
  Timer(void* library, char letter, int n) : library_(library), letter_(letter), n_(n) {}

  double on_triangle(const std::string& name) {
    return best_of(0, [&] { call(name, "L", &n_, a_.data(), &n_, &info_, flag_length); });
  }
  double trtri() {
    return best_of(
        0, [&] { call("trtri", "L", "N", &n_, a_.data(), &n_, &info_, flag_length, flag_length); });
  }
  double solver(const std::string& name, int nrhs) {
    return best_of(nrhs, [&] {
      call(name, "L", &n_, &nrhs, a_.data(), &n_, b_.data(), &n_, &info_, flag_length);
    });
  }
  double getrf() {
    return best_of_general(
        0, [&] { call("getrf", &n_, &n_, a_.data(), &n_, ipiv_.data(), &info_); }, false);
  }
  double getrs(int nrhs) {
    return best_of_general(nrhs, [&] {
      call("getrs", "N", &n_, &nrhs, a_.data(), &n_, ipiv_.data(), b_.data(), &n_, &info_,
           flag_length);
    });
  }
  double gesv(int nrhs) {
    return best_of_general(
        nrhs,
        [&] { call("gesv", &n_, &nrhs, a_.data(), &n_, ipiv_.data(), b_.data(), &n_, &info_); },
        false);
  }
  double getri() {
    std::vector<T> work(1);
    int lwork = -1;
    const auto invert = [&] {
      call("getri", &n_, a_.data(), &n_, ipiv_.data(), work.data(), &lwork, &info_);
    };
    invert();
    lwork = static_cast<int>(std::real(work[0]));
    work.resize(lwork);
    return best_of_general(0, invert);
  }

 private:
  static constexpr std::size_t flag_length = 1;

  template <class... Arguments>
  void call(const std::string& name, Arguments... arguments) {
    void* routine = dlsym(library_, (letter_ + name + "_").c_str());
    reinterpret_cast<void (*)(Arguments...)>(routine)(arguments...);
    if (info_ != 0) throw std::runtime_error(name + " gave info " + std::to_string(info_));
  }

  // Nearly every row is swapped, as in a random matrix: by ipiv, or by shuffling A's columns.
  template <class Call>
  double best_of_general(int nrhs, Call call, bool is_factored = true) {
    return best_of(nrhs, call, [&] {
      std::mt19937 random(n_);
      ipiv_.resize(n_);
      for (int i = 0; i < n_; ++i) {
        ipiv_[i] = std::uniform_int_distribution(i + 1, n_)(random);
        if (is_factored) continue;
        const auto column = [&](std::ptrdiff_t j) { return a_.begin() + j * n_; };
        if (ipiv_[i] != i + 1) std::swap_ranges(column(i), column(i + 1), column(ipiv_[i] - 1));
      }
    });
  }

  template <class Call>
  double best_of(int nrhs, Call call) {
    return best_of(nrhs, call, [] {});
  }

  // In milliseconds. The matrix serves both as positive definite and as factors.
  template <class Call, class Prepare>
  double best_of(int nrhs, Call call, Prepare prepare) {
    const auto n = static_cast<std::size_t>(n_);
    double best = 1e300;
    for (int run = 0; run < (n <= 2048 ? 4 : 2); ++run) {
      a_.assign(n * n, T(0.5F / static_cast<float>(n)));
      for (std::size_t i = 0; i < n; ++i) a_[i * (n + 1)] = 1;
      b_.assign(n * nrhs, 1);
      prepare();
      const auto start = std::chrono::steady_clock::now();
      call();
      const std::chrono::duration<double, std::milli> time =
          std::chrono::steady_clock::now() - start;
      best = std::min(best, time.count());
    }
    return best;
  }

  void* library_;
  char letter_;
  int n_;
  int info_ = 0;
  std::vector<T> a_, b_;
  std::vector<int> ipiv_;
};

template <class T>
void compare(void* ours, void* system, char letter, int n) {
  Timer<T> our_timer(ours, letter, n);
  Timer<T> system_timer(system, letter, n);
  const auto row = [&](const std::string& name, int nrhs, auto time) {
    const double theirs = time(system_timer);
    const double mine = time(our_timer);
    std::printf("%c%s,%d,%d,%.3f,%.3f,%.2f\n", letter, name.c_str(), n, nrhs, theirs, mine,
                theirs / mine);
  };
  for (const char* name : {"potrf", "potri", "lauum"}) {
    row(name, 0, [&](Timer<T>& timer) { return timer.on_triangle(name); });
  }
  row("trtri", 0, [](Timer<T>& timer) { return timer.trtri(); });
  row("posv", 1, [](Timer<T>& timer) { return timer.solver("posv", 1); });
  for (const int nrhs : {1, 16, 128, 1024}) {
    row("potrs", nrhs, [&](Timer<T>& timer) { return timer.solver("potrs", nrhs); });
    row("getrs", nrhs, [&](Timer<T>& timer) { return timer.getrs(nrhs); });
  }
  row("getrf", 0, [](Timer<T>& timer) { return timer.getrf(); });
  row("getri", 0, [](Timer<T>& timer) { return timer.getri(); });
  row("gesv", 1, [](Timer<T>& timer) { return timer.gesv(1); });
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 3 || std::string(argv[1]).find_first_of("sdcz") != 0) {
    throw std::runtime_error("usage: TILESOLVE_MIN_N=0 bench_lapack s|d|c|z N...");
  }
  Dl_info layer{};
  dladdr(reinterpret_cast<void*>(&dpotrf_), &layer);
  void* ours = dlopen(layer.dli_fname, RTLD_NOW);
  // Bound to itself, or its potri would call our trtri.
  void* system = dlopen("liblapack.so.3", RTLD_NOW | RTLD_DEEPBIND);
  if (system == nullptr) throw std::runtime_error("there is no liblapack.so.3");

  std::puts("routine,n,nrhs,system_ms,tilesolve_ms,ratio");
  const char letter = argv[1][0];
  for (int i = 2; i < argc; ++i) {
    const int n = std::stoi(argv[i]);
    if (letter == 's') compare<float>(ours, system, letter, n);
    if (letter == 'd') compare<double>(ours, system, letter, n);
    if (letter == 'c') compare<std::complex<float>>(ours, system, letter, n);
    if (letter == 'z') compare<std::complex<double>>(ours, system, letter, n);
    std::fflush(stdout);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "bench_lapack: %s\n", error.what());
  return 1;
}
