#include "kernels/cuda/launch.hpp"
#include "kernels/cuda/visit.cuh"
#include "kernels/pattern.hpp"

namespace tilesolve::detail::gpu {
namespace {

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

template <class T>
struct ScaleRows {
  bool conjugates;
  View tau;
  View a;
  __device__ void operator()(Index i, Index j) const { scale_entry<T>(conjugates, tau, a, i, j); }
};

template <class From>
void geadd_from(Stream& stream, const Call& call) {
  with_device_type(call.last().precision(), [&]<class To>() {
    for_each_entry(stream, call.operation.part, call.last(), Add<From, To>{Addition(call)});
  });
}

}  // namespace

void generate(Stream& stream, const Operation& operation, const View& a) {
  with_device_type(a.precision(), [&]<class T>() {
    for_each_entry(stream, operation.part, a,
                   Generate<T>{operation.pattern, operation.beta.real(), a});
  });
}

void geadd(Stream& stream, const Call& call) {
  with_device_type(call.operands[0].precision(), [&]<class T>() { geadd_from<T>(stream, call); });
}

void mirror(Stream& stream, const Operation& operation, const View& a) {
  with_device_type(a.precision(), [&]<class T>() {
    for_each_entry(stream, operation.part, a, Mirror<T>{operation.symmetry, a});
  });
}

void scale_rows(Stream& stream, bool conjugates, const View& tau, const View& a) {
  with_device_type(a.precision(), [&]<class T>() {
    for_each_entry(stream, Part::Full, a, ScaleRows<T>{conjugates, tau, a});
  });
}

void flip(Stream& stream, Part part, const View& a) {
  with_device_type(a.precision(), [&]<class T>() { for_each_entry(stream, part, a, Flip<T>{a}); });
}

}  // namespace tilesolve::detail::gpu
