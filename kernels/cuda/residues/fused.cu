#include <cudaTypedefs.h>

#include <algorithm>
#include <string>

#include "kernels/cuda/residues/fused.cuh"
#include "kernels/cuda/residues/routes.hpp"

// Launches the product on Hopper. This file alone is built for compute capability 9.0a.

namespace tilesolve::detail::residues::device {
namespace {

using namespace fused;

// A block takes as many pieces as make this depth over all their planes, but at least one. That is
// about 0.35 ms: long beside its start, and short for an urgent kernel to wait.
constexpr Index block_depth = 14 * 4096;

/// The workspace: a line for the lead, the slots' codes, and then their residues.
struct Layout {
  int slots;
  Index board_bytes;
  Index bytes;

  Layout(const Format& format, Index blocks)
      : slots(std::min<Index>(blocks, attribute(cudaDevAttrMultiProcessorCount))),
        board_bytes(line_bytes + pieces_of(slots * sizeof(int), line_bytes) * line_bytes),
        bytes(board_bytes + 2 * slots * ParkedPiece::bytes(format.planes()) +
              WidestKind::planes * ParkedPiece::plane_distance) {}  // planes of no weight are read
};

TileOrder order_of(Index rows, Index cols, Fill fill) {
  return TileOrder(pieces_of(rows, piece_cols), pieces_of(cols, piece_cols), fill);
}

/// The records as a matrix of bytes, to be copied one line of a piece's rows at a time.
CUtensorMap map_of(const Format& format, const Records& records) {
  static const auto encode = [] {
    void* function = nullptr;
    check(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &function, 12000,
                                           cudaEnableDefault),
          "finding the driver's tensor maps");
    if (function == nullptr) gpu::fail("describing residues", "the driver is too old", false);
    return reinterpret_cast<PFN_cuTensorMapEncodeTiled_v12000>(function);
  }();
  const cuuint64_t sizes[] = {static_cast<cuuint64_t>(format.record_bytes()),
                              static_cast<cuuint64_t>(records.rows)};
  const cuuint64_t stride = records.stride;
  const cuuint32_t box[] = {line_bytes, piece_rows};
  const cuuint32_t steps[] = {1, 1};
  CUtensorMap map;
  const CUresult status =
      encode(&map, CU_TENSOR_MAP_DATA_TYPE_UINT8, 2, records.data, sizes, &stride, box, steps,
             CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
             CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  if (status != CUDA_SUCCESS) {
    gpu::fail("describing residues", "driver status " + std::to_string(status), false);
  }
  return map;
}

}  // namespace

std::size_t fused_workspace_bytes(const Format& format, Index rows, Index cols) {
  return Layout(format, cluster_blocks * pieces_of(rows, piece_cols) * pieces_of(cols, piece_cols))
      .bytes;
}

void multiply_fused(const Resources& resources, const Product& product) {
  const Format& format = product.format;
  const TileOrder order = order_of(product.a.rows, product.b.rows, product.fill);
  const int wave = attribute(cudaDevAttrMultiProcessorCount) / cluster_blocks;
  const int turns = std::max<Index>(1, block_depth / (format.planes() * format.plane_bytes()));
  const int round = wave * turns;
  const int blocks =
      cluster_blocks * (order.count() / round * wave + std::min(order.count() % round, wave));
  const Layout layout(format, blocks);
  const Job job{.a_map = map_of(format, product.a),
                .b_map = map_of(format, product.b),
                .format = format,
                .a = product.a,
                .b = product.b,
                .order = order,
                .wave = wave,
                .turns = turns,
                .slots = layout.slots,
                .lead = reinterpret_cast<int*>(resources.workspace),
                .slot_codes = reinterpret_cast<int*>(resources.workspace + line_bytes),
                .parking = resources.workspace + layout.board_bytes,
                .reductions = moduli_of(format).sums};

  check(cudaMemsetAsync(resources.workspace, 0, layout.board_bytes, resources.stream),
        "clearing a workspace");
  with_kind(format, [&]<class K>() {
    const Update<K> update(product);
    check(cudaFuncSetAttribute(product_kernel<K>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               sizeof(Shared)),
          "reserving shared memory");
    product_kernel<K><<<blocks, block_threads, sizeof(Shared), resources.stream>>>(job, update);
    check(cudaGetLastError(), "a product by residues");
    last_pieces_kernel<K>
        <<<dim3(last_blocks_per_piece, layout.slots), 32 * last_warps, 0, resources.stream>>>(
            job, update);
    check(cudaGetLastError(), "a product by residues");
  });
}

}  // namespace tilesolve::detail::residues::device
