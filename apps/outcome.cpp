#include "apps/outcome.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "tiles/core/names.hpp"
#include "tiles/core/scalar.hpp"
#include "tiles/io/text.hpp"

namespace tilesolve::app {
namespace {

using Json = nlohmann::ordered_json;

using detail::letter_of;

std::optional<double> gigaflops(const Outcome& outcome) {
  if (!outcome.seconds) return std::nullopt;
  return outcome.flops == 0 ? 0 : outcome.flops / *outcome.seconds / 1e9;
}

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

// Only a complex matrix that is not Hermitian has a complex trace or determinant.
bool has_complex_results(const Outcome& outcome) {
  return outcome.general && is_complex(outcome.precision);
}

Json as_json(const Outcome& outcome, std::optional<std::complex<double>> value) {
  if (!value || outcome.refusal) return {};
  return has_complex_results(outcome) ? Json{value->real(), value->imag()} : Json(value->real());
}

std::string as_text(const Outcome& outcome, std::complex<double> value) {
  return has_complex_results(outcome) ? fmt::format("{:.15g}{:+.15g}i", value.real(), value.imag())
                                      : fmt::format("{:.15g}", value.real());
}

Json as_json(const InputFile& file) {
  if (!file.table) return {};
  return {{"rows", file.rows},
          {"cols", file.cols},
          {"header", *file.table->header},
          {"row_names", *file.table->row_names},
          {"delimiter", io::name_among(io::delimiters, *file.table->delimiter)},
          {"decimal", io::name_among(io::decimal_marks, *file.table->decimal)}};
}

void print_reading(const InputFile& file) {
  if (!file.table) return;
  fmt::print("{}: {} x {}, header: {}, row names: {}, delimiter: {}, decimal: {}\n", file.path,
             file.rows, file.cols, *file.table->header ? "yes" : "no",
             *file.table->row_names ? "yes" : "no",
             io::name_among(io::delimiters, *file.table->delimiter),
             io::name_among(io::decimal_marks, *file.table->decimal));
}

void print_check(const char* name, std::optional<double> ratio) {
  if (!ratio) return;
  fmt::print("[CHECK] {}: {:.3g}, {}\n", name, *ratio, ratio_passes(*ratio) ? "passed" : "FAILED");
}

}  // namespace

std::optional<std::string> Outcome::failed_check() const {
  for (const auto& [name, ratio] :
       {std::pair{"potri_ratio", inverse_ratio}, std::pair{"potrs_ratio", solve_ratio}}) {
    if (ratio && !ratio_passes(*ratio)) {
      return fmt::format("a check failed: {} is {:.3g}, and must be under 30", name, *ratio);
    }
  }
  return std::nullopt;
}

std::vector<std::string> Outcome::warnings() const {
  std::vector<std::string> found = files.input.warnings;
  found.insert(found.end(), files.rhs.warnings.begin(), files.rhs.warnings.end());
  const bool single = detail::is_single(precision);
  if (mixed && mixed->fell_back) {
    found.push_back(
        fmt::format("low precision was not enough for this matrix, so the solve fell back to a "
                    "factorization in {} precision",
                    single ? "single" : "double"));
  }
  const bool is_singular = doubt && doubt->kind == Warning::Kind::NearlySingular;
  if (doubt) {
    found.push_back(doubt->message +
                    (is_singular && !general ? "; --jitter auto would add to the diagonal" : ""));
  }
  // The relative error can be eps / rcond.
  if (!is_singular && scaled_rcond && *scaled_rcond < 10 * detail::unit_roundoff(precision)) {
    found.push_back(
        fmt::format("the matrix is so ill-conditioned (rcond = {:.2g}, after scaling) that the "
                    "result may have no correct digit, whatever the checks say{}{}",
                    *scaled_rcond, single ? "; double precision may help" : "",
                    general ? "" : "; --jitter X would add to the diagonal"));
  }
  if (swaps_unsaved)
    found.emplace_back(
        "the factors are those of A with its rows swapped; --pivots FILE saves the swaps");
  return found;
}

std::string name_of(Grid grid) { return fmt::format("{}x{}", grid.rows, grid.cols); }

void print_text(const Outcome& outcome) {
  if (outcome.refusal) return;
  if (outcome.m != outcome.n) fmt::print("M: {}, ", outcome.m);
  fmt::print("N: {}, NB: {}, precision: {}\n", outcome.n, outcome.tile_size,
             letter_of(outcome.precision));
  fmt::print("[{}] ELAPSED: {:.3f} ms, GFLOPS: {:.3f}\n", outcome.routine,
             outcome.seconds.value_or(0) * 1e3, gigaflops(outcome).value_or(0));
  if (outcome.log_determinant) {
    fmt::print("log-determinant: {:.15g}", *outcome.log_determinant);
    if (outcome.determinant_sign)
      fmt::print(", sign: {}", as_text(outcome, *outcome.determinant_sign));
    if (outcome.trace_of_inverse)
      fmt::print(", trace of the inverse: {}", as_text(outcome, *outcome.trace_of_inverse));
    fmt::print("\n");
  }
  fmt::print("arithmetic: {}\n", detail::name_of(outcome.arithmetic));
  print_reading(outcome.files.input);
  print_reading(outcome.files.rhs);
  if (outcome.residual_norm) fmt::print("residual norm: {:.15g}\n", *outcome.residual_norm);
  if (outcome.jitter.value_or(0) != 0) fmt::print("jitter: {}\n", *outcome.jitter);
  if (outcome.mixed) fmt::print("iterations: {}\n", outcome.mixed->iterations);
  if (outcome.rcond) fmt::print("rcond: {:.3g}\n", *outcome.rcond);
  print_check("potrs_ratio", outcome.solve_ratio);
  print_check("potri_ratio", outcome.inverse_ratio);
}

void print_json(const Outcome& outcome) {
  const auto& mixed = outcome.mixed;
  const Json object{
      {"n", outcome.n},
      {"nb", outcome.tile_size},
      {"precision", std::string{letter_of(outcome.precision)}},
      {"backend", detail::name_of(outcome.backend)},
      {"info", outcome.refusal ? outcome.refusal->info() : 0},
      {"seconds", or_null(outcome.seconds)},
      {"gflops", or_null(gigaflops(outcome))},
      {"logdet", outcome.refusal ? Json() : or_null(outcome.log_determinant)},
      {"trace_inverse", as_json(outcome, outcome.trace_of_inverse)},
      {"potrs_ratio", or_null(outcome.solve_ratio)},
      {"potri_ratio", or_null(outcome.inverse_ratio)},
      {"grid", name_of(outcome.grid)},
      {"bytes_copied", or_null(outcome.bytes_copied)},
      {"peak_device_bytes", outcome.peak_device_bytes},
      {"tasks", or_null(outcome.tasks)},
      {"jitter", or_null(outcome.jitter)},
      {"rcond", or_null(outcome.rcond)},
      {"nrhs", or_null(outcome.right_hand_sides)},
      {"iterations", mixed ? Json(mixed->iterations) : Json()},
      {"fell_back", mixed ? Json(mixed->fell_back) : Json()},
      {"m", outcome.m},
      {"sign", as_json(outcome, outcome.determinant_sign)},
      {"residual_norm", or_null(outcome.residual_norm)},
      {"ipiv", or_null(outcome.ipiv)},
      {"ranks", outcome.backend == Backend::Starpu ? outcome.grid.rows * outcome.grid.cols : 1},
      {"arithmetic", detail::name_of(outcome.arithmetic)},
      {"input_table", as_json(outcome.files.input)},
      {"rhs_table", as_json(outcome.files.rhs)},
  };
  fmt::print("{}\n", object.dump());
}

}  // namespace tilesolve::app
