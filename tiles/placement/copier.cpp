#include "tiles/placement/copier.hpp"

#include <algorithm>
#include <bit>

namespace tilesolve::detail {
namespace {

int queue_of(const Copy& copy) {
  const Space from = copy.from.view.space;
  const Space to = copy.to.view.space;
  if (!is_device(from) && !is_device(to)) {
    return from == pageable_host ? queues::stage_in : queues::stage_out;
  }
  if (copy.write_back || !is_device(to)) return queues::write_back;
  return copy.urgent ? queues::urgent_fetch : queues::fetch;
}

}  // namespace

void Copier::copy(const Copy& copy) {
  const Space from = copy.from.view.space;
  const Space to = copy.to.view.space;
  if (is_device(from) && is_device(to)) {
    if (from == to) return copy_directly(copy, to);
    bytes_between_devices_ += copy.from.view.bytes();
    if (!executor_.are_peers(from, to)) return copy_staged(copy);
    // A triangle crosses as its rectangle, which only the receiver can mask.
    return copy_directly(copy, copy.write_back && copy.part == Part::Full ? from : to);
  }
  if (!is_device(from) && !is_device(to)) return copy_directly(copy, 0);
  bytes_with_host_ += copy.from.view.bytes();
  if (from == pageable_host || to == pageable_host) return copy_staged(copy);
  copy_directly(copy, std::max(from, to));
}

void Copier::copy_staged(const Copy& copy) {
  const View& whole = copy.from.view;
  const bool inward = is_device(copy.to.view.space);
  const int device = inward ? copy.to.view.space : whole.space;
  const int sender = is_device(whole.space) ? whole.space : device;
  const std::size_t column_bytes = whole.block(0, 0, whole.rows, 1).bytes();
  const Index piece_width =
      std::max<Index>(1, static_cast<Index>(tuning::staging_bytes / column_bytes));

  for (Index col = 0; col < whole.cols; col += piece_width) {
    const auto piece = [&](const View& view) {
      return view.block(0, col, whole.rows, std::min(piece_width, whole.cols - col));
    };
    View buffer = piece(whole);
    buffer.data = staging_buffer(device, inward, buffer.bytes());
    buffer.ld = buffer.rows;
    buffer.space = pinned_host;

    Copy first = copy;
    Copy second = copy;
    first.from.view = piece(copy.from.view);
    first.to = second.from = {buffer, buffer.data};
    second.to.view = piece(copy.to.view);
    // The bus moves rectangles, unless the triangle has to be masked on a device.
    if (is_device(whole.space)) {
      first.part = Part::Full;
    } else {
      second.part = Part::Full;
    }
    copy_directly(first, sender);
    copy_directly(second, device);
  }
}

void Copier::copy_directly(const Copy& copy, int device) {
  Job job{.call = {.operation = {.kernel = Kernel::lacpy, .part = copy.part},
                   .operands = {copy.from.view, copy.to.view},
                   .operand_count = 2},
          .device = device,
          .queue = queue_of(copy),
          .reads = {copy.from.token},
          .writes = {copy.to.token},
          .stage = copy.stage,
          .tile_row = copy.tile_row,
          .tile_col = copy.tile_col};
  submitter_.submit(job);
}

std::byte* Copier::staging_buffer(int device, bool inward, std::size_t bytes) {
  Ring& ring = rings_[{device, inward}];
  Memory::Allocation& buffer = ring.buffers[ring.next++ % ring.buffers.size()];
  if (!buffer || buffer.get_deleter().bytes < bytes) {
    if (buffer) submitter_.wait();
    buffer = memory_.allocate(pinned_host, std::bit_ceil(bytes));
  }
  return buffer.get();
}

}  // namespace tilesolve::detail
