#pragma once

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "tiles/runtime/internals.hpp"

namespace tilesolve::testing {

/// A copy of some values in the memory of the context's first GPU, or for the CPU, in the host's.
/// Entries are a multiple of 4 bytes.
template <class T>
class Nearby {
 public:
  Nearby(Context context, std::vector<T> values)
      : context_(std::move(context)), values_(std::move(values)) {
    if (context_.backend() == Backend::Cpu || values_.empty()) return;
    on_gpu_ = executor().allocate(0, std::span(values_).size_bytes());
    words().write(0, 0, word_count(), 1, reinterpret_cast<float*>(values_.data()), word_count());
  }
  ~Nearby() {
    if (on_gpu_ != nullptr) executor().release(0, on_gpu_);
  }
  Nearby(const Nearby&) = delete;
  Nearby& operator=(const Nearby&) = delete;

  T* data() { return on_gpu_ != nullptr ? reinterpret_cast<T*>(on_gpu_) : values_.data(); }
  std::span<std::byte> bytes() { return std::as_writable_bytes(std::span(data(), values_.size())); }

  /// After the work in the context's stream.
  const std::vector<T>& values() {
    if (on_gpu_ != nullptr)
      words().read(0, 0, word_count(), 1, reinterpret_cast<float*>(values_.data()), word_count());
    return values_;
  }

 private:
  detail::Executor& executor() { return *detail::engine_of(context_).placer().executor(); }
  [[nodiscard]] Index word_count() const { return std::span(values_).size_bytes() / sizeof(float); }
  Matrix words() {
    return context_.wrap(reinterpret_cast<float*>(on_gpu_), word_count(), 1, word_count(),
                         word_count());
  }

  Context context_;
  std::vector<T> values_;
  std::byte* on_gpu_ = nullptr;
};

}  // namespace tilesolve::testing
