#pragma once

#include <iosfwd>
#include <memory>

#include "tilesolve/context.hpp"
#include "tilesolve/types.hpp"

namespace tilesolve {

/// Records the tasks that a context runs from now until stop(), to draw them.
/// A context has one recording at a time.
class TILESOLVE_API Trace {
 public:
  explicit Trace(const Context& context);

  /// Waits for the context, and ends the recording. The writers below call it too.
  void stop();

  /// The task graph for Graphviz, coloured by stage.
  void write_graph(std::ostream& out);

  /// A timeline for Perfetto, with a track for each device and stream.
  void write_timeline(std::ostream& out);

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace tilesolve
