#include "kernels/cuda/large_gemm.hpp"

#include <cublasLt.h>

#include <cstdint>

#include "kernels/cuda/status.hpp"
#include "kernels/tuning.hpp"
#include "tiles/core/tiled_matrix.hpp"

namespace tilesolve::detail::gpu {
namespace {

constexpr Index tile_side = 128;

cublasLtMatrixLayoutOpaque_t layout_of(const View& view) {
  cublasLtMatrixLayoutOpaque_t layout{};
  check(cublasLtMatrixLayoutInit(&layout, CUDA_R_64F, view.rows, view.cols, view.ld),
        "describing a tile");
  return layout;
}

cublasLtMatmulDescOpaque_t product_of(const View& a, const View& b) {
  cublasLtMatmulDescOpaque_t product{};
  check(cublasLtMatmulDescInit(&product, CUBLAS_COMPUTE_64F, CUDA_R_64F), "describing a product");
  for (const auto& [attribute, op] :
       {std::pair{CUBLASLT_MATMUL_DESC_TRANSA, a.op}, {CUBLASLT_MATMUL_DESC_TRANSB, b.op}}) {
    const cublasOperation_t value = op == Op::NoTrans ? CUBLAS_OP_N : CUBLAS_OP_T;
    check(cublasLtMatmulDescSetAttribute(&product, attribute, &value, sizeof(value)),
          "describing a product");
  }
  return product;
}

bool configure(cublasLtMatmulAlgo_t& algorithm, cublasLtMatmulAlgoConfigAttributes_t attribute,
               std::uint32_t value) {
  return cublasLtMatmulAlgoConfigSetAttribute(&algorithm, attribute, &value, sizeof(value)) ==
         CUBLAS_STATUS_SUCCESS;
}

}  // namespace

bool run_large_gemm(Stream& stream, const Operation& operation, const View& a, const View& b,
                    const View& c) {
  const Index tiles = ceil_div(c.rows, tile_side) * ceil_div(c.cols, tile_side);
  if (c.precision() != Precision::Double || !stream.has_fp64_tensor_cores() ||
      std::min({c.rows, c.cols, a.op_cols()}) < tuning::large_gemm_least_side ||
      tiles < tuning::large_gemm_least_tiles(stream.multiprocessors())) {
    return false;
  }
  auto* handle = reinterpret_cast<cublasLtHandle_t>(stream.blas());  // cuBLAS documents this use
  auto product = product_of(a, b);
  auto a_layout = layout_of(a);
  auto b_layout = layout_of(b);
  auto c_layout = layout_of(c);

  // The heuristic names a family of kernels that can take these operands.
  cublasLtMatmulPreferenceOpaque_t preference{};
  check(cublasLtMatmulPreferenceInit(&preference), "describing a product");
  for (const auto& [attribute, view] : {std::pair{CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, &a},
                                        {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, &b},
                                        {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, &c},
                                        {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, &c}}) {
    const std::uint32_t bytes =
        reinterpret_cast<std::uintptr_t>(view->data) % 16 == 0 && view->ld % 2 == 0 ? 16 : 8;
    check(cublasLtMatmulPreferenceSetAttribute(&preference, attribute, &bytes, sizeof(bytes)),
          "describing a product");
  }
  cublasLtMatmulHeuristicResult_t choice{};
  int found = 0;
  cublasLtMatmulAlgoGetHeuristic(handle, &product, &a_layout, &b_layout, &c_layout, &c_layout,
                                 &preference, 1, &choice, &found);
  cublasLtMatmulAlgo_t algorithm = choice.algo;
  const auto works_with = [&](cublasLtMatmulTile_t tile, cublasLtMatmulStages_t stages) {
    return configure(algorithm, CUBLASLT_ALGO_CONFIG_TILE_ID, tile) &&
           configure(algorithm, CUBLASLT_ALGO_CONFIG_STAGES_ID, stages) &&
           cublasLtMatmulAlgoCheck(handle, &product, &a_layout, &b_layout, &c_layout, &c_layout,
                                   &algorithm, &choice) == CUBLAS_STATUS_SUCCESS &&
           choice.workspaceSize == 0;
  };
  const bool is_deep = a.op_cols() >= tuning::large_gemm_deep;
  const bool chosen =
      found > 0 &&
      (works_with(CUBLASLT_MATMUL_TILE_128x128, CUBLASLT_MATMUL_STAGES_16x3) ||
       (is_deep ? works_with(CUBLASLT_MATMUL_TILE_128x128, CUBLASLT_MATMUL_STAGES_32x3)
                : works_with(CUBLASLT_MATMUL_TILE_64x128, CUBLASLT_MATMUL_STAGES_16x3)));
  if (!chosen) return false;

  const double alpha = operation.alpha.real();
  const double beta = operation.beta.real();
  const cublasStatus_t status =
      cublasLtMatmul(handle, &product, &alpha, a.data, &a_layout, b.data, &b_layout, &beta, c.data,
                     &c_layout, c.data, &c_layout, &algorithm, nullptr, 0, stream.get());
  if (status == CUBLAS_STATUS_NOT_SUPPORTED) return false;  // the check above is no guarantee
  check(status, "gemm");
  return true;
}

}  // namespace tilesolve::detail::gpu
