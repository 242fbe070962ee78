// libFuzzer's entry point. scripts/fuzz builds it once for each FUZZED_FORMAT.

#include <cstdint>

#include "tests/io/fuzz/exercise.hpp"
#include "tests/support/files.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace tilesolve::testing;
  static const ScratchFolder folder;
  exercise_reader(FUZZED_FORMAT, {reinterpret_cast<const char*>(data), size}, folder.path(""));
  return 0;
}
