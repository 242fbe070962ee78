#include "tests/apps/command.hpp"

namespace tilesolve::testing {
namespace {

using ::testing::HasSubstr;

// Scripts stand in for the programs of a machine with three GPUs, on which staging is broken.
TEST(GpuReport, HasEachStepAndCountsTheFailures) {
  const ScratchFolder folder;
  for (const auto& [name, body] :
       {std::pair{"tilesolve", R"(echo '{"gpus": [0, 1, 2]}')"},
        {"potri", R"(echo "ran $*")"},
        {"tilesolve_tests", R"([ "$TILESOLVE_COPY_ROUTE" != staged ])"}}) {
    std::filesystem::permissions(folder.write(name, fmt::format("#!/bin/sh\n{}\n", body)),
                                 std::filesystem::perms::owner_all);
  }
  const Finished run = run_built(TILESOLVE_SOURCE_DIR "/scripts/test-gpus", folder.path("report"),
                                 "SIZES=7 PROGRAMS=" + folder.path(""));
  EXPECT_EQ(run.status, 1) << run.err;
  const std::string report = content_of(folder.path("report"));
  EXPECT_THAT(report, HasSubstr("ran 7 --matrix random --repeat 1 --backend cuda --devices 0,1,2"));
  EXPECT_THAT(report, HasSubstr("FAILED with status 1"));
  EXPECT_THAT(report, HasSubstr("1 steps failed"));
}

}  // namespace
}  // namespace tilesolve::testing
