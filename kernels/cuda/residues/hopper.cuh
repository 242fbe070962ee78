#pragma once

#include <cuda.h>

#include <cstdint>

// The instructions of compute capability 9.0a that the fused product needs, one function for each.

namespace tilesolve::detail::residues::device::hopper {

__device__ inline unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

__device__ inline unsigned multiprocessor() {
  unsigned id;
  asm volatile("mov.u32 %0, %%smid;" : "=r"(id));
  return id;
}

/// Like __syncthreads, for some warps of the block.
template <int threads>
__device__ void meet() {
  asm volatile("barrier.sync 1, %0;" ::"n"(threads) : "memory");
}

__device__ inline void meet_cluster() {
  asm volatile("barrier.cluster.arrive;\n barrier.cluster.wait;" ::: "memory");
}

__device__ inline void prefetch(const void* global) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(global));
}

// Writes to global memory that need no branch, which would keep the compiler from interleaving the
// work on several entries.

__device__ inline void store_if(bool is_wanted, float* to, float x) {
  asm volatile("{ .reg .pred p;\n setp.ne.u32 p, %0, 0;\n @p st.global.cs.f32 [%1], %2; }" ::"r"(
                   unsigned{is_wanted}),
               "l"(to), "f"(x));
}

__device__ inline void store_if(bool is_wanted, double* to, double x) {
  asm volatile("{ .reg .pred p;\n setp.ne.u32 p, %0, 0;\n @p st.global.cs.f64 [%1], %2; }" ::"r"(
                   unsigned{is_wanted}),
               "l"(to), "d"(x));
}

/// The L2 cache makes the sum, rounded to nearest and with subnormals.
__device__ inline void add_if(bool is_wanted, double* to, double x) {
  asm volatile("{ .reg .pred p;\n setp.ne.u32 p, %0, 0;\n @p red.global.add.f64 [%1], %2; }" ::"r"(
                   unsigned{is_wanted}),
               "l"(to), "d"(x));
}

/// In shared memory. A phase ends once its arrivals, and the bytes that they announced, are in.
class Barrier {
 public:
  __device__ void initialize(int arrivals) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address()), "r"(arrivals));
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
  }

  __device__ void arrive_expecting(int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address()),
                 "r"(bytes)
                 : "memory");
  }

  /// Arrives at this barrier's twin in a block of the cluster.
  __device__ void arrive_in(unsigned block) {
    unsigned twin;
    asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(twin) : "r"(address()), "r"(block));
    asm volatile("mbarrier.arrive.shared::cluster.b64 _, [%0];" ::"r"(twin) : "memory");
  }

  /// The phase before the first counts as ended, with parity 1.
  __device__ void wait(unsigned parity) {
    unsigned ended;
    do {
      asm volatile(
          "{ .reg .pred p;\n"
          "mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2;\n"
          "selp.u32 %0, 1, 0, p; }"
          : "=r"(ended)
          : "r"(address()), "r"(parity)
          : "memory");
    } while (ended == 0);
  }

  __device__ unsigned address() const { return shared_address(&state_); }

 private:
  std::uint64_t state_;
};

/// Starts to copy the map's box at (x, y) to shared memory. What lies outside the map is zero.
__device__ inline void copy_box(void* to, const CUtensorMap& map, int x, int y, Barrier& landed) {
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes "
      "[%0], [%1, {%2, %3}], [%4];" ::"r"(shared_address(to)),
      "l"(&map), "r"(x), "r"(y), "r"(landed.address())
      : "memory");
}

/// The same, to that place and that barrier in each of the cluster's blocks.
template <int blocks>
__device__ void multicast_box(void* to, const CUtensorMap& map, int x, int y, Barrier& landed) {
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
      ".multicast::cluster [%0], [%1, {%2, %3}], [%4], %5;" ::"r"(shared_address(to)),
      "l"(&map), "r"(x), "r"(y), "r"(landed.address()), "h"(std::uint16_t{(1 << blocks) - 1})
      : "memory");
}

/// How multiply() names an address in shared memory.
__device__ inline unsigned operand_at(const void* shared) {
  return (shared_address(shared) & 0x3ffff) / 16;
}

/// A thread's share of a warpgroup's 64 x 256 sums. Sum i of lane l in warp w lies in row
/// 16 w + 8 (i / 2 % 2) + l / 4, and column 8 (i / 4) + 2 (l % 4) + i % 2.
using Accumulators = std::int32_t[128];

#define TILESOLVE_4(i) "+r"(d[i]), "+r"(d[i + 1]), "+r"(d[i + 2]), "+r"(d[i + 3])
#define TILESOLVE_16(i) TILESOLVE_4(i), TILESOLVE_4(i + 4), TILESOLVE_4(i + 8), TILESOLVE_4(i + 12)
#define TILESOLVE_64(i) \
  TILESOLVE_16(i), TILESOLVE_16(i + 16), TILESOLVE_16(i + 32), TILESOLVE_16(i + 48)

/// Starts D = A B^T, or D += A B^T, on 32 signed bytes of each row. Rows are 128 bytes long, and
/// swizzled in groups of eight.
__device__ inline void multiply(Accumulators& d, unsigned a, unsigned b, bool adds) {
  constexpr unsigned group_stride = 8 * 128 / 16;
  constexpr unsigned swizzle_128 = 1 << 30;
  asm volatile(
      "{ .reg .pred p;\n .reg .b64 a, b;\n"
      "setp.ne.u32 p, %130, 0;\n mov.b64 a, {%128, %131};\n mov.b64 b, {%129, %131};\n"
      "wgmma.mma_async.sync.aligned.m64n256k32.s32.s8.s8 {"
      "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, "
      "%14, %15, %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, "
      "%28, %29, %30, %31, %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, "
      "%42, %43, %44, %45, %46, %47, %48, %49, %50, %51, %52, %53, %54, %55, "
      "%56, %57, %58, %59, %60, %61, %62, %63, %64, %65, %66, %67, %68, %69, "
      "%70, %71, %72, %73, %74, %75, %76, %77, %78, %79, %80, %81, %82, %83, "
      "%84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95, %96, %97, "
      "%98, %99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, %111, "
      "%112, %113, %114, %115, %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, "
      "%126, %127}, "
      "a, b, p; }"
      : TILESOLVE_64(0), TILESOLVE_64(64)
      : "r"(a), "r"(b), "r"(unsigned{adds}), "r"(group_stride | swizzle_128));
}

/// Comes before a batch of multiply().
__device__ inline void open_batch() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }

/// The sums are named so that the compiler reads none too soon.
__device__ inline void wait_for_batch(Accumulators& d) {
  asm volatile("wgmma.commit_group.sync.aligned;\n wgmma.wait_group.sync.aligned 0;"
               : TILESOLVE_64(0), TILESOLVE_64(64)::"memory");
}

#undef TILESOLVE_64
#undef TILESOLVE_16
#undef TILESOLVE_4

}  // namespace tilesolve::detail::residues::device::hopper
