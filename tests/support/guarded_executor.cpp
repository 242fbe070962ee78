#include "tests/support/guarded_executor.hpp"

#include <cstring>
#include <stdexcept>
#include <string_view>

namespace tilesolve::testing {

using namespace detail;

const std::pair<const std::byte* const, GuardedExecutor::Region>* GuardedExecutor::region_of(
    const void* data) const {
  const auto* byte = static_cast<const std::byte*>(data);
  const auto next = regions_.upper_bound(byte);
  if (next == regions_.begin()) return nullptr;
  const auto& region = *std::prev(next);
  return byte < region.first + region.second.bytes ? &region : nullptr;
}

Space GuardedExecutor::space_of(const void* array) const {
  const auto* region = region_of(array);
  return region != nullptr ? region->second.space : inner_->space_of(array);
}

std::byte* GuardedExecutor::allocate(Space space, std::size_t bytes) {
  std::byte* memory = inner_->allocate(space, bytes);
  regions_[memory] = {space, bytes};
  if (!is_device(space)) {
    std::memset(memory, 0xff, bytes);
    return memory;
  }
  // All bits set are NaN in either precision. The wait is because tiles have tokens of their own.
  std::vector<std::byte> nans(bytes, std::byte{0xff});
  const auto floats = static_cast<Index>(bytes / sizeof(float));
  const View from{nans.data(), floats, floats, 1, 0, 0, ElementType::Single, pageable_host};
  const View to{memory, floats, floats, 1, 0, 0, ElementType::Single, space};
  inner_->submit({.call = {{Kernel::lacpy}, {from, to}, 2},
                  .device = space,
                  .queue = queues::fetch,
                  .writes = {memory}});
  inner_->wait();
  return memory;
}

void GuardedExecutor::release(Space space, std::byte* memory) noexcept {
  regions_.erase(memory);
  inner_->release(space, memory);
}

void GuardedExecutor::submit(const Job& job) {
  const KernelFacts::Kind kind = job.call.facts().kind;
  const bool is_copy = kind == KernelFacts::Kind::copy;
  // A panel that is too large for the device is gathered in pinned memory.
  const bool gathers =
      job.call.operation.kernel == Kernel::geadd &&
      (job.stage == std::string_view("GETRF") || job.stage == std::string_view("GEQRF"));
  const bool may_reach_host = kind == KernelFacts::Kind::panel || gathers;
  for (int i = 0; i < job.call.operand_count; ++i) {
    const View& view = job.call.operands.at(i);
    require_in_its_space(view);
    if (!is_copy && view.space != job.device && !(may_reach_host && view.space == pinned_host)) {
      throw std::logic_error(label_of(job) + " touches memory that is not its device's");
    }
  }
  const bool is_fetch = job.queue == queues::fetch || job.queue == queues::urgent_fetch;
  if (is_fetch && job.stage != std::string_view("transfer")) {
    fill_with_nan(job.call.last(), job.writes.at(0), job.queue);
  }
  inner_->submit(job);
}

void GuardedExecutor::require_in_its_space(const View& view) const {
  if (view.bytes() == 0) return;
  const auto* region = region_of(view.data);
  if (space_of(view.data) != view.space ||
      region != region_of(view.block(view.rows - 1, view.cols - 1, 1, 1).data)) {
    throw std::logic_error("an operand is not where its view says, or overruns its allocation");
  }
}

void GuardedExecutor::fill_with_nan(View view, Token token, int queue) {
  if (view.type == ElementType::Index) view.type = ElementType::Double;  // no row has that number
  if (view.type == ElementType::Int32) view.type = ElementType::Single;
  if (view.type == ElementType::Byte) {
    view = {view.data, view.ld / 4, view.rows / 4,       view.cols,
            0,         0,           ElementType::Single, view.space};
  }
  const Operation fill{.kernel = Kernel::generate, .pattern = {Pattern::Kind::not_a_number}};
  inner_->submit(
      {.call = {fill, {view}, 1}, .device = view.space, .queue = queue, .writes = {token}});
}

}  // namespace tilesolve::testing
