#include "apps/options.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <cstdlib>
#include <string>
#include <vector>

#include "apps/values.hpp"
#include "tiles/core/names.hpp"
#include "tiles/io/text.hpp"

namespace tilesolve::app {
namespace {

constexpr const char* common_footer = R"(Environment:
  CHECK_RESULT        1 (default) checks the result; 0 does not
  CHECK_RESULT_POTRS  the same for a factor or a solve alone; follows CHECK_RESULT by default

Exit status:
  0 fine    1 a check failed    2 bad argument, variable or file
  3 not positive definite, singular, or of lower rank
  4 out of memory, or a device or disk failure

Examples:
)";

struct Subcommand {
  Command command;
  const char* name;
  const char* summary;
  const char* result;
  std::vector<const char*> examples;
};

std::vector<Subcommand> subcommands() {
  return {{Command::Invert,
           "invert",
           "Factors and inverts a positive definite matrix, or with --general any other.",
           "the whole inverse",
           {"8192", "--input covariance.npy --output precision.npy",
            "--input kernel.csv --jitter auto --diagonal --output variances.csv",
            "65536 --device-memory 8G --json", "--general --input a.mtx --output inverse.npy"}},
          {Command::Factor,
           "factor",
           "Finds the Cholesky factor of a matrix or of its inverse, or with --general its LU.",
           "the factor, or L and U in one matrix",
           {"--input covariance.npy --output l.npy --rcond",
            "--input hessian.npy --of-inverse --output u.npy",
            "--general --input a.npy --output lu.npy --pivots ipiv.npy"}},
          {Command::Solve,
           "solve",
           "Solves A X = B for a positive definite A, or with --general any other.",
           "X",
           {"--input kinship.grm.bin --rhs traits.csv --output x.csv",
            "--input kernel.npy --rhs y.npy --mixed --output weights.npy",
            "--general --input a.mtx --rhs b.txt --output x.csv"}},
          {Command::LeastSquares,
           "lstsq",
           "Finds the least-squares or the shortest solution of A X = B, for A of full rank.",
           "X",
           {"--input design.csv --rhs observations.csv --output coefficients.csv"}},
          {Command::Devices,
           "devices",
           "Lists the GPUs, and says which back end would run.",
           "",
           {"--json"}}};
}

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

  /// By its name, or as itself.
  CLI::Option* mark(const std::string& name, std::optional<char>& target,
                    std::span<const io::Mark> marks, const std::string& help) {
    std::vector<std::string_view> names;
    for (const io::Mark& mark : marks) names.push_back(mark.name);
    const auto parse = [marks, names](std::string_view option, std::string_view text) {
      if (text.size() == 1 && !io::name_among(marks, text[0]).empty()) return text[0];
      return marks[parse_choice(option, text == "\\t" ? "tab" : text, names)].letter;
    };
    return value(name, fmt::format("{}", fmt::join(names, "|")), target, parse, help);
  }

  CLI::Option* file(const std::string& name, std::optional<std::filesystem::path>& target,
                    const std::string& help) {
    const auto parse = [](std::string_view option, const std::string& text) {
      if (text.empty()) throw InvalidArgument(fmt::format("{} needs a file name", option));
      return text;
    };
    return value(name, "FILE", target, parse, help);
  }

