#include "bindings/lapack/settings.hpp"

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>
#include <limits>
#include <string_view>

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
std::optional<int> choice_in(const char* variable, std::initializer_list<std::string_view> words,
                             const char* expected) {
  const std::string_view text = value_of(variable);
  if (text.empty()) return std::nullopt;
  const auto* word = std::ranges::find(words, text);
  if (word == words.end()) return ignore(variable, expected);
  return static_cast<int>(word - words.begin());
}

}  // namespace

const Settings& settings() {
  static const Settings read{
      .min_n = size_in("TILESOLVE_MIN_N"),
      .tile_size = size_in("TILESOLVE_NB").value_or(0),
      .backend = static_cast<Backend>(
          choice_in("TILESOLVE_BACKEND", {"auto", "cuda", "cpu"}, "auto, cuda or cpu").value_or(0)),
      .verbose = choice_in("TILESOLVE_VERBOSE", {"0", "1"}, "0 or 1") == 1};
  return read;
}

}  // namespace tilesolve::lapack
