#include "tilesolve/trace.hpp"

#include <utility>

#include "tiles/executors/trace/recording.hpp"
#include "tiles/runtime/internals.hpp"
#include "tilesolve/errors.hpp"

namespace tilesolve {

using namespace detail;

struct Trace::State {
  explicit State(std::shared_ptr<Engine> its_engine) : engine(std::move(its_engine)) {
    Submitter& submitter = engine->placer().submitter();
    if (submitter.observed()) throw InvalidArgument("the context is being traced already");
    submitter.observe([this](Job& job) { recording.add(job); });
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() { stop(); }

  void stop() noexcept {
    if (!std::exchange(running, false)) return;
    engine->drain();
    engine->placer().submitter().observe({});
  }

  std::shared_ptr<Engine> engine;
  Recording recording;
  bool running = true;
};

Trace::Trace(const Context& context)
    : state_(std::make_shared<State>(Internals::engine(context))) {}

void Trace::stop() {
  if (!state_) throw InvalidArgument("the trace has been moved from");
  state_->stop();
}

void Trace::write_graph(std::ostream& out) {
  stop();
  state_->recording.write_graph(out);
}

void Trace::write_timeline(std::ostream& out) {
  stop();
  state_->recording.write_timeline(out, state_->engine->backend() == Backend::Cuda);
}

}  // namespace tilesolve
