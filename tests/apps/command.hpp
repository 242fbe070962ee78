#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>
#include <nlohmann/json.hpp>
#include <string>

#include "tests/support/files.hpp"

namespace tilesolve::testing {

struct Finished {
  int status;
  std::string out;
  std::string err;

  [[nodiscard]] nlohmann::json json() const { return nlohmann::json::parse(out); }
};

inline constexpr const char* no_gpu = "CUDA_VISIBLE_DEVICES=";

/// `before` is what a shell user would type before the command.
inline Finished run_built(const char* program, const std::string& arguments,
                          const std::string& before = "") {
  const ScratchFolder folder;
  const std::string command =
      fmt::format("unset CHECK_RESULT CHECK_RESULT_POTRS; {} '{}' {} >{} 2>{}", before,
                  (build_folder() / "bin" / program).string(), arguments, folder.path("out"),
                  folder.path("err"));
  const int status = std::system(command.c_str());  // NOLINT(concurrency-mt-unsafe)
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, content_of(folder.path("out")),
          content_of(folder.path("err"))};
}

inline void expect_refusal(const Finished& run, int status, const char* cause) {
  EXPECT_EQ(run.status, status) << run.err;
  EXPECT_EQ(run.out, "");
  EXPECT_THAT(run.err, ::testing::HasSubstr(cause));
  EXPECT_EQ(std::ranges::count(run.err, '\n'), 1) << run.err;
}

}  // namespace tilesolve::testing
