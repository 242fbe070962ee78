#include "tiles/runtime/engine.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "tiles/core/names.hpp"
#include "tiles/runtime/cluster_placer.hpp"
#include "tilesolve/errors.hpp"

namespace tilesolve::detail {

NotPositiveDefinite not_definite(Index row) {
  return {fmt::format("the matrix is not positive definite: the factorization fails at row {}",
                      row + 1),
          row + 1};
}

void raise_if_bad(Index row, BadRow meaning) {
  if (row == Report::none) return;
  const Index info = row + 1;
  switch (meaning) {
    case BadRow::Pivot:
      throw not_definite(row);
    case BadRow::FactorDiagonal:
      throw Singular(
          fmt::format("the triangle is singular: diagonal entry {} is zero or not finite", info),
          info);
    case BadRow::InverseDiagonal:
      throw Singular(
          fmt::format(
              "the matrix is singular in this precision: row {} of its inverse is not finite",
              info),
          info);
    case BadRow::Ignored:
      return;
  }
}

Engine::Engine(std::unique_ptr<Executor> executor, const PlacementOptions& options, Backend backend,
               std::string description)
    : Engine(make_local_placer(std::move(executor), options, backend), backend,
             std::move(description)) {}

Engine::Engine(std::unique_ptr<Placer> placer, Backend backend, std::string description)
    : placer_(std::move(placer)),
      backend_(backend),
      description_(std::move(description)),
      arithmetic_(arithmetic_from_environment()) {}

std::string Engine::description() const {
  return fmt::format("{}, {}", name_of(backend_), description_);
}

const ClusterPlacer* Engine::on_cluster() const {
  return dynamic_cast<const ClusterPlacer*>(placer_.get());
}

void Engine::set_stream(void* cuda_stream) {
  placer_->set_stream(cuda_stream);
  stream_ = cuda_stream;
}

void Engine::set_interrupt(const Interrupt& interrupt) {
  placer_->set_interrupt(interrupt);
  interrupt_ = interrupt;
  if (on_host_) on_host_->set_interrupt(interrupt);
}

const std::shared_ptr<Engine>& Engine::on_host() {
  if (!on_host_) {
    on_host_ = start_engine({.backend = Backend::Cpu});
    on_host_->set_interrupt(interrupt_);
  }
  return on_host_;
}

void Engine::set_arithmetic(Arithmetic arithmetic) {
  if (static_cast<std::size_t>(arithmetic) >= arithmetic_names.size()) {
    throw InvalidArgument(fmt::format("there is no arithmetic {}", static_cast<int>(arithmetic)));
  }
  arithmetic_ = arithmetic;
  arithmetic_used_ = Arithmetic::Native;
}

bool Engine::refines(Precision precision, Index n, Index nrhs) const {
  return arithmetic_ != Arithmetic::Auto || on_cluster() != nullptr || placer_->has_budget() ||
         placer_->executor()->gains_from_refinement(precision, n, nrhs);
}

Layout Engine::with_products(Layout layout) const {
  const Index side = std::max(layout.rows, layout.cols);
  if (arithmetic_ == Arithmetic::Residues && on_cluster() == nullptr && layout.tile_size >= side &&
      side > 1 && std::min(layout.rows, layout.cols) > 0) {
    layout.tile_size = static_cast<Index>(std::bit_floor(static_cast<std::size_t>(side - 1)));
  }
  return layout;
}

std::shared_ptr<Report> Engine::new_report(BadRow meaning) {
  pending_reports_.push_back({std::make_shared<Report>(), meaning});
  return pending_reports_.back().report;
}

void Engine::run(Flow flow) {
  if (failure_) wait();  // more work would build on what has failed
  try {
    std::vector<Task> tasks = std::move(flow).tasks();
    const Arithmetic requested = residue_guard_.apply(*placer_, tasks, arithmetic_);
    if (placer_->run(std::move(tasks), requested) == Arithmetic::Residues)
      arithmetic_used_ = Arithmetic::Residues;
  } catch (const Interrupted&) {
    drain();
    pending_reports_.clear();  // they saw half-done work
    throw;
  } catch (...) {
    drain();
    throw;
  }
}

template <class Work>
decltype(auto) Engine::when_idle(Work work) {
  wait();
  try {
    return work();
  } catch (...) {
    drain();
    throw;
  }
}

void Engine::transfer(const TiledMatrix& matrix, const View& array, Transfer direction) {
  when_idle([&] { placer_->transfer(matrix, array, direction); });
  wait();
}

const std::byte* Engine::fetch_diagonal(const TiledMatrix& matrix) {
  return when_idle([&] { return placer_->fetch_diagonal(matrix); });
}

void Engine::wait() {
  drain();
  const std::vector<PendingReport> reports = std::exchange(pending_reports_, {});
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  for (const auto& [report, meaning] : reports) raise_if_bad(report->first_bad_row, meaning);
}

void Engine::run_to_end(const std::function<void()>& work) {
  try {
    work();
  } catch (...) {
    // What the failed work left behind would otherwise be blamed on the next call.
    drain();
    pending_reports_.clear();
    failure_ = nullptr;
    throw;
  }
  wait();
}

void Engine::drain() noexcept {
  try {
    placer_->wait();
  } catch (...) {
    if (!failure_) failure_ = std::current_exception();
  }
}

}  // namespace tilesolve::detail
