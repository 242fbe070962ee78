#pragma once

#include "apps/options.hpp"

// The files of --dag and --trace.

namespace tilesolve::app {

inline bool wants_pictures(const Options& options) {
  return options.graph_file || options.timeline_file;
}

/// Throws InvalidArgument now, rather than after the work.
void require_writable_pictures(const Options& options);

void write_pictures(const Options& options, Trace& trace, OutputFiles& outputs);

}  // namespace tilesolve::app
