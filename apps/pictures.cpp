#include "apps/pictures.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <system_error>
#include <vector>

namespace tilesolve::app {
namespace {

namespace fs = std::filesystem;

std::string failure(const fs::path& path) {
  const std::string cause = std::generic_category().message(errno);
  return fmt::format("{}: cannot be written: {}", path.string(), cause);
}

void write_file(const fs::path& path, Trace& trace, void (Trace::*write)(std::ostream&)) {
  std::ofstream file(path);
  (trace.*write)(file);
  file.close();
  if (!file) throw DeviceError(failure(path));
}

}  // namespace

void require_writable_pictures(const Options& options) {
  std::error_code ignored;
  const auto resolved = [&](const fs::path& path) {
    return fs::weakly_canonical(fs::absolute(path, ignored), ignored);
  };
  std::vector<fs::path> taken;
  for (const auto& path : {options.input, options.rhs, options.output}) {
    if (path) taken.push_back(resolved(*path));
  }
  for (const auto& path : {options.graph_file, options.timeline_file}) {
    if (!path) continue;
    if (std::ranges::count(taken, resolved(*path)) > 0) {
      throw InvalidArgument(fmt::format("{}: another option names this file too", path->string()));
    }
    taken.push_back(resolved(*path));
    const bool existed = fs::exists(fs::symlink_status(*path, ignored));
    if (!std::ofstream(*path, std::ios::app)) throw InvalidArgument(failure(*path));
    if (!existed) fs::remove(*path, ignored);
  }
}

void write_pictures(const Options& options, Trace& trace) {
  if (options.graph_file) write_file(*options.graph_file, trace, &Trace::write_graph);
  if (options.timeline_file) write_file(*options.timeline_file, trace, &Trace::write_timeline);
}

}  // namespace tilesolve::app
