#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <string>
#include <vector>

#include "bench/method.hpp"
#include "tiles/core/names.hpp"
#include "tiles/core/scalar.hpp"

namespace tilesolve::bench {
namespace {

constexpr const char* usage = R"(Times methods side by side, checks each result, and prints CSV.
A group is METHODS/SIZES[/PRECISIONS[/TILE SIZES]], each a list with commas,
for example tilesolve,cusolver/8192,16384/d,z
A method takes the default arithmetic, unless its name has -native or -residues added.)";

Methods methods_for(const Context& context) {
  Methods methods = host_methods();
#ifdef TILESOLVE_HAVE_CUDA
  if (context.backend() == Backend::Cuda) {
    methods.merge(gpu_methods());
    methods.merge(toolkit_methods());
    methods.merge(general_methods());
  }
#else
  static_cast<void>(context);
#endif
  return methods;
}

Precision precision_named(const std::string& letter) {
  const std::size_t position = std::string_view("sdcz").find(letter);
  if (letter.size() != 1 || position == std::string::npos) {
    throw InvalidArgument("there is no precision " + letter);
  }
  return static_cast<Precision>(position);
}

// Returns the name without its suffix.
std::string take_arithmetic(std::string name, Problem& problem) {
  for (const Arithmetic arithmetic : {Arithmetic::Native, Arithmetic::Residues}) {
    const std::string suffix = fmt::format("-{}", detail::name_of(arithmetic));
    if (!name.ends_with(suffix)) continue;
    name.resize(name.size() - suffix.size());
    problem.arithmetic = arithmetic;
  }
  problem.context.set_arithmetic(problem.arithmetic);
  return name;
}

// Returns whether the result passed its check.
bool report(const std::string& name, const Methods& methods, Problem problem) {
  const std::string method = take_arithmetic(name, problem);
  if (!methods.contains(method)) {
    std::string known;
    for (const auto& entry : methods) known += " " + entry.first;
    throw InvalidArgument(fmt::format("{} is not one of this machine's methods:{}", name, known));
  }
  Measurement m;
  try {
    m = methods.at(method)(problem);
  } catch (const OutOfMemory& error) {
    fmt::print(stderr, "skipping {} at N = {}: {}\n", name, problem.n, error.what());
    return true;
  }
  fmt::print("{},{},{},{},{:.4f},{:.2f},{:.3g},{},{}\n", name, detail::letter_of(problem.precision),
             problem.n, name.starts_with("tilesolve") ? m.tile_size : 0, m.seconds * 1e3,
             m.flops / m.seconds / 1e12, m.check_ratio, m.device_bytes,
             detail::name_of(problem.context.arithmetic_used()));
  std::fflush(stdout);
  return ratio_passes(m.check_ratio);
}

bool run_group(const Context& context, const Methods& methods, const std::string& group) {
  const std::vector<std::string> fields = CLI::detail::split(group, '/');
  const auto list = [&](std::size_t field, const char* fallback) {
    return CLI::detail::split(field < fields.size() ? fields[field] : fallback, ',');
  };
  bool passed = true;
  for (const std::string& precision : list(2, "d")) {
    for (const std::string& n : list(1, "4096")) {
      for (const std::string& name : list(0, "")) {
        for (const std::string& tile_size : list(3, "0")) {
          passed &=
              report(name, methods,
                     {context, std::stoll(n), precision_named(precision), std::stoll(tile_size)});
        }
      }
    }
  }
  return passed;
}

int run(int argc, char** argv) {
  std::vector<std::string> groups;
  CLI::App app(usage);
  app.add_option("GROUP", groups);
  CLI11_PARSE(app, argc, argv);

  const Context context({.grid = Grid{}});
  fmt::print(
      "# {}\nmethod,precision,n,nb,milliseconds,tflops,check_ratio,device_bytes,arithmetic\n",
      context.description());
  bool passed = true;
  for (const std::string& group : groups) passed &= run_group(context, methods_for(context), group);
  if (!passed) fmt::print(stderr, "a result failed its check\n");
  return passed ? 0 : 1;
}

}  // namespace
}  // namespace tilesolve::bench

int main(int argc, char** argv) {
  try {
    return tilesolve::bench::run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
