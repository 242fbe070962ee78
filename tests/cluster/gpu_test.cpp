#include <cuda_runtime_api.h>

#include "tests/cluster/job.hpp"

namespace tilesolve::testing {
namespace {

// Each job starts StarPU for the first time, since the launcher gives it a new folder. This holds
// GPU memory from before the first test until after the last.
class ProgramsOwnGpuMemory : public ::testing::Environment {
 public:
  void SetUp() override {
    if (cudaMalloc(&memory_, sizeof(value)) != cudaSuccess) return;
    EXPECT_EQ(cudaMemcpy(memory_, &value, sizeof(value), cudaMemcpyDefault), cudaSuccess);
  }

  void TearDown() override {
    if (memory_ == nullptr) return;
    long found = 0;
    EXPECT_EQ(cudaMemcpy(&found, memory_, sizeof(found), cudaMemcpyDeviceToHost), cudaSuccess);
    EXPECT_EQ(found, value) << "StarPU has reset the GPU";
    EXPECT_EQ(cudaFree(memory_), cudaSuccess);
  }

 private:
  static constexpr long value = 0x1234'5678'9abc;
  void* memory_ = nullptr;
};

const auto* const own_gpu_memory = ::testing::AddGlobalTestEnvironment(new ProgramsOwnGpuMemory);

}  // namespace
}  // namespace tilesolve::testing
