#include <algorithm>

#include "kernels/cuda/residues/routes.hpp"
#include "kernels/residues/reconstruction.hpp"
#include "kernels/residues/reduction.hpp"

// The product on any GPU. For one block of C at a time, cuBLASLt leaves each plane's sums in the
// workspace, and one kernel reduces them all and updates C.

namespace tilesolve::detail::residues::device {
namespace {

// A block is as large as this allows. Smaller ones leave a large GPU partly idle.
constexpr Index most_workspace_bytes = Index{256} << 20;
constexpr Index most_block_side = 2048;

constexpr Index row_multiple = 4;  // of cuBLASLt's integer products
constexpr int threads = 256;

/// The sums of a block of C, plane after plane, each column-major.
struct Sums {
  std::int32_t* data;
  Index ld;
  Index cols;

  [[nodiscard]] constexpr std::int32_t* at(int plane, Index row, Index col) const {
    return data + row + (col + plane * cols) * ld;
  }
};

Sums sums_for(const Format& format, Index rows, Index cols, std::byte* workspace) {
  Index most_cols = most_block_side;
  while (most_block_side * most_cols * format.planes() * 4 > most_workspace_bytes) most_cols /= 2;
  return {reinterpret_cast<std::int32_t*>(workspace),
          std::min(pieces_of(rows, 32) * 32, most_block_side), std::min(cols, most_cols)};
}

struct Block {
  Format format;
  Records a;
  Records b;
  Index first_row;
  Index first_col;
  Sums sums;
};

constexpr const std::byte* plane_of(const Format& format, const Records& records, int plane) {
  return records.data + format.plane_offset(records.stored_plane(format, plane));
}

cublasLtMatrixLayoutOpaque_t layout_of(cudaDataType type, Index rows, Index cols, Index ld) {
  cublasLtMatrixLayoutOpaque_t layout{};
  check(cublasLtMatrixLayoutInit(&layout, type, rows, cols, ld), "describing residues");
  return layout;
}

cublasLtMatmulPreferenceOpaque_t preference_for_records() {
  cublasLtMatmulPreferenceOpaque_t preference{};
  check(cublasLtMatmulPreferenceInit(&preference), "describing a product");
  // Some releases split the depth wrongly, so no reduction scheme is allowed.
  for (const auto& [attribute, value] : {std::pair{CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, 0U},
                                         {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, 16U},
                                         {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, 16U},
                                         {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, 128U},
                                         {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, 128U}}) {
    check(cublasLtMatmulPreferenceSetAttribute(&preference, attribute, &value, sizeof(value)),
          "describing a product");
  }
  return preference;
}

/// One call for each plane, since some releases refuse batches of integer products.
void sum_first_rows(const Resources& resources, const Block& block, Index rows) {
  cublasLtMatmulDescOpaque_t product{};
  check(cublasLtMatmulDescInit(&product, CUBLAS_COMPUTE_32I, CUDA_R_32I), "describing a product");
  const cublasOperation_t op = CUBLAS_OP_T;
  check(cublasLtMatmulDescSetAttribute(&product, CUBLASLT_MATMUL_DESC_TRANSA, &op, sizeof(op)),
        "describing a product");
  const Format& format = block.format;
  auto a = layout_of(CUDA_R_8I, format.plane_bytes(), rows, block.a.stride);
  auto b = layout_of(CUDA_R_8I, format.plane_bytes(), block.b.rows, block.b.stride);
  auto c = layout_of(CUDA_R_32I, rows, block.b.rows, block.sums.ld);
  auto preference = preference_for_records();
  cublasLtMatmulHeuristicResult_t choice{};
  int found = 0;
  check(cublasLtMatmulAlgoGetHeuristic(resources.blas, &product, &a, &b, &c, &c, &preference, 1,
                                       &choice, &found),
        "choosing an integer product");
  if (found == 0) check(CUBLAS_STATUS_NOT_SUPPORTED, "choosing an integer product");

  const std::int32_t one = 1;
  const std::int32_t zero = 0;
  for (int plane = 0; plane < format.planes(); ++plane) {
    std::int32_t* sums = block.sums.at(plane, 0, 0);
    check(cublasLtMatmul(resources.blas, &product, &one, plane_of(format, block.a, plane), &a,
                         plane_of(format, block.b, plane), &b, &zero, sums, &c, sums, &c,
                         &choice.algo, nullptr, 0, resources.stream),
          "an integer product");
  }
}

/// For the rows that cuBLASLt cannot take. A warp makes one sum.
__global__ void sum_last_rows_kernel(Block block, Index first_row) {
  const Index col = blockIdx.x;
  const int plane = blockIdx.y;
  const Index row = first_row + threadIdx.y;
  const Format& format = block.format;
  const auto* a = reinterpret_cast<const int*>(plane_of(format, block.a.range(row, 1), plane));
  const auto* b = reinterpret_cast<const int*>(plane_of(format, block.b.range(col, 1), plane));
  int sum = 0;
  for (int i = threadIdx.x; i < format.plane_bytes() / 4; i += 32) sum = __dp4a(a[i], b[i], sum);
  for (int distance = 1; distance < 32; distance *= 2) sum += __shfl_xor_sync(~0U, sum, distance);
  if (threadIdx.x == 0) *block.sums.at(plane, row, col) = sum;
}

// Each thread takes one row in so many columns, since its shift is a load from far away.
constexpr int thread_cols = 8;

template <class K>
__global__ void __launch_bounds__(threads)
    update_kernel(const __grid_constant__ Block block, const __grid_constant__ Update<K> update,
                  const __grid_constant__ SumReductions reductions) {
  const Index row = Index{blockIdx.x} * threads + threadIdx.x;
  if (row >= block.a.rows) return;
  const Shift row_shift = shift_of(block.a, row);
  const Index end = min(Index{blockIdx.y + 1} * thread_cols, block.b.rows);
  for (Index col = Index{blockIdx.y} * thread_cols; col < end; ++col) {
    if (!touches(update.fill, block.first_row + row, block.first_col + col)) continue;
    std::int32_t sums[K::planes];
#pragma unroll
    for (int plane = 0; plane < K::planes; ++plane) {
      sums[plane] = plane < block.format.planes() ? *block.sums.at(plane, row, col) : 0;
    }
    EntryResidues<K> residues{};
#pragma unroll
    for (int plane = 0; plane < K::planes; ++plane) {
      residues[plane / 4] += reduce_sum(sums[plane], reductions[plane]) << (plane % 4 * 8);
    }
    update.apply(block.first_row + row, block.first_col + col, residues,
                 row_shift + shift_of(block.b, col));
  }
}

void multiply_block(const Resources& resources, const Product& product, const Block& block) {
  const auto last_rows = static_cast<unsigned>(block.a.rows % row_multiple);
  const Index first_rows = block.a.rows - last_rows;
  if (first_rows > 0) sum_first_rows(resources, block, first_rows);
  if (last_rows > 0) {
    sum_last_rows_kernel<<<dim3(block.b.rows, block.format.planes()), dim3(32, last_rows), 0,
                           resources.stream>>>(block, first_rows);
  }
  with_kind(block.format, [&]<class K>() {
    const dim3 blocks(pieces_of(block.a.rows, threads), pieces_of(block.b.rows, thread_cols));
    update_kernel<K><<<blocks, threads, 0, resources.stream>>>(block, Update<K>(product),
                                                               moduli_of(block.format).sums);
  });
  check(cudaGetLastError(), "reconstructing a product");
}

}  // namespace

std::size_t portable_workspace_bytes(const Format& format, Index rows, Index cols) {
  const Sums sums = sums_for(format, rows, cols, nullptr);
  return sums.ld * sums.cols * format.planes() * sizeof(std::int32_t);
}

void multiply_portable(const Resources& resources, const Product& product) {
  const Sums sums = sums_for(product.format, product.a.rows, product.b.rows, resources.workspace);
  for (Index col = 0; col < product.b.rows; col += sums.cols) {
    const Records b = product.b.range(col, std::min(sums.cols, product.b.rows - col));
    const Index begin = product.fill == Fill::Lower ? col : 0;
    const Index end =
        product.fill == Fill::Upper ? std::min(col + b.rows, product.a.rows) : product.a.rows;
    for (Index row = begin; row < end; row += sums.ld) {
      const Records a = product.a.range(row, std::min(sums.ld, end - row));
      multiply_block(resources, product, {product.format, a, b, row, col, sums});
    }
  }
}

}  // namespace tilesolve::detail::residues::device
