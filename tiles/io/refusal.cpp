#include "tiles/io/refusal.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tiles/core/byte_count.hpp"

namespace tilesolve::io {

void refuse(const std::filesystem::path& path, const std::string& cause) {
  throw InvalidArgument(path.string() + ": " + cause);
}

void refuse(const std::filesystem::path& path, Index line, const std::string& cause) {
  refuse(path, line == 0 ? cause : fmt::format("line {}: {}", line, cause));
}

void fail_to_write(const std::filesystem::path& path) {
  const std::string cause = system_cause();
  throw DeviceError(fmt::format("{}: writing failed: {}", path.string(), cause));
}

void require_room(const std::filesystem::path& path, double bytes, std::size_t room) {
  if (bytes <= static_cast<double>(room)) return;
  throw OutOfMemory(
      fmt::format("{}: its entries need at least {} of memory, and the host has {} free; a .npy "
                  "file needs none",
                  path.string(), detail::describe_bytes(bytes), detail::describe_bytes(room)));
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 40;
  std::string shown(text.substr(0, longest));
  std::ranges::replace(shown, '\t', ' ');
  std::ranges::replace_if(
      shown, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
  return fmt::format("\"{}{}\"", shown, text.size() > longest ? "..." : "");
}

std::string system_cause() { return std::generic_category().message(errno); }

}  // namespace tilesolve::io
