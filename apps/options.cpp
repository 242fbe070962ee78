#include "apps/options.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <cstdlib>
#include <string>
#include <vector>

#include "apps/values.hpp"

namespace tilesolve::app {
namespace {

constexpr const char* footer = R"(Environment:
  CHECK_RESULT        1 (default) checks the inverse; 0 does not
  CHECK_RESULT_POTRS  the same for a solve with the factor; follows CHECK_RESULT by default

Exit status:
  0 fine    1 a check failed    2 bad argument, variable or file
  3 not positive definite, or singular    4 out of memory, or a device or disk failure

Examples:
  potri 8192
  potri --input covariance.npy --output precision.npy
  potri 65536 --device-memory 8G --json)";

bool switch_in_environment(const char* name, bool fallback) {
  const char* text = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): no threads yet
  if (text == nullptr || *text == '\0') return fallback;
  return parse_choice(name, text, {"0", "1"}) == 1;
}

// Declares options whose text `parse(name, text)` turns into their target's value.
class Declarer {
 public:
  explicit Declarer(CLI::App& app) : app_(app) {}

  void begin_group(const char* title) { group_ = title; }

  template <class Target, class Parse>
  CLI::Option* value(const std::string& name, const std::string& placeholder, Target& target,
                     Parse parse, const std::string& help) {
    const auto assign = [&target, name, parse](const std::string& text) {
      target = parse(name, text);
    };
    return app_.add_option_function<std::string>(name, assign, help)
        ->type_name(placeholder)
        ->group(group_);
  }

  /// The choices are in the order of Enum's values.
  template <class Enum, class Target>
  CLI::Option* choice(const std::string& name, Target& target,
                      const std::vector<std::string_view>& choices, const std::string& help) {
    const auto parse = [choices](std::string_view option, std::string_view text) {
      return static_cast<Enum>(parse_choice(option, text, choices));
    };
    return value(name, fmt::format("{}", fmt::join(choices, "|")), target, parse, help);
  }

  CLI::Option* file(const std::string& name, std::optional<std::filesystem::path>& target,
                    const std::string& help) {
    const auto parse = [](std::string_view option, const std::string& text) {
      if (text.empty()) throw InvalidArgument(fmt::format("{} needs a file name", option));
      return text;
    };
    return value(name, "FILE", target, parse, help);
  }

 private:
  CLI::App& app_;
  std::string group_ = "Options";
};

auto count_from(Index least) {
  return [least](std::string_view name, std::string_view text) {
    return parse_count(name, text, least);
  };
}

void declare_options(CLI::App& app, Options& o) {
  Declarer add(app);
  add.begin_group("Size");
  add.value("N", "", o.n, count_from(0), "Size of the generated matrix (default 1024)");
  auto* nb = add.value("NB", "", o.tile_size, count_from(1),
                       "Tile size (default: chosen for the machine)");

  add.begin_group("Matrix");
  auto* input = add.file("--input", o.input, "Matrix to invert: .npy, .mtx or .mtx.gz");
  add.file("--output", o.output, "Where to save the whole inverse, in one of those formats");
  add.choice<TestMatrix::Kind>("--matrix", o.matrix, {"hilbert", "random", "kernel", "min"},
                               "Generated matrix (default: Hilbert + 2N I)")
      ->excludes(input);

  add.value("--nb", "NB", o.tile_size, count_from(1), "Tile size, for use with --input")
      ->excludes(nb);
  add.value("--jitter", "X", o.jitter, parse_real, "Add X to the diagonal");
  add.choice<Precision>("--precision", o.precision, {"s", "d", "c", "z"},
                        "Single, double, or their complex forms (default: the file's, or d)");
  add.choice<Uplo>("--uplo", o.uplo, {"lower", "upper"},
                   "Triangle to work on; of a file, only that one counts");

  add.begin_group("Machine");
  add.choice<Backend>("--backend", o.context.backend, {"auto", "cuda", "cpu"},
                      "auto takes the GPUs if there are any");
  add.value("--devices", "IDS", o.context.devices, parse_ids,
            "GPUs to use, like 0,2; an id may repeat (default: all)");
  add.value("--grid", "PxQ", o.context.grid, parse_grid, "Device grid (default: the squarest)");
  add.value("--device-memory", "SIZE", o.context.device_memory, parse_bytes,
            "Most memory to use on each device, like 8G; the rest streams from the host");

  add.begin_group("Results");
  add.value("--repeat", "K", o.repeat, count_from(1), "Time the median of K runs after a warm-up");
  add.choice<bool>("--check", o.full_check, {"probe", "full"},
                   "Check the inverse on a few vectors (default), or compute all of I - A X");
  app.add_flag("--json", o.json, "Print one JSON object, and nothing else")->group("Results");
  add.file("--dag", o.graph_file, "Draw the task graph, for Graphviz");
  add.file("--trace", o.timeline_file, "Write a timeline, for Perfetto");
}

}  // namespace

std::optional<Options> parse_options(int argc, const char* const* argv) {
  Options options;
  CLI::App app("Factors and inverts a positive definite matrix.", "potri");
  app.footer(footer);
  app.set_version_flag("--version", fmt::format("potri (tilesolve) {}", version()));
  declare_options(app, options);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw InvalidArgument(fmt::format("{} (see potri --help)", error.what()));
  }
  if (options.input && app.count("N") > 0) {
    throw InvalidArgument("with --input, the file gives N; set the tile size with --nb");
  }
  options.check_inverse = switch_in_environment("CHECK_RESULT", true);
  options.check_solve = switch_in_environment("CHECK_RESULT_POTRS", options.check_inverse);
  if (options.full_check && !options.check_inverse) {
    throw InvalidArgument("--check full contradicts CHECK_RESULT=0");
  }
  return options;
}

}  // namespace tilesolve::app
