#pragma once

#include <algorithm>
#include <array>
#include <filesystem>
#include <memory>
#include <utility>
#include <vector>

#include "tiles/io/patch.hpp"
#include "tiles/io/refusal.hpp"
#include "tiles/io/tuning.hpp"

namespace tilesolve::io {

/// The values of a text file, in its order. They lie in chunks, so that growing copies nothing.
class ParsedValues {
 public:
  ParsedValues(std::filesystem::path path, std::size_t room)
      : path_(std::move(path)), room_(room) {}

  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] bool is_complex() const { return is_complex_; }

  void push(double number) {
    if (size_ % chunk_size == 0) add_chunk();
    (*chunks_.back().real)[size_++ % chunk_size] = number;
  }

  void set(Index at, Value value) {
    Chunk& chunk = chunks_[at / chunk_size];
    (*chunk.real)[at % chunk_size] = value.real();
    if (!is_complex_) return;
    if (!chunk.imaginary) chunk.imaginary = std::make_unique<Numbers>();
    (*chunk.imaginary)[at % chunk_size] = value.imag();
  }

  /// Until then, imaginary parts are not kept.
  void make_complex() { is_complex_ = true; }

  void push(Value value) {
    push(0.0);
    set(size_ - 1, value);
  }

  [[nodiscard]] double real(Index at) const {
    return (*chunks_[at / chunk_size].real)[at % chunk_size];
  }

  template <Element T>
  void copy(Index first, Index count, T* out) const {
    while (count > 0) {
      const Chunk& chunk = chunks_[first / chunk_size];
      const Index begin = first % chunk_size;
      const Index end = std::min(begin + count, chunk_size);
      for (Index i = begin; i < end; ++i) {
        *out++ = chunk.imaginary ? converted<T>(Value((*chunk.real)[i], (*chunk.imaginary)[i]))
                                 : converted<T>((*chunk.real)[i]);
      }
      first += end - begin;
      count -= end - begin;
    }
  }

 private:
  static constexpr Index chunk_size = tuning::values_per_chunk;
  using Numbers = std::array<double, chunk_size>;
  struct Chunk {
    std::unique_ptr<Numbers> real;
    std::unique_ptr<Numbers> imaginary;
  };

  void add_chunk() {
    require_room(path_, static_cast<double>(size_ * sizeof(double)) * (is_complex_ ? 2 : 1), room_);
    chunks_.push_back({std::make_unique<Numbers>(), nullptr});
  }

  std::filesystem::path path_;
  std::size_t room_;
  std::vector<Chunk> chunks_;
  Index size_ = 0;
  bool is_complex_ = false;
};

}  // namespace tilesolve::io
