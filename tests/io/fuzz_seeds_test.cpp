#include "tests/io/file_test.hpp"
#include "tests/io/fuzz/exercise.hpp"

namespace tilesolve::testing {
namespace {

TEST(FuzzSeeds, AreAcceptedAndCanBeCutAnywhere) {
  const ScratchFolder folder;
  for (const std::string format : {"npy", "grm", "mtx", "table"}) {
    const std::string seeds = TILESOLVE_SOURCE_DIR "/tests/io/fuzz/seeds/" + format;
    for (const auto& seed : std::filesystem::directory_iterator(seeds)) {
      SCOPED_TRACE(seed.path());
      const std::string content = content_of(seed);
      EXPECT_TRUE(exercise_reader(format, content, folder.path("")));
      for (std::size_t size = 0; size < content.size(); size += 3) {
        const bool accepted = exercise_reader(format, content.substr(0, size), folder.path(""));
        EXPECT_FALSE(accepted && (format == "npy" || format == "grm")) << size;
      }
    }
  }
}

}  // namespace
}  // namespace tilesolve::testing
