#include "tiles/executors/host_system.hpp"

#include <gtest/gtest.h>

#include <limits>

#include "tests/support/files.hpp"

namespace tilesolve::testing {
namespace {

class ControlGroups : public ::testing::Test {
 protected:
  void write(const std::filesystem::path& file, std::string_view text) const {
    std::filesystem::create_directories(root_.path(file.parent_path()));
    std::ignore = root_.write(file, text);
  }
  [[nodiscard]] std::size_t room() const { return detail::control_group_room(root_.path("")); }

 private:
  ScratchFolder root_;
};

TEST_F(ControlGroups, OfVersionOneLimitASlurmJob) {
  write("proc/self/cgroup", "7:cpu,cpuacct:/other\n5:memory:/slurm/job_1/step_0\n0::/\n");
  const std::string memory = "sys/fs/cgroup/memory/";
  write(memory + "other/memory.limit_in_bytes", "1\n");
  write(memory + "slurm/job_1/step_0/memory.limit_in_bytes", "9223372036854771712\n");
  write(memory + "slurm/job_1/memory.limit_in_bytes", "8000\n");
  write(memory + "slurm/job_1/memory.stat",
        "rss 5\ntotal_cache 4000\ntotal_rss 1000\ntotal_shmem 200\n");
  EXPECT_EQ(room(), 6800);
}

// A container sees its own group as the root, and yet is told the host's name for it.
TEST_F(ControlGroups, OfVersionOneLimitAContainer) {
  write("proc/self/cgroup", "5:memory:/docker/abc\n");
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "8000\n");
  EXPECT_EQ(room(), 8000);
}

TEST_F(ControlGroups, OfVersionTwoLimitTheirChildren) {
  write("proc/self/cgroup", "0::/job/step\n");
  write("sys/fs/cgroup/job/step/memory.max", "max\n");
  EXPECT_EQ(room(), std::numeric_limits<std::size_t>::max());
  write("sys/fs/cgroup/job/memory.max", "8000\n");
  write("sys/fs/cgroup/job/memory.stat", "anon 1000\nfile 4000\nshmem 200\n");
  EXPECT_EQ(room(), 6800);
}

}  // namespace
}  // namespace tilesolve::testing
