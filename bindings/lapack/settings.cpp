#include "bindings/lapack/settings.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <span>
#include <string_view>

#include "tiles/core/names.hpp"

namespace tilesolve::lapack {
namespace {

std::string_view value_of(const char* variable) {
  const char* value = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe)
  return value != nullptr ? value : "";
}

std::nullopt_t ignore(const char* variable, const char* expected) {
  std::fprintf(stderr, "tilesolve: %s=%s is ignored: it must be %s\n", variable,
               value_of(variable).data(), expected);
  return std::nullopt;
}

std::optional<int> size_in(const char* variable) {
  constexpr int largest = std::numeric_limits<int>::max();
  const std::string_view text = value_of(variable);
  if (text.empty()) return std::nullopt;
  if (text.find_first_not_of("0123456789") != std::string_view::npos) {
    return ignore(variable, "a whole number, 0 or more");
  }
  int size = largest;  // stays if the number is larger still
  std::from_chars(text.data(), text.data() + text.size(), size);
  return size;
}

// The word's place in the list.
std::optional<int> choice_in(const char* variable, std::span<const std::string_view> words,
                             const char* expected) {
  const std::string_view text = value_of(variable);
  if (text.empty()) return std::nullopt;
  const auto word = std::ranges::find(words, text);
  if (word == words.end()) return ignore(variable, expected);
  return static_cast<int>(word - words.begin());
}

}  // namespace

const Settings& settings() {
  const auto backends = std::span(detail::backend_names).first(static_cast<int>(Backend::Starpu));
  constexpr std::array<std::string_view, 2> switches{"0", "1"};
  static const Settings read{
      .min_n = size_in("TILESOLVE_MIN_N"),
      .tile_size = size_in("TILESOLVE_NB").value_or(0),
      .backend = static_cast<Backend>(
          choice_in("TILESOLVE_BACKEND", backends, "auto, cuda or cpu").value_or(0)),
      .verbose = choice_in("TILESOLVE_VERBOSE", switches, "0 or 1") == 1};
  return read;
}

}  // namespace tilesolve::lapack
