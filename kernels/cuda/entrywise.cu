#include "kernels/cuda/device.cuh"
#include "kernels/cuda/launch.hpp"
#include "kernels/pattern.hpp"
#include "tiles/core/tiled_matrix.hpp"

namespace tilesolve::detail::gpu {
namespace {

constexpr int patch_rows = 64;
constexpr int patch_cols = 32;
constexpr int patch_threads = 4;

// In patches, so that the cache serves a visitor that also reads or writes across the diagonal.
template <class Visitor>
__global__ void visit_kernel(Part part, View a, Visitor visit) {
  const Index down = ceil_div(a.rows, patch_rows);
  for (Index patch = blockIdx.x; patch < down * ceil_div(a.cols, patch_cols); patch += gridDim.x) {
    const Index i = patch % down * patch_rows + threadIdx.x;
    const Index first = patch / down * patch_cols + threadIdx.y * (patch_cols / patch_threads);
    const Index end = min(first + patch_cols / patch_threads, a.cols);
    for (Index j = first; j < end && i < a.rows; ++j) {
      if (in_part(part, a, i, j)) visit(i, j);
    }
  }
}

template <class Visitor>
void for_each_entry(Stream& stream, Part part, const View& a, Visitor visit) {
  const Index patches = ceil_div(a.rows, patch_rows) * ceil_div(a.cols, patch_cols);
  launch(visit_kernel<Visitor>, stream, blocks_for(stream, patches),
         dim3(patch_rows, patch_threads), part, a, visit);
}

template <class T>
struct Generate {
  Pattern pattern;
  double beta;
  View a;
  __device__ void operator()(Index i, Index j) const { generate_entry<T>(pattern, beta, a, i, j); }
};

template <class From, class To>
struct Add {
  Addition addition;
  __device__ void operator()(Index i, Index j) const { addition.apply<From, To>(i, j); }
};

template <class T>
struct Mirror {
  Symmetry symmetry;
  View a;
  __device__ void operator()(Index i, Index j) const { mirror_entry<T>(symmetry, a, i, j); }
};

template <class T>
struct Flip {
  View a;
  __device__ void operator()(Index i, Index j) const { flip_entry<T>(a, i, j); }
};

template <class From>
void geadd_from(Stream& stream, const Call& call) {
  with_device_type(call.last().precision, [&]<class To>() {
    for_each_entry(stream, call.operation.part, call.last(), Add<From, To>{Addition(call)});
  });
}

}  // namespace

void generate(Stream& stream, const Operation& operation, const View& a) {
  with_device_type(a.precision, [&]<class T>() {
    for_each_entry(stream, operation.part, a,
                   Generate<T>{operation.pattern, operation.beta.real(), a});
  });
}

void geadd(Stream& stream, const Call& call) {
  with_device_type(call.operands[0].precision, [&]<class T>() { geadd_from<T>(stream, call); });
}

void mirror(Stream& stream, const Operation& operation, const View& a) {
  with_device_type(a.precision, [&]<class T>() {
    for_each_entry(stream, operation.part, a, Mirror<T>{operation.symmetry, a});
  });
}

void flip(Stream& stream, Part part, const View& a) {
  with_device_type(a.precision, [&]<class T>() { for_each_entry(stream, part, a, Flip<T>{a}); });
}

}  // namespace tilesolve::detail::gpu
