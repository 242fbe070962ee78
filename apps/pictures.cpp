#include "apps/pictures.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <sstream>
#include <system_error>
#include <vector>

namespace tilesolve::app {
namespace {

namespace fs = std::filesystem;

std::string failure(const fs::path& path) {
  const std::string cause = std::generic_category().message(errno);
  return fmt::format("{}: cannot be written: {}", path.string(), cause);
}

// A pipe or a device, such as /dev/stdout, has no content to replace.
bool is_stream(const fs::path& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored);
}

void write_file(const fs::path& path, Trace& trace, void (Trace::*write)(std::ostream&),
                OutputFiles& outputs) {
  std::ostringstream text;
  (trace.*write)(text);
  if (!is_stream(path)) return outputs.save_text(path, text.view());
  std::ofstream file(path);
  file << text.view();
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
  for (const auto& path : {options.input, options.rhs, options.output, options.pivots}) {
    if (path) taken.push_back(resolved(*path));
  }
  for (const auto& path : {options.graph_file, options.timeline_file}) {
    if (!path) continue;
    if (std::ranges::count(taken, resolved(*path)) > 0) {
      throw InvalidArgument(fmt::format("{}: another option names this file too", path->string()));
    }
    taken.push_back(resolved(*path));
    if (!is_stream(*path)) OutputFiles().save_text(*path, "");
    if (is_stream(*path) && access(path->c_str(), W_OK) != 0) throw InvalidArgument(failure(*path));
  }
}

void write_pictures(const Options& options, Trace& trace, OutputFiles& outputs) {
  if (options.graph_file) write_file(*options.graph_file, trace, &Trace::write_graph, outputs);
  if (options.timeline_file)
    write_file(*options.timeline_file, trace, &Trace::write_timeline, outputs);
}

}  // namespace tilesolve::app
