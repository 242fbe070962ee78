#include "tiles/executors/trace/recording.hpp"

#include <fmt/ostream.h>

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>
#include <set>
#include <string_view>
#include <utility>

namespace tilesolve::detail {
namespace {

std::string_view colour_of(std::string_view stage) {
  if (stage == "POTRF") return "#8ecae6";
  if (stage == "TRTRI") return "#ffb703";
  if (stage == "LAUUM") return "#a7d88b";
  return "#dddddd";
}

}  // namespace

void Recording::add(Job& job) {
  entries_.push_back({label_of(job), job.stage, job.call.operation.kernel == Kernel::lacpy,
                      job.device, tracker_.add(job.reads, job.writes)});
  job.timing = &entries_.back().timing;
}

void Recording::write_graph(std::ostream& out) const {
  fmt::print(out, "digraph tasks {{\n  node [style=filled, fontname=Helvetica];\n");
  for (std::size_t job = 0; job < entries_.size(); ++job) {
    const Entry& entry = entries_[job];
    fmt::print(out, "  t{} [label=\"{}\\n{}, device {}\", shape={}, fillcolor=\"{}\"];\n", job,
               entry.label, entry.stage, entry.device, entry.is_copy ? "ellipse" : "box",
               colour_of(entry.stage));
    for (const std::size_t before : entry.predecessors) {
      fmt::print(out, "  t{} -> t{};\n", before, job);
    }
  }
  fmt::print(out, "}}\n");
}

// Chrome's trace event format, with a device as a process and a worker as a thread.
void Recording::write_timeline(std::ostream& out, bool workers_are_queues) const {
  double origin = std::numeric_limits<double>::infinity();
  std::set<std::pair<int, int>> workers;
  for (const Entry& entry : entries_) {
    origin = std::min(origin, entry.timing.start);
    workers.emplace(entry.device, entry.timing.worker);
  }

  const char* separator = "\n";
  const auto write = [&](int device, int worker, nlohmann::json event) {
    event["pid"] = device + 1;  // Perfetto keeps 0 for the idle process
    event["tid"] = (device + 1) * 1000 + worker;
    out << std::exchange(separator, ",\n") << event;
  };
  out << R"({"displayTimeUnit": "ms", "traceEvents": [)";
  for (const auto& [device, worker] : workers) {
    const auto name = [&, device = device, worker = worker](const char* what, std::string text) {
      write(device, worker, {{"ph", "M"}, {"name", what}, {"args", {{"name", std::move(text)}}}});
    };
    name("process_name", fmt::format("device {}", device));
    name("thread_name",
         workers_are_queues ? queues::name_of(worker) : fmt::format("thread {}", worker));
  }
  for (const Entry& entry : entries_) {
    write(entry.device, entry.timing.worker,
          {{"ph", "X"},
           {"name", entry.label},
           {"cat", entry.stage},
           {"ts", (entry.timing.start - origin) * 1e6},
           {"dur", (entry.timing.end - entry.timing.start) * 1e6}});
  }
  out << "\n]}\n";
}

}  // namespace tilesolve::detail