  CLI::Option* flag(const std::string& name, bool& target, const std::string& help) {
    return app_.add_flag(name, target, help)->group(group_);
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

void declare_generated_matrix(Declarer& add, Options& o) {
  add.begin_group("Size");
  add.value("N", "", o.n, count_from(0), "Size of the generated matrix (default 1024)");
  add.value("NB", "", o.tile_size, count_from(1), "Tile size (default: chosen for the machine)")
      ->excludes("--nb");

  add.begin_group("Matrix");
  const auto parse = [&o](std::string_view name, std::string_view text) {
    const auto choice =
        parse_choice(name, text, {"hilbert", "random", "kernel", "min", "unsymmetric"});
    o.unsymmetric = text == "unsymmetric";
    return o.unsymmetric ? o.matrix : static_cast<TestMatrix::Kind>(choice);
  };
  add.value("--matrix", "hilbert|random|kernel|min|unsymmetric", o.matrix, parse,
            "Generated matrix (default: Hilbert + 2N I)")
      ->excludes("--input");
}

void declare_cholesky_options(Declarer& add, Options& o) {
  const auto parse = [&o](std::string_view name, std::string_view text) {
    const std::optional<double> amount = parse_real_or_auto(name, text);
    o.automatic_jitter = !amount;
    return amount.value_or(0);
  };
  add.value("--jitter", "auto|X", o.jitter, parse,
            "Add X to the diagonal, or as little as lets it factor")
      ->excludes("--general");
  add.choice<Uplo>("--uplo", o.uplo, {"lower", "upper"},
                   "Triangle to work on; of a file, only that one counts")
      ->excludes("--general");
}

void declare_matrix_options(Declarer& add, const Subcommand& subcommand, Options& o) {
  const bool square = subcommand.command != Command::LeastSquares;
  add.begin_group("Matrix");
  add.file("--input", o.input,
           "The matrix: .npy, .mtx, .csv, .tsv, text, .grm.bin, .grm.gz or .rel")
      ->required(!square);
  add.file("--output", o.output,
           fmt::format("Where to save {}: .npy, .mtx, .csv or .tsv", subcommand.result));
  add.value("--nb", "NB", o.tile_size, count_from(1), "Tile size, for use with --input");
  add.choice<Precision>("--precision", o.precision, {"s", "d", "c", "z"},
                        "Single, double, or their complex forms (default: the file's, or d)");
  if (!square) return;
  declare_cholesky_options(add, o);
  declare_generated_matrix(add, o);
}

void declare_method_options(Declarer& add, Command command, Options& o) {
  if (command == Command::Solve || command == Command::LeastSquares) {
    add.file("--rhs", o.rhs, "B, with a column for each right-hand side")->required();
  }
  if (command == Command::LeastSquares) return;
  add.flag("--general", o.general, "Use LU, for a matrix that need not be symmetric or definite");
  add.flag("--no-pivoting", o.no_pivoting, "Swap no rows, which suits only some matrices")
      ->needs("--general");
  if (command == Command::Invert) {
    add.flag("--diagonal", o.diagonal,
             "Find only the inverse's diagonal, in two thirds of the time")
        ->excludes("--general");
  } else if (command == Command::Factor) {
    add.flag("--of-inverse", o.of_inverse, "Find the upper U with inv(A) = U^H U")
        ->excludes("--general");
    add.file("--pivots", o.pivots, "Where to save LU's row swaps, as LAPACK's ipiv")
        ->needs("--general");
  } else {
    add.flag("--mixed", o.mixed, "Factor in low precision, and refine X to full accuracy")
        ->excludes("--general");
  }
}

void declare_table_options(Declarer& add, const std::string& prefix, const std::string& file,
                           TableFormat& format) {
  add.begin_group("Tables (by default, the one reading that fits)");
  for (CLI::Option* option :
       {add.choice<bool>(prefix + "header", format.header, {"no", "yes"},
                         "Whether " + file + " has a row of column names"),
        add.choice<bool>(prefix + "row-names", format.row_names, {"no", "yes"},
                         "Whether its first column holds names"),
        add.mark(prefix + "delimiter", format.delimiter, io::delimiters,
                 "What stands between its cells"),
        add.mark(prefix + "decimal", format.decimal, io::decimal_marks,
                 "Its decimal mark; the other may stand between thousands")}) {
    option->needs(file);
  }
}

void declare_machine_options(Declarer& add, Options& o) {
  add.begin_group("Machine");
  add.choice<Backend>("--backend", o.context.backend,
                      {detail::backend_names.begin(), detail::backend_names.end()},
                      "auto takes the GPUs if there are any; starpu, the ranks of an MPI job");
  add.choice<Arithmetic>(
      "--arithmetic", o.arithmetic,
      {detail::arithmetic_names.begin(), detail::arithmetic_names.end()},
      "residues multiplies on integer tensor cores; auto does so where it is faster");
  add.value("--devices", "IDS", o.context.devices, parse_ids,
            "GPUs to use, like 0,2; an id may repeat (default: all)");
  add.value("--grid", "PxQ", o.context.grid, parse_grid,
            "Grid of devices or ranks (default: the squarest)");
  add.value("--device-memory", "SIZE", o.context.device_memory, parse_bytes,
            "Most memory to use on each device, like 8G; the rest streams from the host");
}

void declare_options(CLI::App& app, const std::string& invocation, const Subcommand& subcommand,
                     Options& o) {
  std::string footer = subcommand.command == Command::Devices ? "Examples:\n" : common_footer;
  for (const char* example : subcommand.examples)
    footer += fmt::format("  {} {}\n", invocation, example);
  app.footer(footer);

  Declarer add(app);
  if (subcommand.command != Command::Devices) {
    declare_method_options(add, subcommand.command, o);
    declare_matrix_options(add, subcommand, o);
    declare_table_options(add, "--", "--input", o.input_format);
  }
  if (subcommand.command == Command::Solve || subcommand.command == Command::LeastSquares)
    declare_table_options(add, "--rhs-", "--rhs", o.rhs_format);
  declare_machine_options(add, o);

  add.begin_group("Results");
  add.flag("--json", o.json, "Print one JSON object, and nothing else");
  if (subcommand.command == Command::Devices) return;
  if (subcommand.command != Command::LeastSquares)
    add.flag("--rcond", o.rcond, "Estimate the reciprocal condition number");
  add.value("--repeat", "K", o.repeat, count_from(1), "Time the median of K runs after a warm-up");
  add.choice<bool>("--check", o.full_check, {"probe", "full"},
                   "Check the result on a few vectors (default), or on all of I");
  add.file("--dag", o.graph_file, "Draw the task graph, for Graphviz");
  add.file("--trace", o.timeline_file, "Write a timeline, for Perfetto");
}

void read_environment(Options& options) {
  options.check_inverse = switch_in_environment("CHECK_RESULT", true);
  options.check_solve = switch_in_environment("CHECK_RESULT_POTRS", options.check_inverse);
  if (options.full_check && !options.check_inverse) {
    throw InvalidArgument("--check full contradicts CHECK_RESULT=0");
  }
}

// The first words that compute nothing, and take no options.
void parse_without_subcommand(int argc, const char* const* argv) {
  std::string list;
  for (const Subcommand& each : subcommands())
    list += fmt::format("  {:<9}{}\n", each.name, each.summary);
  list +=
      "  info     Prints the version, back ends, cards and libraries, for a bug report.\n"
      "  run      Runs a program whose large LAPACK calls are to go to the GPU.\n";
  const std::string_view word = argc > 1 ? argv[1] : "";
  if (word == "--help" || word == "-h" || word == "help") {
    fmt::print(
        "Usage: tilesolve COMMAND [N [NB]] [OPTIONS]\n\nCommands:\n{}\n"
        "tilesolve COMMAND --help lists the options.\n",
        list);
  } else if (word == "info") {
    if (argc > 2 && std::string_view(argv[2]) != "--help")
      throw InvalidArgument("info takes no options");
    fmt::print("{}", argc == 2 ? configuration() : "Usage: tilesolve info\n");
  } else if (word == "--version") {
    fmt::print("tilesolve {}\n", version());
  } else {
    throw InvalidArgument(
        fmt::format("the command must be invert, factor, solve, lstsq, devices, info or run{} (see "
                    "tilesolve --help)",
                    argc > 1 ? fmt::format(", not \"{}\"", word) : ""));
  }
}

std::optional<Options> parse_subcommand(const std::string& invocation, const Subcommand& subcommand,
                                        int argc, const char* const* argv) {
  Options options;
  options.command = subcommand.command;
  CLI::App app(subcommand.summary, invocation);
  app.set_version_flag("--version", fmt::format("{} (tilesolve) {}", invocation, version()));
  declare_options(app, invocation, subcommand, options);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw InvalidArgument(fmt::format("{} (see {} --help)", error.what(), invocation));
  }
  if (subcommand.command == Command::LeastSquares) {
    options.general = true;
  } else if (options.unsymmetric && !options.general) {
    throw InvalidArgument("--matrix unsymmetric needs --general");
  } else if (options.input && app.count("N") > 0) {
    throw InvalidArgument("with --input, the file gives N; set the tile size with --nb");
  }
  if (options.command != Command::Devices && app.count("--arithmetic") == 0)
    options.arithmetic = detail::arithmetic_from_environment();
  read_environment(options);
  return options;
}

}  // namespace

std::optional<Options> parse_options(Program program, int argc, const char* const* argv) {
  if (program == Program::Potri)
    return parse_subcommand("potri", subcommands().front(), argc, argv);
  for (const Subcommand& subcommand : subcommands()) {
    if (argc > 1 && std::string_view(argv[1]) == subcommand.name) {
      return parse_subcommand(fmt::format("tilesolve {}", subcommand.name), subcommand, argc - 1,
                              argv + 1);
    }
  }
  parse_without_subcommand(argc, argv);
  return std::nullopt;
}

}  // namespace tilesolve::app
