// This header comes first, so that the specializations below precede every use of its function.
#include <cuda/experimental/__stf/utility/cuda_safe_call.cuh>
#include <string>

namespace {

// CUDASTF aborts when a CUDA call fails. It also makes such calls in destructors, where nothing
// may throw, so the failure is noted here and thrown once CUDASTF has returned.
thread_local std::string first_failure;

template <class Status>
void note_failure(Status status, cuda::std::source_location where) {
  if (status == 0 || !first_failure.empty()) return;
  first_failure = cuda::experimental::stf::cuda_exception(status, where).what();
}

template <class... Arguments>
cudaError_t skip_call(Arguments&&...) {
  return cudaSuccess;
}

}  // namespace

namespace cuda::experimental::stf {

template <>
inline void cuda_safe_call(const cudaError_t status, const ::cuda::std::source_location where) {
  note_failure(status, where);
}

template <>
inline void cuda_safe_call(const CUresult status, const ::cuda::std::source_location where) {
  note_failure(status, where);
}

}  // namespace cuda::experimental::stf

// CUDASTF starts by changing each GPU's default memory pool. We use none, the program's settings of
// it are its own, and some virtual GPUs lack one. So those calls are left out.
#define cudaDeviceGetDefaultMemPool(...) skip_call(__VA_ARGS__)
#define cudaMemPoolSetAttribute(...) skip_call(__VA_ARGS__)
#define cudaMemPoolSetAccess(...) skip_call(__VA_ARGS__)
#include <cuda/experimental/__stf/internal/machine.cuh>
#undef cudaDeviceGetDefaultMemPool
#undef cudaMemPoolSetAttribute
#undef cudaMemPoolSetAccess

#include <cuda/experimental/stf.cuh>
#include <exception>
#include <unordered_map>
#include <utility>

#include "tiles/executors/cudastf/scheduler.hpp"
#include "tilesolve/errors.hpp"

namespace tilesolve::detail {
namespace {

namespace stf = cuda::experimental::stf;

std::shared_ptr<CUstream_st> make_stream() {
  cudaStream_t stream = nullptr;
  stf::cuda_try(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return {stream, cudaStreamDestroy};
}

// Runs a piece of CUDASTF, and throws its failure, whichever way it came, as a DeviceError.
template <class Function>
void checked(Function function) {
  try {
    function();
  } catch (const stf::cuda_exception& error) {
    if (first_failure.empty()) first_failure = error.what();
  }
  if (!first_failure.empty()) throw DeviceError(std::exchange(first_failure, {}));
}

}  // namespace

// One context serves for good, since each leaves a small record behind. Placement owns the memory,
// so the logical data are tokens: CUDASTF orders the tasks, and allocates and moves nothing.
struct Scheduler::State {
  // Without a stream of its own to end on, the context would make one after another for its fences.
  std::shared_ptr<CUstream_st> fence_stream = make_stream();
  stf::stream_ctx context{fence_stream.get()};
  std::unordered_map<cudaStream_t, stf::exec_place> places;
  std::unordered_map<Token, stf::token> tokens;

  const stf::exec_place& place_of(cudaStream_t stream) {
    auto place = places.find(stream);
    if (place == places.end()) {
      place = places.emplace(stream, stf::exec_place::cuda_stream(stream)).first;
    }
    return place->second;
  }

  stf::token& data_of(Token token) {
    auto data = tokens.find(token);
    if (data == tokens.end()) data = tokens.emplace(token, context.token()).first;
    return data->second;
  }
};

Scheduler::Scheduler() {
  checked([&] { state_ = std::make_unique<State>(); });
}

Scheduler::~Scheduler() {
  try {
    state_->tokens.clear();
    state_->context.finalize();
  } catch (const std::exception&) {
    // The GPU has failed, and wait() has said so.
  }
  state_.reset();
  first_failure.clear();
}

void Scheduler::run(cudaStream_t stream, std::span<const Token> reads,
                    std::span<const Token> writes, const std::function<void()>& enqueue) {
  is_idle_ = false;
  std::exception_ptr kernel_error;
  checked([&] {
    stf::stream_task<> task = state_->context.task(state_->place_of(stream));
    for (const Token token : reads) task.add_deps(state_->data_of(token).read());
    for (const Token token : writes) task.add_deps(state_->data_of(token).rw());
    task.start();
    try {
      enqueue();
    } catch (...) {
      kernel_error = std::current_exception();  // the task must end, or its data stay locked
    }
    task.end();
  });
  if (kernel_error) std::rethrow_exception(kernel_error);
}

void Scheduler::wait() {
  if (std::exchange(is_idle_, true)) return;  // a fence takes longer than a small batch does
  checked([&] {
    const cudaStream_t all_done = state_->context.fence();
    state_->tokens.clear();
    stf::cuda_safe_call(cudaStreamSynchronize(all_done));
  });
}

}  // namespace tilesolve::detail
