#include "apps/outcome.hpp"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

namespace tilesolve::app {
namespace {

using Json = nlohmann::ordered_json;

char letter_of(Precision precision) { return "sdcz"[static_cast<int>(precision)]; }

// Each of the three stages takes N^3 / 3 operations, and a complex one is four real ones.
std::optional<double> gigaflops(const Outcome& outcome) {
  if (!outcome.seconds) return std::nullopt;
  const double flops = std::pow(outcome.n, 3) * (is_complex(outcome.precision) ? 4 : 1);
  return flops == 0 ? 0 : flops / *outcome.seconds / 1e9;
}

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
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

void print_text(const Outcome& outcome) {
  if (!outcome.inversion) return;
  fmt::print("N: {}, NB: {}, precision: {}\n", outcome.n, outcome.tile_size,
             letter_of(outcome.precision));
  fmt::print("[PDPOTRI] ELAPSED: {:.3f} ms, GFLOPS: {:.3f}\n", outcome.seconds.value_or(0) * 1e3,
             gigaflops(outcome).value_or(0));
  fmt::print("log-determinant: {:.15g}, trace of the inverse: {:.15g}\n",
             outcome.inversion->log_determinant, outcome.inversion->trace_of_inverse);
  print_check("potrs_ratio", outcome.solve_ratio);
  print_check("potri_ratio", outcome.inverse_ratio);
}

void print_json(const Outcome& outcome) {
  const auto& inversion = outcome.inversion;
  const Json object{
      {"n", outcome.n},
      {"nb", outcome.tile_size},
      {"precision", std::string{letter_of(outcome.precision)}},
      {"backend", outcome.backend == Backend::Cuda ? "cuda" : "cpu"},
      {"info", outcome.refusal ? outcome.refusal->info() : 0},
      {"seconds", or_null(outcome.seconds)},
      {"gflops", or_null(gigaflops(outcome))},
      {"logdet", inversion ? Json(inversion->log_determinant) : Json()},
      {"trace_inverse", inversion ? Json(inversion->trace_of_inverse) : Json()},
      {"potrs_ratio", or_null(outcome.solve_ratio)},
      {"potri_ratio", or_null(outcome.inverse_ratio)},
      {"grid", fmt::format("{}x{}", outcome.grid.rows, outcome.grid.cols)},
      {"bytes_copied", or_null(outcome.bytes_copied)},
      {"peak_device_bytes", outcome.peak_device_bytes},
      {"tasks", or_null(outcome.tasks)},
  };
  fmt::print("{}\n", object.dump());
}

}  // namespace tilesolve::app
