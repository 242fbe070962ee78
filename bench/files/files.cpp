// Times loading and saving against copying the file, at a usual size and at ten times its entries.
// Usage: bench_files FOLDER [N of binary files] [N of text files] [part of a form's name]

#include <fcntl.h>
#include <fmt/format.h>
#include <malloc.h>
#include <unistd.h>

#include <chrono>
#include <cmath>
#include <ctime>
#include <fstream>
#include <functional>
#include <tilesolve/tilesolve.hpp>

namespace {

using namespace tilesolve;
namespace fs = std::filesystem;

constexpr int repeats = 5;

double entry_at(Index i, Index j) {
  return std::sin(static_cast<double>((i + 1) * (j + 1))) + (i == j ? 1000 : 0);
}

// In megabytes.
double memory_status(const std::string& key) {
  std::ifstream status("/proc/self/status");
  for (std::string word; word != key && status >> word;) {
  }
  double kibibytes = 0;
  status >> kibibytes;
  return kibibytes * 1024 / 1e6;
}

struct Cost {
  double seconds = INFINITY;
  double cpu_seconds = INFINITY;
  double megabytes = 0;

  // Keeps the best times, and the most that the resident memory grew.
  void add(const std::function<void()>& work) {
    malloc_trim(0);
    std::ofstream("/proc/self/clear_refs") << 5;  // resets this process's peak
    const double resident = memory_status("VmRSS:");
    const std::clock_t cpu_start = std::clock();
    const auto start = std::chrono::steady_clock::now();
    work();
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    seconds = std::min(seconds, elapsed.count());
    cpu_seconds =
        std::min(cpu_seconds, static_cast<double>(std::clock() - cpu_start) / CLOCKS_PER_SEC);
    megabytes = std::max(megabytes, memory_status("VmHWM:") - resident);
  }
};

void flush_to_disk(const fs::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY);
  fsync(descriptor);
  close(descriptor);
}

using Maker = std::function<void(const fs::path&, Index)>;

// `cell` is a format of the value, the row and the column.
Maker text_maker(const std::string& head, const std::string& cell, const char* row_end,
                 char mark = '.') {
  return [=](const fs::path& path, Index n) {
    std::ofstream file(path);
    file << fmt::format(fmt::runtime(head), n, n * n);
    for (Index i = 0; i < n; ++i) {
      std::string row;
      for (Index j = 0; j < n; ++j)
        row += fmt::format(fmt::runtime(cell), entry_at(i, j), j + 1, i + 1);
      std::replace(row.begin(), row.end(), '.', mark);
      file << row << row_end;
    }
  };
}

void make_grm(const fs::path& path, Index n) {
  std::ofstream file(path);
  std::ofstream ids(fs::path(path).replace_extension(".id"));
  std::vector<float> row(n);
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j <= i; ++j) row[j] = static_cast<float>(entry_at(i, j));
    file.write(reinterpret_cast<const char*>(row.data()), (i + 1) * 4);
    ids << i << '\t' << i << '\n';
  }
}

void make_by_saving(const fs::path& path, Index n) {
  const Matrix a = Context({Backend::Cpu}).allocate_triangle(n, Precision::Double);
  TestMatrix(TestMatrix::Kind::Random).load(Uplo::Lower, a);
  save_hermitian(path, Uplo::Lower, a);
}

struct Form {
  std::string name;
  bool is_binary;
  Maker make;
  bool is_saved = false;
};

void measure(Context& context, const fs::path& folder, const Form& form, Index n) {
  const fs::path path = folder / form.name;
  const fs::path other = folder / ("other-" + form.name);
  form.make(path, n);
  flush_to_disk(path);
  const auto load_file = [&] {
    const MatrixFile file(path);
    Matrix a = context.allocate_triangle(file.size(), file.precision());
    file.load(Uplo::Lower, a);
    return a;
  };

  Cost copy;
  Cost flushed_copy;
  Cost load;
  Cost save;
  for (int run = 0; run < repeats; ++run) {
    copy.add([&] { fs::copy_file(path, other); });
    fs::remove(other);
    load.add(load_file);
    if (!form.is_saved) continue;
    flushed_copy.add([&] {
      fs::copy_file(path, other);
      flush_to_disk(other);
    });
    fs::remove(other);
    const Matrix a = load_file();
    save.add([&] { save_hermitian(other, Uplo::Lower, a); });
    fs::remove(other);
  }

  const double size = static_cast<double>(fs::file_size(path)) / 1e6;
  const double triangle = static_cast<double>(n * (n + 1)) * 4 / 1e6;
  const auto report = [&](const char* verb, const Cost& cost, const Cost& peer) {
    fmt::print("{},{},{},{:.1f},{:.1f},{:.4f},{:.2f},{:.0f},{:.1f}\n", form.name, verb, n, size,
               triangle, cost.seconds, cost.seconds / peer.seconds, size / cost.cpu_seconds,
               cost.megabytes);
  };
  report("load", load, copy);
  if (form.is_saved) report("save", save, flushed_copy);
  std::fflush(stdout);
  fs::remove(path);
  fs::remove(fs::path(path).replace_extension(".id"));
}

void run(const std::vector<std::string>& arguments) {
  const auto argument = [&](std::size_t at, const char* otherwise) {
    return at < arguments.size() ? arguments[at] : otherwise;
  };
  if (arguments.empty() || !fs::is_directory(arguments[0])) {
    throw InvalidArgument("usage: bench_files FOLDER [N of binary files] [N of text files] [form]");
  }
  const fs::path folder = fs::path(arguments[0]) / fmt::format("bench_files-{}", getpid());
  fs::create_directory(folder);
  const std::string market = "%%MatrixMarket matrix ";
  Context context;
  fmt::print(
      "form,verb,n,file_mb,triangle_mb,seconds,times_copy,mb_per_cpu_second,peak_growth_mb\n");
  for (const Form& form :
       std::vector<Form>{{"double.npy", true, make_by_saving, true},
                         {"gcta.grm.bin", true, make_grm},
                         {"shortest.csv", false, make_by_saving, true},
                         {"four-decimals.csv", false, text_maker("", "{0:.4f},", "\n")},
                         {"short-integers.csv", false, text_maker("", "{0:.0f},", "\n")},
                         {"decimal-commas.csv", false, text_maker("", "{0:.15g};", "\r\n", ',')},
                         {"savetxt.txt", false, text_maker("", "{0:.18e} ", "\n")},
                         {"n-first.cov", false, text_maker("{0}\n", "{0:.8f}\n", "")},
                         {"array.mtx", false, make_by_saving, true},
                         {"coordinate.mtx", false,
                          text_maker(market + "coordinate real general\n{0} {0} {1}\n",
                                     "{1} {2} {0:.15g}\n", "")}}) {
    if (form.name.find(argument(3, "")) == std::string::npos) continue;
    const Index n = std::stoll(form.is_binary ? argument(1, "5000") : argument(2, "1000"));
    measure(context, folder, form, n);
    measure(context, folder, form, std::llround(static_cast<double>(n) * std::sqrt(10)));
  }
  fs::remove(folder);
}

}  // namespace

int main(int argc, char** argv) {
  try {
    run({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "bench_files: %s\n", error.what());
    return 1;
  }
}
