#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "tilesolve/errors.hpp"
#include "tilesolve/types.hpp"

namespace tilesolve::io {

/// These throw InvalidArgument.
[[noreturn]] void refuse(const std::filesystem::path& path, const std::string& cause);
[[noreturn]] void refuse(const std::filesystem::path& path, Index line, const std::string& cause);

/// Throws DeviceError, with what errno says.
[[noreturn]] void fail_to_write(const std::filesystem::path& path);

/// Throws OutOfMemory if holding a file's entries takes more than `room` bytes.
void require_room(const std::filesystem::path& path, double bytes, std::size_t room);

/// A piece of a file, short and safe enough to show in a message.
std::string excerpt(std::string_view text);

/// What errno says.
std::string system_cause();

}  // namespace tilesolve::io
